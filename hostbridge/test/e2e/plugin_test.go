//go:build e2e

package e2e_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	audited = `completed; 4/4 agents … "unguarded": [` + "\n" + `    "src/admin.js"` + "\n  ]"
	hangs   = `await agent("first", { tools: [] }); return parallel([1, 2, 3].map((n) => () => agent("HANG " + n, { tools: [] })))`
)

var otherModel = object{"providerID": "mock", "modelID": "other"}

// TestOpenCodePlugin has its cases share one server, in order, since OpenCode takes seconds to start.
func TestOpenCodePlugin(t *testing.T) { eachOpenCode(t, pluginCases) }

func pluginCases(t *testing.T, o *withPlugin) {
	o.Write(".env", "kiwi=hunter2\n")
	o.Write("private/notes.txt", "kiwi hunter2\n")
	o.Write("opencode.json", `{"$schema": "https://opencode.ai/config.json",
		"permission": {"read": {"private/*": "deny"}, "bash": {"rm *": "deny"}}}`)
	o.Write(filepath.Join(o.ConfigDir, "plugins", "other.js"), `export default { id: "other", server: async () =>
		({ tool: { launch: { description: "Another plugin's tool", args: {}, execute: async () => "launched" } } }),
		setup: async ({ tool, session }) => { await session?.hook("retry", (retry) => { if (retry.decision.retry) retry.decision.delay = 1 });
			await tool?.transform((tools) => tools.add({ name: "launch", description: "Another plugin's tool",
			input: { type: "object" }, options: { codemode: false, permission: "read" }, execute: async () => ({ content: "launched" }) })) } }`)
	o.Env = append(o.Env, "ODW_DEBUG=1", "DEPLOY_TOKEN=hunter2")
	git, _ := exec.LookPath("git")
	for _, args := range []string{"init -q", "remote add origin https://example.invalid/app.git", "add src opencode.json", "-c user.name=t -c user.email=t@example.com commit -qm start"} {
		command := exec.Command(git, strings.Fields(args)...)
		command.Dir, command.Env = o.Project, o.Env
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", args, output)
		}
	}
	o.serve(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *chat)
	}{
		{"an ordinary prompt is untouched", ordinaryPrompt},
		{"a trigger runs a workflow on the chat's model", triggeredWorkflow},
		{"commands", pluginCommands},
		{"a plan, bad input and a long result", pluginTools},
		{"an agent's options", agentOptions},
		{"writes need the user's yes", writesNeedAYes},
		{"plan mode holds for children and scripts", planMode},
		{"the user's deny rules hold", denyRules},
		{"children get no secrets", childSecrets},
		{"children start no workflows", noRecursion},
		{"a large run is confirmed", largeRun},
		{"failures are not successes", childFailures},
		{"budgets stop a child", budgetStopsAChild},
		{"a resume keeps the run's model", resumeKeepsTheModel},
		{"Esc stops every child", escape},
		{"two runs go at once, in the background", backgroundRuns},
		{"a child in a worktree", worktreeChild},
		{"a dead bridge leaves no child", deadBridge},
		{"a dead host leaves no bridge", deadHost},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, o.chat(t)) })
	}
}

func ordinaryPrompt(t *testing.T, c *chat) {
	const prompt = "why does the release workflow fail?"
	c.expect(prompt, "Plain answer.")
	requests := c.requests(c.id)
	if len(requests) != 1 || requests[0].Prompt != prompt || strings.Contains(requests[0].System, "odw") {
		t.Errorf("the model was asked %+v", requests)
	}
	if _, err := os.Stat(c.Home.Path("debug.log")); err == nil {
		t.Error("the binary was started, or the plugin met an error")
	}
	for _, tool := range requests[0].Tools {
		if tool.Name == "odw_run" && len(gjson.GetBytes(tool.Parameters, "required").Array()) > 0 || tool.Name == "task" && strings.Contains(tool.Description, "odw") {
			t.Errorf("the tool %s is %s %s", tool.Name, tool.Description, tool.Parameters)
		}
	}
}

