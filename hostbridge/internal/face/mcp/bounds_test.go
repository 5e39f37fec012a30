package mcp_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// inCodex makes the next calls come from a Codex chat with this sandbox.
func (r *rig) inCodex(mode string) {
	r.t.Helper()
	program := r.Write(filepath.Join(r.UserHome, "app", "codex"), "")
	if err := os.Chmod(program, 0o700); err != nil {
		r.t.Fatal(err)
	}
	r.meta = sdk.Meta{
		"x-codex-turn-metadata":    object{"model": "m", "sandbox_mode": mode},
		"codex/sandbox-state-meta": object{"sandboxCwd": "file://" + filepath.ToSlash(r.Project)},
		"codex/sandbox-launcher":   object{"codexExecutable": program},
	}
}

func TestAResumeKeepsCodexsSandbox(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, nil, "sh", "bash")
	r.Configure(`{"providers": {"codex": {"command": ["sh"]}}, "safety": {"allow": ["write", "shell"], "allowTestCommands": ["echo test"]}}`)
	r.Env = append(r.Env, "ODW_DAEMON_TOKEN=a-token-that-is-long-enough")
	const script = meta + `
		const works = (promise) => promise.then(() => "yes", () => "no");
		return [await works(tools.write_file("made.txt", "x")), await works(tools.run_bash("echo hi")), await works(tools.run_bash("echo test"))].join(" ");`
	begin := func() (id string) {
		r.inCodex("read-only")
		id = r.finish(r.call("odw_run", object{"script": script})).has("no no no").id()
		r.meta = nil
		return id
	}
	id := begin()
	resume := object{"workflowId": id, "action": "resume"}
	gives := func(want string) {
		t.Helper()
		r.finish(r.call("odw_result", object{"workflowId": id})).has("Result:\n" + want)
	}

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.Serve()+"/workflows/"+id+"/ctl", strings.NewReader(`{"action": "resume"}`))
	request.Header = http.Header{"Authorization": {"Bearer a-token-that-is-long-enough"}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	gives("no no no")
	r.call("odw_control", object{"workflowId": id, "action": "resume", "permissions": []string{"write"}})
	gives("no no no")
	r.Run("resume", id)
	gives("no no no")
	// The user's word lifts it for what they name, and no more.
	r.Run("resume", id, "--allow", "write", "--yes")
	gives("yes no no")
	r.Run("resume", id, "--yes")
	gives("yes no no")
	r.inCodex("danger-full-access")
	r.call("odw_control", resume)
	gives("yes yes yes")

	// What was granted inside the sandbox is no grant outside it, though another client asks for it again.
	r.Configure(`{"providers": {"codex": {"command": ["sh"]}}}`)
	r.userSays("yes")
	r.connect()
	r.inCodex("workspace-write")
	id = r.finish(r.call("odw_run", object{"script": script, "permissions": []string{"write", "shell"}})).has("yes no no").id()
	r.meta = nil
	r.call("odw_control", object{"workflowId": id, "action": "resume", "permissions": []string{"shell"}})
	gives("yes no no")
}

func TestAResumeKeepsTheHostsCapOnAgents(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, echo)
	plain := r.Env
	r.Env = append(r.Env, "ODW_MAX_AGENTS=2")
	id := r.finish(r.call("odw_run", object{"script": fanOut(3)})).refuses("limit of 2 agents").id()
	r.Env = plain
	if got := r.Run("resume", id, "--json"); gjson.Get(got.Stdout, "status").Str != "paused" {
		t.Fatalf("got %+v", got)
	}
	if got := r.Run("resume", id, "--max-agents", "3"); got.Code != 0 {
		t.Fatalf("got %+v", got)
	}
}

func TestAnotherProjectsRunsAreOutOfReach(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, plansAFanOut)
	other := filepath.Dir(r.Write(filepath.Join(r.UserHome, "other", "a.js"), askOnce))
	id := gjson.Get(r.Run("run", filepath.Join(other, "a.js"), "--cwd", other, "--json").Stdout, "id").Str
	r.Run("plan", "do it", "--cwd", other)
	plan := r.runs()[0].Get("id").Str
	hidden := func() {
		t.Helper()
		r.connect()
		for _, tool := range []string{"odw_status", "odw_result"} {
			r.call(tool, object{"workflowId": id}).refuses("another project", "--root")
		}
		for _, action := range []string{"pause", "stop", "deny", "resume"} {
			r.call("odw_control", object{"workflowId": id, "action": action}).refuses("another project")
		}
		r.call("odw_run", object{"planId": plan, "cwd": r.Project}).refuses("another project")
		for _, arguments := range []object{{}, {"cwd": other}} {
			if got := r.call("odw_list", arguments).has("(none)").text; strings.Contains(got, id) {
				t.Errorf("got %s", got)
			}
		}
	}
	hidden()
	r.Project = r.UserHome
	hidden()
	r.inCodex("read-only")
	hidden()

	r.meta = nil
	r.userSays("yes")
	r.connect()
	own := r.finish(r.call("odw_run", object{"script": askOnce, "cwd": other})).has("re: hello").id()
	r.call("odw_result", object{"workflowId": own}).has("re: hello")
	for _, arguments := range []object{{}, {"cwd": other}} {
		if got := r.call("odw_list", arguments).has(own).text; strings.Contains(got, id) {
			t.Errorf("got %s", got)
		}
	}

	r.connect("--root", other)
	r.call("odw_result", object{"workflowId": id}).has("re: hello")
	r.call("odw_list", object{}).has(id, own)
}
