//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/internal/model/provider"
	mock "odw-wasm/hostbridge/test/providertest"
)

const pluginMeta = `export const meta = { name: "audit", description: "A test" };` + "\n"

// obey is an agent's model. It runs the command that follows "RUN " in its prompt, and reports what came of it.
func obey(request mock.Request) mock.Response {
	if results := request.Results(); len(results) > 0 {
		return mock.Response{Text: marshal(object{"saw": results[0].Text})}
	}
	if _, command, ok := strings.Cut(lastWords(request), "RUN "); ok {
		return mock.Response{ToolCalls: []mock.ToolCall{{Name: "exec_command", Arguments: marshal(object{"cmd": command, "yield_time_ms": 30000})}}}
	}
	return mock.Response{Text: `{"saw":"nothing"}`}
}

func oneAgent(prompt string) string {
	return pluginMeta + "return await agent(" + marshal(prompt) + `, { schema: { saw: "string" } });`
}

func wantAll(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in:\n%.3000s", want, got)
		}
	}
}

func TestCodexLeavesAnOrdinaryPromptUntouched(t *testing.T) {
	u := newCodexUser(t, nil, nil)
	u.trustHook()
	const prompt = "why is the checkout workflow slow?"
	wantAll(t, u.exec(prompt), "an ordinary answer")
	requests := u.model.Requests()
	if len(requests) != 1 || lastWords(requests[0]) != prompt || isSteered(requests[0]) || len(u.runs()) > 0 {
		t.Fatalf("the model got %d requests, the first ending in %q", len(requests), lastWords(requests[0]))
	}
	// The server is not marked as required, so it must be quick enough for the first request.
	if !slices.ContainsFunc(requests[0].Tools, func(tool provider.Tool) bool { return tool.Name == "mcp__odw.odw_run" }) {
		t.Error("the first request lacks odw_run")
	}
}

func TestCodexRunsATriggerOnItsOwnModel(t *testing.T) {
	u := newCodexUser(t, object{"script": pluginMeta + `
		const schema = { saw: "string" };
		const found = await parallel(["a.txt", "b.txt"].map((file) => () => agent("RUN cat " + file, { schema })));
		const child = await agent("ultracode: now audit everything", { schema });
		return [...found, child].map(({ saw }) => saw.trim().split("\n").at(-1)).join("+");`}, obey)
	u.Write("a.txt", "apple\n")
	u.Write("b.txt", "banana\n")
	// The model is not the one in Codex's config, and the config is not where it is by default.
	moved := filepath.Join(u.UserHome, "elsewhere")
	config, _ := os.ReadFile(u.ConfigFile)
	u.Write(u.ConfigFile, strings.ReplaceAll(string(config), u.ConfigDir, moved))
	if err := os.Rename(u.ConfigDir, moved); err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "CODEX_HOME="+moved)
	u.trustHook()

	wantAll(t, u.exec("workflow: audit the files", "--model", "m-picked"), "status: completed", "3/3 agents", "apple+banana+nothing")
	if words := lastWords(u.model.Requests()[0]); words != "workflow: audit the files" {
		t.Errorf("the user's words became %q", words)
	}
	for _, request := range u.agentRequests() {
		if request.Model != "m-picked" || !strings.Contains(string(request.Schema), `"saw"`) || strings.Contains(string(request.Body), "odw_run") {
			t.Errorf("an agent ran on %s with the schema %s, or was told of odw_run", request.Model, request.Schema)
		}
	}
	if runs := u.runs(); len(runs) != 1 || runs[0].Get("cwd").Str != u.Project {
		t.Errorf("the runs are %v", runs)
	}
}

func TestCodexWorksWithoutTheHookAndCutsNoPage(t *testing.T) {
	u := newCodexUser(t, object{"script": pluginMeta + `return '"\\é'.repeat(50000);`}, nil)
	wantAll(t, u.exec("workflow: audit src"), "an ordinary answer")
	// For a model that its catalog lacks, Codex would cut a result at 12 KB.
	shown := u.exec("$odw:odw audit src", "--model", "unlisted")
	if wantAll(t, shown, "status: completed", strings.Repeat(`"\é`, 24<<10/4), "call odw_result with offset"); strings.Contains(shown, "truncated") {
		t.Error("Codex cut the page")
	}
}