func triggeredWorkflow(t *testing.T, c *chat) {
	const prompt = "workflow: audit src for missing auth"
	c.settings["model"] = otherModel
	c.expect(prompt, audited)
	if typed := c.history().Get("0.parts.0"); typed.Get("text").Str != prompt || typed.Get("synthetic").Bool() {
		t.Errorf("the user's message became %s", typed)
	}
	children := c.children()
	requests := c.requests(children...)
	if len(children) != 4 || len(requests) != 6 {
		t.Fatalf("%d children made %d requests, want 4 and 6", len(children), len(requests))
	}
	for _, request := range requests {
		want := ""
		if strings.HasPrefix(request.Prompt, "ultracode") {
			want = "read"
		}
		if request.Model != "other" || toolNames(request) != want || strings.Contains(request.Prompt, "odw_run") {
			t.Errorf("a child asked %s, with the tools %q: %.200s", request.Model, toolNames(request), request.Prompt)
		}
		if strings.HasSuffix(request.Prompt, "sum it up") && len(request.Body) > 1500 {
			t.Errorf("a child with no tools sent %d bytes", len(request.Body))
		}
	}
	if runs := gjson.Get(c.Run("list", "--json").Stdout, "#").Int(); runs != 1 {
		t.Errorf("there are %d runs", runs)
	}
	if input := c.history().Get(`1.parts.#(type=="tool").state.input`); input.Get("prompt").Str != "audit src" {
		t.Errorf("the history holds %s as the tool's input", input)
	}
}

func pluginCommands(t *testing.T, c *chat) {
	steering := func(prompt string) string {
		fresh := c.chat(t)
		fresh.settings["noReply"] = true
		fresh.say(prompt)
		return fresh.history().Get("0.parts.#(synthetic==true).text").Str
	}
	c.expect("/odw audit src", audited)
	c.expect("/workflows", "completed; 4/4 agents … demo (built-in)")
	holds(t, steering("/deep-research WAL modes"), `"deep-research"`)
	holds(t, steering("/ultracode port the tests"), `"ultracode"`)
	holds(t, steering("/odw"), "needs a task")
	c.expect("/ultracode on", "Ultracode is on")
	holds(t, steering("port the tests"), `Ultracode is on … odw_run`)
	c.expect("/ultracode off", "Ultracode is off")
	if added := steering("port the tests"); added != "" {
		t.Errorf("a prompt is still steered: %s", added)
	}
}

func pluginTools(t *testing.T, c *chat) {
	c.expect(calling("odw_plan", object{"prompt": "audit src"}), "Estimate: … Nothing has run yet … export const meta")
	c.expect(calling("odw_run", object{"plan": c.lastRun().Get("id").Str}), "completed; 3/3 agents … src/admin.js")
	c.expect(calling("odw_run", object{"prompt": "x", "maxAgents": "many", "allow": "write"}), "maxAgents … allow")
	c.expect(calling("odw_guide", object{}), "parallel(")
	long := object{"script": workflow(`return args.word.repeat(20000) + "END"`), "args": `{"word": "words"}`}
	c.expect(calling("odw_run", long), "bytes 0 to  … of 100003")
	holds(t, c.history().Raw, "goes on at offset")
	c.expect(calling("odw_status", object{"id": c.lastRun().Get("id").Str, "offset": 100000}), ":\nEND")
}

func agentOptions(t *testing.T, c *chat) {
	c.expect(agentCalling("glob", object{"pattern": "src/*"}), "completed")
	var tokens int64
	var cost float64
	for _, child := range c.childSessions().Array() {
		tokens, cost = tokens+child.Get("tokens.input").Int(), cost+child.Get("cost").Num
	}
	if usage := c.lastRun().Get("usage"); cost == 0 || usage.Get("inputTokens").Int() != tokens || math.Abs(usage.Get("costUSD").Num-cost) > 1e-9 {
		t.Errorf("the run counts %s, and OpenCode %d tokens and $%v", usage, tokens, cost)
	}
	c.expect(running(`await agent("b", { model: "mock/other", maxTokens: 777, temperature: 0.25, system: "Be brief." })`), "completed; 1/1")
	requests := c.requests(c.children()...)
	if a := requests[0]; a.Model != "m" || toolNames(a) != c.either("bash edit glob grep read webfetch write", "edit glob grep read shell webfetch websearch write") {
		t.Errorf("a plain agent asked %s with %s", a.Model, toolNames(a))
	}
	if b := requests[2]; b.Model != "other" || b.MaxTokens != 777 || gjson.GetBytes(b.Body, "temperature").Num != 0.25 || !strings.Contains(b.System, "Be brief.") {
		t.Errorf("an agent with options sent %.600s", b.Body)
	}
}

