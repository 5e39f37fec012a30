package mcp_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

type object = map[string]any

const (
	oldRevision = "2025-11-25"
	newRevision = "2026-07-28"

	meta     = `export const meta = { name: "test", description: "A test" };` + "\n"
	askOnce  = meta + `return await agent("hello");`
	makeFile = meta + `await tools.write_file("made.txt", "made"); return "wrote";`
)

// rig is a user's machine, and the client that they run on it.
type rig struct {
	*hosttest.Sandbox
	t        *testing.T
	revision string
	options  sdk.ClientOptions
	roots    []*sdk.Root //nolint:staticcheck // Clients still offer roots.
	meta     sdk.Meta
	session  *sdk.ClientSession
	// hangUp closes the server's input, as the client's death would.
	hangUp func()

	mu    sync.Mutex
	forms []string
}

// newRig has a model that answers by the function, or none if that is nil.
func newRig(t *testing.T, answer func(mock.Request) mock.Response, programs ...string) (*rig, *mock.Server) {
	r := &rig{Sandbox: hosttest.New(t, programs...), t: t, revision: oldRevision}
	var model *mock.Server
	if answer != nil {
		model = mock.New(t, answer)
		r.Configure(model.Config("openai-chat"))
	}
	// Workers outlive the server, so none may be left when the folders go.
	t.Cleanup(func() {
		run := func(args ...string) string {
			command := exec.Command(hosttest.Binary(t), args...)
			command.Env = r.Env
			output, _ := command.Output()
			return string(output)
		}
		for _, left := range gjson.Parse(run("list", "--json")).Array() {
			if status := left.Get("status").Str; status == "running" || status == "waiting" {
				run("stop", left.Get("id").Str)
			}
		}
	})
	return r, model
}

func echo(request mock.Request) mock.Response { return mock.Response{Text: "re: " + request.Prompt} }

func eachRevision(t *testing.T, answer func(mock.Request) mock.Response, test func(*testing.T, *rig)) {
	for _, revision := range []string{oldRevision, newRevision} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			r, _ := newRig(t, answer)
			r.revision = revision
			test(t, r)
		})
	}
}

func (r *rig) connect(flags ...string) {
	r.t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "tester", Version: "1"}, &r.options)
	client.AddRoots(r.roots...) //nolint:staticcheck // Clients still offer roots.
	server := r.Command(append([]string{"mcp"}, flags...)...)
	server.Stderr = os.Stderr
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.hangUp = func() { _ = in.Close() }
	r.t.Cleanup(func() { _ = server.Wait() })
	session, err := client.Connect(r.t.Context(), &sdk.IOTransport{Reader: out, Writer: in}, &sdk.ClientSessionOptions{ProtocolVersion: r.revision})
	if err != nil {
		r.t.Fatal(err)
	}
	if got := session.InitializeResult().ProtocolVersion; got != r.revision {
		r.t.Fatalf("the revision is %s, want %s", got, r.revision)
	}
	r.session = session
	r.t.Cleanup(func() { _ = session.Close() })
}

// user answers each form with what choose returns: a choice, or else the action "decline" or "cancel".
func (r *rig) user(choose func(context.Context) string) {
	r.options.ElicitationHandler = func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		r.mu.Lock()
		r.forms = append(r.forms, request.Params.Message)
		r.mu.Unlock()
		chosen := choose(ctx)
		if chosen == "decline" || chosen == "cancel" {
			return &sdk.ElicitResult{Action: chosen}, nil
		}
		return &sdk.ElicitResult{Action: "accept", Content: object{"allow": chosen}}, nil
	}
}

func (r *rig) userSays(choice string) { r.user(func(context.Context) string { return choice }) }

func (r *rig) shown() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.forms
}

// reply is a tool's result.
type reply struct {
	t      *testing.T
	text   string
	failed bool
}

func (r *rig) try(ctx context.Context, name string, arguments object) (reply, error) {
	result, err := r.session.CallTool(ctx, &sdk.CallToolParams{Meta: r.meta, Name: name, Arguments: arguments})
	if err != nil {
		return reply{}, err
	}
	return reply{r.t, result.Content[0].(*sdk.TextContent).Text, result.IsError}, nil
}

func (r *rig) call(name string, arguments object) reply {
	r.t.Helper()
	if r.session == nil {
		r.connect()
	}
	got, err := r.try(r.t.Context(), name, arguments)
	if err != nil {
		r.t.Fatalf("%s: %v", name, err)
	}
	return got
}

// finish follows a run as a model would, for as long as it is running.
func (r *rig) finish(got reply) reply {
	r.t.Helper()
	for got.field("status") == "running" {
		got = r.call("odw_result", object{"workflowId": got.id()})
	}
	return got
}

func (r *rig) runs() []gjson.Result { return gjson.Parse(r.Run("list", "--json").Stdout).Array() }

func (r *rig) awaitStatus(want string) string {
	r.t.Helper()
	eventually(r.t, "the status "+want, func() bool { return len(r.runs()) > 0 && r.runs()[0].Get("status").Str == want })
	return r.runs()[0].Get("id").Str
}

func (r *rig) made() bool {
	_, err := os.Stat(filepath.Join(r.Project, "made.txt"))
	return err == nil
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r reply) field(name string) string {
	_, rest, _ := strings.Cut("\n"+r.text, "\n"+name+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (r reply) id() string { return r.field("workflowId") }

func (r reply) has(wanted ...string) reply {
	r.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(r.text, want) {
			r.t.Fatalf("want %q in:\n%.3000s", want, r.text)
		}
	}
	return r
}

func (r reply) refuses(wanted ...string) reply {
	r.t.Helper()
	if !r.failed {
		r.t.Fatalf("want an error, got:\n%.3000s", r.text)
	}
	return r.has(wanted...)
}

// gate is a model that answers only once it is opened.
type gate chan struct{}

func (g gate) answer(request mock.Request) mock.Response {
	select {
	case <-g:
	case <-request.Context.Done():
	}
	return echo(request)
}