// Most of Codex's own models have their tools deferred, and call them only from code.
func TestCodexFindsTheServerWhenToolsAreDeferred(t *testing.T) {
	for _, mode := range []string{"direct", "code_mode_only"} {
		t.Run(mode, func(t *testing.T) {
			u := newCodexUser(t, object{"script": pluginMeta + `await agent("hello"); return Array.from({ length: 9000 }, (_, n) => ({ file: "src/a" + n + ".js", problem: "no check of auth" }));`}, obey)
			path := filepath.Join(u.ConfigDir, "mock-catalog.json")
			catalog, _ := os.ReadFile(path)
			u.Write(path, strings.Replace(string(catalog), `"slug"`, `"supports_search_tool": true, "tool_mode": "`+mode+`", "slug"`, 1))
			u.inCode = mode != "direct"
			shown := u.exec("$odw:odw audit src")
			if wantAll(t, shown, "status: completed", "call odw_result with offset"); strings.Contains(shown, "truncated") {
				t.Error("Codex cut the page")
			}
			wantAll(t, string(u.model.Requests()[0].Body), "Use odw_run when the user asks")
		})
	}
}

func TestCodexOnTheGatewayRunsAgentsOnThatModel(t *testing.T) {
	u := newCodexUser(t, object{"script": oneAgent("hello")}, obey)
	u.Configure(u.model.Config("openai-chat"))
	wantAll(t, u.exec("$odw:odw audit src", "--model", "mock/m"), "status: completed")
	if request := u.agentRequests()[0]; request.Adapter != "openai-chat" || request.Model != "m" {
		t.Errorf("the agent asked for %s over %s", request.Model, request.Adapter)
	}
}

// The backend also switches the plugin off. This is the second guard, for a Codex that an agent starts by other means.
func TestCodexInsideARunStartsNothing(t *testing.T) {
	u := newCodexUser(t, object{"script": oneAgent("hello")}, obey)
	u.trustHook()
	u.Env = append(u.Env, "ODW_DEPTH=1")
	wantAll(t, u.exec("ultracode: audit src"), "an ordinary answer")
	if u.exec("$odw:odw audit src"); len(u.runs()) > 0 {
		t.Errorf("the runs are %v", u.runs())
	}
}

func TestCancellingInCodexStopsTheRequests(t *testing.T) {
	u := newCodexUser(t, object{"concurrency": 2, "script": pluginMeta + `return await parallel([1, 2, 3, 4].map((n) => () => agent("item " + n)));`},
		func(request mock.Request) mock.Response {
			<-request.Context.Done()
			return mock.Response{}
		})
	u.trustHook()
	chat := u.open()
	turn := chat.begin("workflow: audit src", object{"cwd": u.Project})
	u.until("two agents", func() bool { return len(u.agentRequests()) == 2 })
	chat.request("turn/interrupt", object{"threadId": chat.thread, "turnId": turn})
	u.until("the run to stop", func() bool { return u.runs()[0].Get("status").Str == "cancelled" })
	u.until("the requests to be dropped", func() bool {
		return !slices.ContainsFunc(u.agentRequests(), func(request mock.Request) bool { return request.Context.Err() == nil })
	})
	// A run is stored as cancelled only once its agents have ended, so no more can come.
	if len(u.agentRequests()) != 2 {
		t.Errorf("agents made %d requests, want 2", len(u.agentRequests()))
	}
}

func TestCtrlCInHeadlessCodexStopsTheRun(t *testing.T) {
	u := newCodexUser(t, object{"script": oneAgent("hello")}, func(request mock.Request) mock.Response {
		<-request.Context.Done()
		return mock.Response{}
	})
	command := u.Program("exec", "--skip-git-repo-check", "$odw:odw audit src")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	u.until("an agent", func() bool { return len(u.agentRequests()) == 1 })
	_ = command.Process.Signal(os.Interrupt)
	_ = command.Wait()
	u.until("the run to stop", func() bool { return u.runs()[0].Get("status").Str == "cancelled" })
}