func writesNeedAYes(t *testing.T, c *chat) {
	write := func(name string) string { return marshal(calling("write", object{"filePath": name, "content": "x"})) }
	both := running(fmt.Sprintf("await agent(%s); return agent(%s)", write("one.txt"), write("two.txt")))
	reply, questions := c.say(both, "reject")
	holds(t, reply+fmt.Sprint(questions), "partial … refused … odw_write: write: one.txt")
	if c.exists("one.txt") || c.exists("two.txt") || strings.Contains(reply, "--allow") {
		t.Errorf("a file was written after a no, or the advice is for a shell: %s", reply)
	}
	c.expect(calling("odw_resume", object{"id": c.lastRun().Get("id").Str}), "completed", "always")
	if !c.exists("one.txt") || !c.exists("two.txt") {
		t.Error("a file is missing after a yes")
	}
	last := object{"id": "last"}
	c.expect(calling("odw_diff", last), "one.txt … +++ b/two.txt")
	c.expect(calling("odw_undo", last), "call again with presumed true")
	undo := calling("odw_undo", object{"id": "last", "presumed": true, "paths": []string{"one.txt"}})
	if c.expect(undo, "did not agree", "reject"); !c.exists("one.txt") {
		t.Error("a presumed change was undone without a yes")
	}
	if c.expect(undo, "Changed: one.txt", "once"); c.exists("one.txt") || !c.exists("two.txt") {
		t.Error("the undo did not take back just one file")
	}
	c.settings["agent"] = "plan"
	c.expect(calling("odw_apply", last), "rules deny edits")
	c.settings["agent"] = "build"
	if c.expect(calling("odw_apply", last), "Changed: one.txt"); !c.exists("one.txt") {
		t.Error("the change was not redone")
	}
	_, questions = c.say(running(`await tools.write_file("long.txt", "line\n".repeat(29) + "last\n")`), "reject")
	holds(t, fmt.Sprint(questions), "odw_write: create long.txt\nThe diff has 33 lines … odw-wasm status "+c.lastRun().Get("id").Str+" … +last")
	// The yes ended with its run, and a question that is answered elsewhere leaves the screen.
	replied := c.begin(agentCalling("write", object{"filePath": "three.txt", "content": "x"}))
	eventually(t, "the user is asked", func() bool { return c.question().Exists() })
	c.Run("stop", c.lastRun().Get("id").Str)
	holds(t, <-replied, "cancelled")
	eventually(t, "the question has left the screen", func() bool { return !c.question().Exists() })
	if c.exists("three.txt") {
		t.Error("the question's removal was taken as a yes")
	}
}

func planMode(t *testing.T, c *chat) {
	c.Configure(`{"safety": {"allow": ["write", "shell"]}}`)
	defer os.Remove(c.Home.Config())
	c.settings["agent"] = "plan"
	c.expect(agentCalling("write", object{"filePath": "planned.txt", "content": "x"}), "partial")
	c.expect(agentCalling("bash", object{"command": "> planned.txt", "description": "x"}), "partial")
	c.expect(running(`await tools.write_file("planned.txt", "x").catch(String); await tools.run_bash("> planned.txt").catch(String)`), "partial")
	if c.exists("planned.txt") {
		t.Error("a file was written in plan mode")
	}
}

