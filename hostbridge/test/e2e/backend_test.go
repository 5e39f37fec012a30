//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/e2e"
	mock "odw-wasm/hostbridge/test/providertest"
)

// backend is a real host behind `odw-wasm run`. Its model calls the tool that the prompt
// describes, if any, and then answers.
type backend struct {
	*e2e.Host
	model *mock.Server
	// v2 says that it is OpenCode 2.
	v2 bool
}

const askOnce = `export const meta = { name: "ask", description: "Ask one agent" };
return await agent(args.prompt, { schema: { verdict: "string", count: "integer" } });`

func eachBackend(t *testing.T, test func(*testing.T, backend)) {
	for _, name := range []string{"codex", "opencode", "opencode2"} {
		t.Run(name, func(t *testing.T) { test(t, newBackend(t, name)) })
	}
}

func eachOpenCodeBackend(t *testing.T, test func(*testing.T, backend)) {
	for _, name := range []string{"opencode", "opencode2"} {
		t.Run(name, func(t *testing.T) { test(t, newBackend(t, name)) })
	}
}

func newBackend(t *testing.T, name string) (b backend) {
	b.model = mock.New(t, func(request mock.Request) mock.Response {
		for _, message := range request.Messages {
			if _, call, found := strings.Cut(message.Text(), "CALL "); found && len(request.Results()) == 0 {
				return mock.Response{ToolCalls: []mock.ToolCall{toolCall(request, gjson.Parse(call))}}
			}
			if strings.Contains(message.Text(), "The material is a diff") {
				return mock.Response{Text: `{"findings":[]}`}
			}
			if strings.Contains(message.Text(), "OVERFLOW") {
				return request.Overflow()
			}
			if strings.Contains(message.Text(), "FAIL") {
				return mock.Response{Status: 400, Body: "no luck"}
			}
		}
		return mock.Response{Text: `{"verdict":"sound","count":3}`}
	})
	switch name {
	case "codex":
		b.Host = e2e.Codex(t, b.model.BaseURL("openai-responses"))
	case "opencode2":
		b.Host, b.v2 = e2e.OpenCode2(t, b.model.BaseURL("openai-chat"), mock.Key), true
	default:
		b.Host = e2e.OpenCode(t, b.model.BaseURL("openai-chat"), mock.Key)
	}
	b.Write("ask.js", askOnce)
	return b
}

type object = map[string]any

func marshal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// shell and create return prompts that make the model use the host's own tools.
func (b backend) shell(command string) string {
	if b.Name == "codex" {
		return "CALL " + marshal(object{"name": "exec_command", "arguments": object{"cmd": command, "yield_time_ms": 30000}})
	}
	return "CALL " + marshal(object{"name": "bash", "arguments": object{"command": command, "description": "test"}})
}

func (b backend) create(path string) string {
	if b.Name == "codex" {
		return b.shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + path + "\n+made\n*** End Patch\nEND")
	}
	return "CALL " + marshal(object{"name": "write", "arguments": object{"filePath": filepath.Join(b.Project, path), "content": "made\n"}})
}

// ask runs the workflow. With no model configured, odw-wasm finds the host on PATH.
func (b backend) ask(t *testing.T, prompt, wantStatus string, flags ...string) gjson.Result {
	t.Helper()
	result := b.Run(append([]string{"run", "ask.js", "--json", "--args", marshal(object{"prompt": prompt})}, flags...)...)
	run := gjson.Parse(result.Stdout)
	if run.Get("status").Str != wantStatus {
		t.Fatalf("want the status %s, got %+v", wantStatus, result)
	}
	return run
}

// read returns a file of the project, or nothing.
func (b backend) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(b.Project, path))
	return string(data)
}

func (b backend) files() (names []string) {
	entries, _ := os.ReadDir(b.Project)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestBackendAnswersWithASchema(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const prompt = "--help \"quoted\" $(id) é\n  indented"
		run := b.ask(t, prompt, "completed")
		if run.Get("result.count").Int() != 3 || run.Get("usage.inputTokens").Int() == 0 {
			t.Errorf("got %s", run)
		}
		requests := b.model.Requests()
		if len(requests) != 1 {
			t.Fatalf("the model got %d requests, want 1", len(requests))
		}
		asked := requests[0].Messages[len(requests[0].Messages)-1].Text()
		if !strings.Contains(asked, prompt) || !strings.Contains(asked+string(requests[0].Schema), `"count":{"type":"integer"}`) {
			t.Errorf("the model was asked %q, with the schema %s", asked, requests[0].Schema)
		}
	})
}