func TestARunOutlivesCodex(t *testing.T) {
	exited := make(chan struct{})
	u := newCodexUser(t, object{"script": oneAgent("hello"), "wait": false}, func(request mock.Request) mock.Response {
		<-exited
		return obey(request)
	})
	wantAll(t, u.exec("$odw:odw audit src"), "status: running")
	close(exited)
	u.until("the run to end", func() bool { return u.runs()[0].Get("status").Str == "completed" })
}

func TestCodexsSandboxCapsItsAgents(t *testing.T) {
	u := newCodexUser(t, object{"script": oneAgent("RUN echo made > made.txt")}, obey)
	made := func() bool {
		_, err := os.Stat(filepath.Join(u.Project, "made.txt"))
		return err == nil
	}
	for _, c := range []struct{ allow, sandbox, status string }{
		{``, "danger-full-access", "partial"}, {`"write", "shell"`, "read-only", "partial"}, {`"write", "shell"`, "workspace-write", "completed"},
	} {
		u.Configure(fmt.Sprintf(`{"safety": {"allow": [%s]}}`, c.allow))
		if wantAll(t, u.exec("$odw:odw make a file", "--sandbox", c.sandbox), "status: "+c.status); made() != (c.status == "completed") {
			t.Fatalf("%+v: the file was made: %v", c, made())
		}
	}
}

func TestCodexAsksItsUserForAPermission(t *testing.T) {
	u := newCodexUser(t, object{"script": oneAgent("RUN echo made > made.txt"), "permissions": []string{"write"}}, obey)
	wantAll(t, u.exec("$odw:odw make a file", "--sandbox", "workspace-write"), "nothing was started", "safety.allow")
	wantAll(t, u.exec("$odw:odw make a file", "--sandbox", "danger-full-access", "-c", `approval_policy="never"`), "nothing was started")

	chat := u.open()
	chat.answer = "yes"
	chat.begin("$odw:odw make a file", object{"cwd": u.Project, "sandbox": "workspace-write"})
	wantAll(t, chat.end(), "status: completed")
	if made, _ := os.ReadFile(filepath.Join(u.Project, "made.txt")); string(made) != "made\n" || len(chat.forms) != 1 {
		t.Errorf("the file holds %q, after the forms %q", made, chat.forms)
	}
}

func TestHeadlessCodexIsToldHowToApprove(t *testing.T) {
	u := newCodexUser(t, object{"script": pluginMeta + `await tools.write_file("made.txt", "made"); return "wrote";`}, nil)
	shown := u.exec("$odw:odw make a file", "--sandbox", "workspace-write")
	id := u.runs()[0].Get("id").Str
	wantAll(t, shown, "status: waiting", "odw-wasm approve "+id)
	u.Run("approve", id)
	u.until("the run to end", func() bool { return u.runs()[0].Get("status").Str == "completed" })
}

func TestHeadlessCodexStartsNoLargeRunUnasked(t *testing.T) {
	u := newCodexUser(t, object{"script": pluginMeta + `return await parallel([() => agent("a"), () => agent("b")]);`}, obey)
	u.Env = append(u.Env, "ODW_CONFIRM_ABOVE=1")
	shown := u.exec("$odw:odw audit src")
	id := u.runs()[0].Get("id").Str
	if wantAll(t, shown, "status: waiting", "2 agents or more", "odw-wasm approve "+id); len(u.agentRequests()) > 0 {
		t.Error("an agent ran before a yes")
	}
	u.Run("stop", id)
}

func TestCodexGoesOnWithoutTheBinary(t *testing.T) {
	u := newCodexUser(t, nil, nil)
	copies, _ := filepath.Glob(filepath.Join(u.ConfigDir, "plugins", "cache", codex.MarketplaceName, "odw", "*"))
	if len(copies) != 1 {
		t.Fatalf("Codex holds these copies of the plugin: %v", copies)
	}
	for path, content := range codex.Marketplace(filepath.Join(u.Bin, "gone")) {
		if inside, ok := strings.CutPrefix(path, "plugins/odw/"); ok {
			u.Write(filepath.Join(copies[0], inside), string(content))
		}
	}
	u.trustHook()
	wantAll(t, u.exec("workflow: audit src"), "an ordinary answer")
}