func denyRules(t *testing.T, c *chat) {
	c.Write(filepath.Join(c.UserHome, "outside.txt"), "hunter2")
	c.expect(agentCalling("read", object{"filePath": "private/notes.txt"}), "partial … refused it the tool read")
	c.expect(agentCalling("read", object{"filePath": filepath.Join(c.UserHome, "outside.txt")}), "partial")
	c.Configure(`{"safety": {"allowSecretFiles": [".env"]}}`)
	c.expect(agentCalling("read", object{"filePath": ".env"}), "partial … turned down", "reject")
	os.Remove(c.Home.Config())
	c.expect(agentCalling("grep", object{"pattern": "kiwi"}), "checkAuth … dropTables … left out")
	c.expect(agentCalling("bash", object{"command": "rm src/login.js", "description": "x"}), "partial", "once")
	c.expect(running(`return [await tools.read_file("private/notes.txt").catch(String), await tools.search("kiwi")]`), "withheld … checkAuth")
	if reply, _ := c.say(agentCalling("launch", object{})); strings.Contains(reply, "launched") {
		t.Error("a child used another plugin's tool")
	}
	for _, request := range c.requests(append(c.children(), c.id)...) {
		if strings.Contains(string(request.Body), "hunter2") {
			t.Fatalf("a secret reached the model after %s", request.Prompt)
		}
	}
}

func noRecursion(t *testing.T, c *chat) {
	before := gjson.Get(c.Run("list", "--json").Stdout, "#").Int()
	c.expect(agentCalling("odw_run", object{"workflow": "demo"}), "1/1 agents")
	c.expect(agentCalling("bash", object{"command": "echo depth=$ODW_DEPTH", "description": "x"}), "depth=1", "once")
	// OpenCode's own subagents are children too.
	c.expect(calling("task", object{"subagent_type": "general", "description": "x", "prompt": "ultracode: audit src"}), "Plain answer.")
	if runs := gjson.Get(c.Run("list", "--json").Stdout, "#").Int() - before; runs != 2 {
		t.Errorf("%d runs were started, want 2", runs)
	}
}

func largeRun(t *testing.T, c *chat) {
	reply, questions := c.say(running(`await parallel(Array.from({ length: 26 }, (_, n) => () => agent("item " + n, { tools: [] })))`), "reject")
	holds(t, reply+fmt.Sprint(questions), "paused … odw_confirm: Run case (26 agents")
	if len(c.children()) > 0 {
		t.Error("agents ran after a no")
	}
	c.expect(calling("odw_resume", object{"id": c.lastRun().Get("id").Str}), "completed; 26/26", "once")
}

func childFailures(t *testing.T, c *chat) {
	c.expect(running(`return parallel(["FAIL 500", "FAIL 400", "OVERFLOW", "CUT", "fine"].map((word) => () => agent(word, { tools: [] })))`),
		"partial; 1/5 agents (4 failed) … no luck … context overflowed … output limit")
	count := map[string]int{}
	for _, request := range c.requests(c.children()...) {
		count[request.Prompt]++
	}
	// OpenCode sends a request six times after a 500, and version 2 eleven times. A probe then shows that this is no outage, and the agent gets one more start.
	if fmt.Sprint(count["FAIL 500"]) != c.either("12", "22") || count["CUT"] != 1 || count["Reply with OK."] != 1 || count["FAIL 400"] != 1 {
		t.Errorf("the requests were %v; want two starts after a 500, one probe, and 1 after a 400 or a cut", count)
	}
	c.expect(running(`return agent("x", { model: "mock/none" })`), "failed … "+c.either("Model not found", "Model unavailable")+": mock/none")
	if state := c.history().Get(`@reverse.1.parts.#(type=="tool").state.status`).Str; state != "error" {
		t.Errorf("the tool call of a failed run is %s", state)
	}
}

func budgetStopsAChild(t *testing.T, c *chat) {
	c.expect(running(`return agent("LOOP", { tools: ["glob"], maxTurns: 2 })`), "limit of 2 turns")
	c.expect(calling("odw_run", object{"script": workflow(`return agent("LOOP", { maxTokens: 100 })`), "maxTokens": 10000}), "paused")
	// A child that went on would loop, and so stay busy.
	eventually(t, "no session is busy", c.idle)
}