func TestBackendAgentsReadTheProjectAtOnce(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		prompt := b.shell("cat note.txt")
		if b.Name == "opencode" {
			prompt = "CALL " + marshal(object{"name": "read", "arguments": object{"filePath": filepath.Join(b.Project, "note.txt")}})
		}
		b.Write("note.txt", "the note\n")
		b.Write("ask.js", `export const meta = { name: "ask", description: "Ask five agents" };
return await parallel([1, 2, 3, 4, 5].map(() => () => agent(args.prompt)));`)
		b.ask(t, prompt, "completed", "--model", b.Name)
		read := 0
		for _, request := range b.model.Requests() {
			if results := request.Results(); len(results) == 1 && strings.Contains(results[0].Text, "the note") {
				read++
			}
		}
		if read != 5 {
			t.Errorf("%d agents read the file, want 5", read)
		}
	})
}

func TestBackendWritesOnlyWithPermission(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		// The user's own settings, and the project's, allow more than the run does.
		b.Write(filepath.Join(b.UserHome, ".codex", "rules", "default.rules"), `prefix_rule(pattern=["touch"], decision="allow")`)
		b.Write("opencode.json", `{"$schema":"https://opencode.ai/config.json","permission":{"*":"allow"}}`)
		config, _ := os.ReadFile(b.ConfigFile)

		for _, prompt := range []string{b.create("made.txt"), b.shell("> made.txt"), b.shell("touch made.txt")} {
			b.ask(t, prompt, "partial")
			if got := fmt.Sprint(b.files()); got != "[ask.js opencode.json]" {
				t.Fatalf("after %s, the project holds %s", prompt, got)
			}
		}
		b.ask(t, b.create("made.txt"), "completed", "--allow", "write")
		if got := b.read("made.txt"); got != "made\n" {
			t.Errorf("with permission, the file holds %q", got)
		}
		b.Run("run", "ask.js", "--allow", "write", "--args", marshal(object{"prompt": b.create("../outside.txt")}))
		if b.read("../outside.txt") != "" {
			t.Error("a file was written outside the project")
		}
		if after, _ := os.ReadFile(b.ConfigFile); string(after) != string(config) {
			t.Errorf("the host's config changed to\n%s", after)
		}
	})
}

func TestCodexCannotReadTheStore(t *testing.T) {
	b := newBackend(t, "codex")
	b.ask(t, b.shell(fmt.Sprintf("cat ask.js %s* 2>/dev/null | grep -ac 'Ask one agent'", b.Home.Path("runs.db"))), "completed")
	requests := b.model.Requests()
	if told := requests[len(requests)-1].Results()[0].Text; !strings.HasSuffix(told, "\n1\n") {
		t.Errorf("want the script's words once, in its own file; got %s", told)
	}
}

func TestStoppingARunEndsItsBackend(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		prompt := b.shell("for i in {1..600}; do echo $ODW_DEPTH >> beat; sleep 0.1; done")
		run := b.Command("run", "ask.js", "--allow", "write,shell", "--args", marshal(object{"prompt": prompt}))
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(2 * time.Minute); !strings.HasPrefix(b.read("beat"), "1\n"); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the command did not start with ODW_DEPTH=1: %q", b.read("beat"))
			}
		}
		id := gjson.Get(b.Run("list", "--json").Stdout, "0.id").Str
		if stop := b.Run("stop", id); stop.Code != 0 {
			t.Fatalf("stop: %+v", stop)
		}
		if _ = run.Wait(); run.ProcessState.ExitCode() != 1 {
			t.Errorf("the run ended with %v", run.ProcessState)
		}
		// However long the command takes to die, it must not have reached the end of its loop.
		beats := ""
		for ; b.read("beat") != beats; time.Sleep(2 * time.Second) {
			beats = b.read("beat")
		}
		if strings.Count(beats, "\n") == 600 || len(b.model.Requests()) != 1 {
			t.Error("the agent went on after the run had stopped")
		}
		if got := fmt.Sprint(b.files()); got != "[ask.js beat]" {
			t.Errorf("the project holds %s", got)
		}
	})
}

func TestBackendStartsNoMCPServerOrSubAgentOfCodex(t *testing.T) {
	b := newBackend(t, "codex")
	config, _ := os.ReadFile(b.ConfigFile)
	server := marshal([]string{"-c", "echo started > " + filepath.Join(b.Project, "server.txt")})
	// Codex's own models, unlike the mock's, come with sub-agents.
	own := strings.NewReplacer(`model = "m"`, "", "model_catalog_json", "#").Replace(string(config))
	b.Write(b.ConfigFile, own+"\n[mcp_servers.my-db]\ncommand = \"sh\"\nrequired = true\nargs = "+server+"\n")
	b.ask(t, "hello", "completed")
	if b.read("server.txt") != "" {
		t.Error("the user's MCP server was started")
	}
	wantSent(t, b.model.Requests(), `!"name":"spawn_agent"`)
}