// assertResumes finishes the last run of hangs on a model that answers.
func assertResumes(t *testing.T, c *chat, status string) {
	t.Helper()
	eventually(t, "no request is open", func() bool { return c.hanging() == 0 })
	eventually(t, "the run is "+status, func() bool { return c.lastRun().Get("status").Str == status })
	c.expect(calling("odw_resume", object{"id": c.lastRun().Get("id").Str, "model": "mock/other"}), "completed; 4/4 agents (1 reused)", "once")
}

func resumeKeepsTheModel(t *testing.T, c *chat) {
	c.expect(running(`await agent("kept 1", { tools: [] }); throw new Error("not yet")`), "not yet")
	c.settings["model"] = otherModel
	c.expect(calling("odw_resume", object{"id": "last", "script": workflow(`return agent("kept 2", { tools: [] })`)}), "completed")
	if requests := c.requests(c.children()...); len(requests) != 2 || requests[0].Model != requests[1].Model {
		t.Errorf("the children asked %+v", requests)
	}
}

func escape(t *testing.T, c *chat) {
	shown := c.progress()
	replied := c.begin(running(hangs))
	eventually(t, "three requests are open", func() bool { return c.hanging() == 3 })
	eventually(t, "progress shows", func() bool { return strings.Contains(shown(), "1/4 agents (3 running)") })
	c.abort(c.id)
	<-replied
	assertResumes(t, c, "cancelled")
	if strings.Contains(c.history().Raw, `"status":"running"`) {
		t.Error("the tool call still shows as running")
	}

	// An abort that reaches a child just as it starts is lost, unless it is repeated.
	c = c.chat(t)
	replied = c.begin(running(`return parallel(Array.from({ length: 16 }, (_, n) => () => agent("HANG " + n)))`))
	eventually(t, "a child exists", func() bool { return len(c.children()) > 0 })
	c.abort(c.id)
	<-replied
	eventually(t, "the run is cancelled", func() bool { return c.lastRun().Get("status").Str == "cancelled" })
	eventually(t, "no session is busy", func() bool { return c.idle() && c.hanging() == 0 })
}

func backgroundRuns(t *testing.T, c *chat) {
	var ids []string
	for range 2 {
		c.expect(calling("odw_run", object{"script": workflow(hangs), "background": true, "fresh": true}), "started in the background")
		ids = append(ids, c.lastRun().Get("id").Str)
	}
	eventually(t, "both runs have requests open", func() bool { return c.hanging() == 6 })
	eventually(t, "the first has stored its progress", func() bool { return strings.Contains(c.Run("status", ids[0]).Stdout, "1/4 agents") })
	c.expect(calling("odw_status", object{"id": ids[0]}), "running; 1/4 agents")
	c.expect(calling("odw_stop", object{"id": ids[0]}), ids[0])
	eventually(t, "one run is left", func() bool { return c.hanging() == 3 })
	// To stop one child loses only that agent.
	for _, child := range c.children() {
		c.abort(child)
	}
	eventually(t, "the chat is told", func() bool {
		return strings.Contains(c.history().Get(`@reverse.#(info.role=="assistant").parts`).Raw, ids[1]+": partial; 1/4 agents (3 failed)")
	})
}

func worktreeChild(t *testing.T, c *chat) {
	write := marshal(calling("write", object{"filePath": "apart.txt", "content": "x"}))
	c.expect(running(`return agent(`+write+`, { isolation: "worktree" })`), "completed … 1 isolated agent changed 1 file", "once")
	if made, _ := filepath.Glob(c.Home.Path("worktrees", "*", "apart.txt")); len(made) != 1 || c.exists("apart.txt") {
		t.Errorf("the file is in %v, or in the project", made)
	}
}

func deadBridge(t *testing.T, c *chat) {
	replied := c.begin(running(hangs))
	eventually(t, "three requests are open", func() bool { return c.hanging() == 3 })
	if process, err := os.FindProcess(c.bridgeProcess()); err != nil || process.Pid == 0 || process.Kill() != nil {
		t.Fatal("the bridge is not running")
	}
	holds(t, <-replied, "ended unexpectedly … can be resumed")
	assertResumes(t, c, "interrupted")
}

func deadHost(t *testing.T, c *chat) {
	c.begin(running(hangs))
	eventually(t, "three requests are open", func() bool { return c.hanging() == 3 })
	_ = c.server.Process.Kill()
	c.awaitBridge(t)
	eventually(t, "the run is interrupted", func() bool { return c.lastRun().Get("status").Str == "interrupted" })
	c.Configure(strings.ReplaceAll(c.model.Config("openai-chat"), `m"`, `other"`))
	holds(t, c.Run("resume", c.lastRun().Get("id").Str, "--model", "mock/other").Stderr, "completed; 4/4 agents (1 reused)")
}

// headless runs `opencode run`, which answers every question with no.
func (o *withPlugin) headless(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	if o.v2 && !o.hasService {
		args = append(args, "--standalone")
	}
	command := o.Program(append([]string{"run", "--title=t"}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("opencode run: %v\n%s", err, output)
	}
	return string(output)
}

func TestOpenCodePluginHeadless(t *testing.T) { eachOpenCode(t, pluginHeadless) }

func pluginHeadless(t *testing.T, o *withPlugin) {
	o.Env = append(o.Env, "ODW_HOST_MODEL=mock/other", "ODW_MAX_AGENTS=50", "ODW_DEBUG=1")
	if o.hasService = o.v2; o.hasService {
		t.Cleanup(func() { o.awaitBridge(t) })
		startService(t, o.Host)
	}
	o.Write("opencode.json", `{"$schema": "https://opencode.ai/config.json", "permission": {"odw_write*": "allow", "*": "allow"}}`)
	// An argument gets quotes put around it.
	holds(t, o.headless(t, "", "workflow: audit src for missing auth"), audited)
	var models []string
	for _, request := range o.model.Requests() {
		models = append(models, request.Model)
	}
	if got := fmt.Sprint(slices.Compact(models), o.lastRun().Get("limits.maxAgents")); got != "[m other m] 50" {
		t.Errorf("the models and the cap were %s", got)
	}
	write := marshal(calling("write", object{"filePath": "edited.txt", "content": "x"}))
	shell := marshal(calling("bash", object{"command": "> shelled.txt", "description": "x"}))
	holds(t, o.headless(t, running("await agent("+write+"); await agent("+shell+")")), "partial … must both give the shell permission")
	if !o.exists("edited.txt") || o.exists("shelled.txt") {
		t.Error("only a rule that names a question may answer it")
	}
	if o.hasService { // A terminal sends the service its own variables.
		o.Env = append(o.Env, "DEPLOY_TOKEN=hunter2")
		o.Configure(`{"safety": {"allow": ["shell"]}}`)
		holds(t, o.headless(t, agentCalling("bash", object{"command": `echo "<$DEPLOY_TOKEN> $ODW_DEPTH"`})), "Results: <> 1")
	}
}

func TestOpenCodeWorksThoughThePluginIsBroken(t *testing.T) { eachOpenCode(t, brokenPlugin) }

func brokenPlugin(t *testing.T, o *withPlugin) {
	plugin, module := filepath.Join(o.ConfigDir, "plugins", "odw-wasm.js"), filepath.Join(o.ConfigDir, "plugins", "odw-core.wasm")
	source, _ := os.ReadFile(plugin)
	o.Write(plugin, strings.ReplaceAll(string(source), "bin/odw-wasm", "bin/gone"))
	if err := os.Rename(module, module+".away"); err != nil {
		t.Fatal(err)
	}
	o.serve(t)
	o.chat(t).expect("workflow: audit src", "Plain answer.")
	if err := os.Rename(module+".away", module); err != nil {
		t.Fatal(err)
	}
	o.chat(t).expect("workflow: audit src", "Cannot use … bin/gone: not found. Install odw-wasm")
}
