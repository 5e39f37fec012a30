//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/sys/proc"
)

// One window serves the whole suite, since it is slow to start. The first subtest sets it up, and the others can each run alone.
func TestVSCode(t *testing.T) {
	subtest := openWindow(t)
	if !subtest("trust", (*window).trust) {
		return
	}
	subtest("ordinary prompt", (*window).ordinaryPrompt)
	subtest("trigger", (*window).trigger)
	subtest("cancel", (*window).cancel)
	subtest("model errors", (*window).modelErrors)
	subtest("run and rehearse", (*window).runAndRehearse)
	subtest("two runs", (*window).twoRuns)
	subtest("busy run", (*window).busyRun)
	subtest("other runs", (*window).otherRuns)
	subtest("hasty clicks", (*window).hastyClicks)
	subtest("keyboard", (*window).keyboard)
	subtest("stale view", (*window).staleView)
	subtest("double clicks", (*window).doubleClicks)
	subtest("approvals", (*window).approvals)
	subtest("unapproved plan", (*window).unapprovedPlan)
	subtest("questions", (*window).questions)
	subtest("own model", (*window).ownModel)
	subtest("rate limit", (*window).rateLimit)
	subtest("result of a resume", (*window).resultOfAResume)
	subtest("attachments", (*window).attachments)
	subtest("edited script", (*window).editedScript)
	subtest("data as written", (*window).dataAsWritten)
	subtest("findings", (*window).findings)
	subtest("changes", (*window).changes)
	subtest("isolated work", (*window).isolatedWork)
	subtest("skip and retry", (*window).skipAndRetry)
	subtest("superseded agents", (*window).supersededAgents)
	subtest("images", (*window).images)
	subtest("run of a shell", (*window).runOfAShell)
	subtest("suspended run", (*window).suspendedRun)
	subtest("diagnostics", (*window).diagnostics)
	subtest("tools", (*window).tools)
	subtest("MCP", (*window).mcp)
	subtest("consent", (*window).consent)
	subtest("missing binary", (*window).missingBinary)
	subtest("reuse", (*window).reuse)
	subtest("binary dies", (*window).binaryDies)
	subtest("window closes", (*window).windowCloses)
	subtest("older runs", (*window).olderRuns)
	subtest("no chat model", (*window).noChatModel)
	subtest("linked folder", (*window).linkedFolder)
}

func (w *window) trust() {
	w.sees(inStatusBar, "Fake models: 4")
	w.Click(having(inStatusBar, "Restricted Mode"))
	w.sees(".workspace-trust-editor", "You are in Restricted Mode")
	if w.Count(workflowsIcon) > 0 {
		w.t.Error("the extension is on in a folder that is not trusted")
	}
	w.Click(`.workspace-trust-editor >> role=button[name=/^Trust\b/]`)
	w.sees(".workspace-trust-editor", "You trust this folder")
	w.Click(".monaco-modal-editor-block .codicon-close")
	w.Click(workflowsIcon)
	w.sees(inView+"body", "no runs yet")
}

func (w *window) ordinaryPrompt() {
	w.edit("src/admin.js")
	const prompt = "why is the checkout workflow slow?"
	for i, to := range []string{"", "@odw "} {
		w.say(to + prompt)
		eventually(w.t, "the model is asked", func() bool { return len(w.asked("")) > i })
		w.sees(inAnswer, "echo has answered")
		if request := w.wantAsked(i+1, "")[i]; w.said(request) != prompt || len(request.Messages) != 1 {
			w.t.Errorf("the model was sent %+v", request.Messages)
		}
	}
	w.sees(".interactive-session", "Run that as a workflow")
	w.look("idle")
	if started := bridgesOf(w.Host); started != nil {
		w.t.Errorf("a window that has run nothing started the processes %v", started)
	}
}

func (w *window) trigger() {
	before := len(w.runs())
	w.say("@odw workflow: audit src for missing auth")
	w.sees(inWebview+"body", "Run audit-auth", "3 agents")
	w.look("confirmation")
	w.decide("Go ahead")

	w.sees(inAnswer, "on Fake Echo", "Sum up")
	w.sees(inTree, "Fake Echo in VS Code")
	w.details()
	w.sees(inTree, "Forecast: about")
	w.Click(having(inStatusBar, "audit-auth: 3/4 agents", "~"))
	w.sees(inTree, "audit-auth", "running")
	w.Click(having(inTree, "Read: 2/2 agents"))
	w.sees(inTree, "src/admin.js")
	w.sees(inWebview+"body", "audit-auth", "running")
	w.look("running")
	w.release()

	answer := w.sees(inAnswer, "audit-auth: completed", "token counts are estimates", "echo has answered", "src/admin.js")
	if strings.Contains(answer, "src/users.js") {
		w.t.Errorf("the result does not follow from the files:\n%s", answer)
	}
	w.sees(inTree, "audit-auth", "completed")
	w.sees(inWebview+"body", "audit-auth", "completed")
	w.Gone(having(inStatusBar, "audit-auth"))
	w.look("done")

	if request := w.wantAsked(4, "READ")[0]; request.Model != "echo" || request.System != "" || !strings.Contains(request.Prompt, `"checked":{"type":"boolean"}`) {
		w.t.Errorf("want the schema in a user's message to the chat's model, got %s", request.Body)
	}
	child := w.wantAsked(1, "ultracode: sum up")[0]
	if slices.ContainsFunc(child.Tools, func(tool provider.Tool) bool { return strings.Contains(tool.Name, "odw") }) || len(w.runs()) != before+1 {
		w.t.Errorf("an agent has started a workflow, or is offered the tools to: %s", child.Body)
	}
}

func (w *window) cancel() {
	const atOnce = 8 // VS Code itself would let all twenty through
	w.say("@odw /run " + w.script("wide", `return parallel(Array.from({ length: 20 }, (_, i) => () => agent("HOLD " + i)))`))
	eventually(w.t, "the agents have asked", func() bool { return len(w.asked("HOLD")) >= atOnce })
	w.Click(".interactive-input-part .codicon-stop-circle")
	// The provider has not heard of it, and its streams are still open.
	w.sees(inTree, "wide", "cancelled")
	w.sees(inNotice, "wide", "cancelled")
	if turn := w.sees(inAnswer, "Started"); strings.Contains(turn, "Working") {
		w.t.Errorf("the stopped turn reads:\n%s", turn)
	}
	w.look("stopped")
	w.release()
	w.wantAsked(atOnce, "HOLD")

	w.act("wide", "cancelled", "Resume")
	w.sees(inNotice, "wide", "completed; 20/20 agents")
	w.wantAsked(atOnce+20, "HOLD")
}

func (w *window) modelErrors() {
	w.say("@odw /run " + w.script("errors", `return [
		await agent("BREAKS once"), await agent("named", { model: "fake/other" }), await agent("BLOCKED once")]`))
	w.sees(inAnswer, "errors: paused", "the quota is spent")
	w.look("paused")
	w.press("Resume")
	w.sees(inAnswer, "errors: completed", "2 reused")
	w.wantAsked(2, "BREAKS")
	result := w.Run("result", w.runs()[0].Get("id").Str).Stdout
	if gjson.Get(result, "@ugly").Raw != `["echo has answered","other has answered","echo has answered"]` {
		w.t.Errorf("the result is %s", result)
	}

	w.say("@odw /run " + w.script("unknown", `return agent("hello", { model: "absent" })`))
	w.sees(inAnswer, "unknown: failed", "there is no chat model absent", "fake/other")

	// VS Code does not hold a request to its model's maxInputTokens.
	w.useModel("Fake Small")
	w.edit(w.script("long", `return agent("LONG " + "word ".repeat(500), { tools: [] })`))
	w.command("ODW: Run Workflow")
	w.sees(inNotice, "Fake Small takes at most 50 tokens")
	w.wantAsked(0, "LONG")
	w.useModel("Fake Echo")
}

func (w *window) useModel(name string) {
	w.command("ODW: Choose the Model for Workflows...")
	w.Click(having(inPicker, name))
}

func (w *window) runAndRehearse() {
	w.useModel("Fake Echo")
	w.edit(w.script("greet", `return [await agent("greet " + args.who), await agent("HOLD on"), await agent("part")]`))
	start := func(button string) {
		w.Click(fmt.Sprintf(".editor-actions .action-label[aria-label^=%q]", button))
		w.enter("args", `{"who": "Zoë"}`)
	}
	start("Rehearse Workflow")
	w.sees(inNotice, "greet", "completed (rehearsal)")
	w.sees(inTree, "greet", "rehearsal")
	w.sees(inWebview+"body", "greet", "rehearsal")
	w.look("rehearsal")
	w.wantAsked(0, "")

	start("Run Workflow")
	eventually(w.t, "the second agent has asked", func() bool { return len(w.asked("HOLD")) > 0 })
	w.Click(inWebview + `role=button[name="Stop"]`)
	w.sees(inTree, "greet", "cancelled")
	w.release()
	w.wantAsked(0, "part")
	w.Click(inWebview + `role=button[name="Resume"]`)
	w.sees(inNotice, "greet", "completed; 3/3 agents")
	w.wantAsked(1, "greet Zoë")
}

func (w *window) twoRuns() {
	w.useModel("Fake Echo")
	for _, name := range []string{"first", "second"} {
		w.Write(".odw/workflows/"+name+".js", fmt.Sprintf(`export const meta = { name: %q, description: "Waits" };
			for (let i = 0; ; i++) {
				phase("Loop " + i);
				if (i < 100) await agent(%[1]q + i); // so that the figures and phases change during a click
				await new Promise((done) => setTimeout(done, 700));
			}`, name))
		w.command("ODW: Run a Saved Workflow...")
		w.sees(".quick-input-title", "The workflow to run")
		w.Fill(pickerInput, name)
		w.Click(having(inPicker, name, "Waits"))
		w.enter("args", "")
		w.sees(inWebview+"h1", name)
	}
	w.sees(inStatusBar, "second", "(+1)")
	w.sees(inTree, "second", "running")
	w.act("first", "running", "Pause")
	w.sees(inTree, "first", "paused")
	w.act("second", "running", "Stop")
	w.sees(inTree, "second", "cancelled")
}

func (w *window) runOfAShell() {
	started := w.Run("run", w.script("[a](command:x) $(bug)", `return tools.write_file("shell.txt", "x")`), "--detach")
	if started.Code != 0 {
		w.t.Fatal(started.Stderr)
	}
	w.act("[a](command:x)", "waiting", "Answer")
	w.allowForTheRun()
	w.sees(inTree, "[a](command:x)", "(bug)", "completed")

	w.Run("run", w.script("capped", `return [await agent("a"), await agent("b")]`), "--dry-run", "--max-agents", "1")
	w.act("capped", "paused", "Resume")
	w.enter("its agent limit of 1", "1")
	w.enter("Give a whole number above 1", "2")
	w.sees(inNotice, "capped", "2/2 agents")
}

func (w *window) diagnostics() {
	w.edit(w.script("broken", "const a = 1;\nconst a = 2;"))
	w.command("View: Focus Problems")
	w.sees(inProblems, "odw-wasm", "Ln 3")
	w.look("syntax")

	// What is typed is checked unsaved, and saved for a run.
	w.Click(".editor-instance .view-lines")
	w.Press("Control+End")
	w.Press("ArrowUp")
	w.Press("Shift+End")
	w.Type("throw new Error(`[no](command:x) luck`);")
	w.Gone(having(inProblems, "odw-wasm", "Ln 3"))
	w.command("ODW: Rehearse Workflow")
	w.sees(inProblems, "luck", "odw-wasm", "Ln 3")
	w.sees(inNotice, "failed", "(command:x) luck") // as text, not as a link
	w.unfold("broken", "failed")
	w.sees(inTree + ` >> text=/^broken\.workflow\.js:3/`)
	w.look("thrown")

	// A resume can take the repair.
	w.Click(".editor-instance .view-lines")
	w.Press("Control+End")
	w.Press("ArrowUp")
	w.Press("Shift+End")
	w.Type("return a;")
	w.Gone(having(inProblems, "luck"))
	w.act("broken", "failed", "Resume")
	w.Click(having(inPicker, "The edited script"))
	w.sees(inNotice, "broken", "completed")
	w.command("View: Toggle Panel Visibility")
}

func (w *window) tools() {
	w.say(`CALL odw_plan {}`)
	w.sees(inAnswer, "The tool said: failed", "prompt")
	w.say(`CALL odw_run {"script": "return 1", "allow": ["shell"]}`)
	w.sees(inAnswer, "The tool said: failed", "allow")
	w.say("CALL odw_run " + marshal(object{"workflow": w.script("tooled", `return agent("READ src/users.js", { schema: { checked: "boolean" } })`)}))
	w.sees(inAnswer, "The tool said: tooled", "completed", `"checked": true`)
	w.look("result")

	w.say("CALL odw_run " + marshal(object{"workflow": w.script("large", `return parallel(Array.from({ length: 40 }, (_, i) => () => agent("one " + i)))`)}))
	w.sees(inWebview+"h1", "large")
	w.decide("Refuse")
	w.sees(inAnswer, "The tool said: failed", "large")

	// A folder that is not open may not be trusted.
	w.Run("run", w.Write(w.UserHome+"/other/a.js", "throw new Error('no')"), "--cwd", w.UserHome+"/other", "--dry-run")
	w.say("CALL odw_resume " + marshal(object{"id": w.runs()[0].Get("id").Str}))
	w.sees(inAnswer, "Open that folder")
}

func (w *window) mcp() {
	w.command("MCP: List Servers")
	w.sees(inPicker, "odw-wasm") // only a server that VS Code has heard of is started
	w.Press("Escape")
	w.command("Fake: Start MCP Servers")
	w.sees(inNotice, "MCP servers started")
	w.say("CALL mcp_odw-wasm_odw_health {}")
	w.sees(inAnswer, "The tool said", w.Project)
	w.say("CALL mcp_odw-wasm_odw_run " + marshal(object{"name": w.script("sampled", `return agent("hello", { tools: [] })`)}))
	w.Click(`.interactive-session >> role=button[name=/^Allow/] >> nth=0`)
	w.choose("Allow in this Session")
	w.Click(having(".interactive-session .monaco-text-button", "Allow Without Review"))
	w.sees(inAnswer, "The tool said", "completed", "has answered")
}

func (w *window) consent() {
	w.useModel("Fake Guarded")
	w.edit(w.script("guarded", `return parallel([1, 2, 3].map((n) => () => agent("secret " + n)))`))
	w.command("ODW: Run Workflow")
	w.sees(inDialog, "odw-wasm runs the agents")
	w.choose("Cancel")
	w.sees(inNotice, "guarded", "failed")
	w.look("refused")
	w.wantAsked(0, "")
	w.act("guarded", "failed", "Resume")
	w.choose("Allow")
	w.sees(inNotice, "guarded", "completed; 3/3")
	w.useModel("Fake Echo")
}

func (w *window) missingBinary() {
	w.Write(w.ConfigFile, `{"odw.path": "~/absent/odw-wasm"}`)
	w.sees(inView+"[role=alert]", "Cannot use "+w.UserHome+"/absent/odw-wasm: not found")
	w.say("@odw /workflows")
	w.sees(inAnswer, "not found. Install odw-wasm")
	w.look("message")
	w.Write(w.ConfigFile, "{}")
	w.Gone(having(inView+"[role=alert]", "Cannot use"))
	w.say("@odw /workflows")
	w.sees(inAnswer, "Saved workflows", "deep-research")
	w.look("workflows")
}

func (w *window) reuse() {
	for _, name := range []string{"today", "tomorrow"} {
		w.say("@odw /run " + w.script(name, `return (await agent("paid once")).length + " from `+name+`"`))
		w.sees(inAnswer, "from "+name)
	}
	w.sees(inAnswer, "earlier runs answered 1 of 1 agents")
	w.wantAsked(1, "paid once")
	w.sees(inTree, "tomorrow", "completed")
	w.unfold("tomorrow")
	w.details()
	w.sees(inTree, "Reuse saved")
	w.look("saving")
}

// holdSecond starts a run whose first agent finishes, and returns the process that holds it.
func (w *window) holdSecond(name string) int {
	w.say("@odw /run " + w.script(name, fmt.Sprintf(`return [await agent("paid for %s"), await agent("HOLD %[1]s")]`, name)))
	eventually(w.t, "the second agent has asked", func() bool { return len(w.asked("HOLD")) > 0 })
	started := bridgesOf(w.Host)
	return started[len(started)-1]
}

func (w *window) wantResumable(name string) {
	w.release()
	w.act(name, "interrupted", "Resume")
	w.sees(inNotice, name, "completed; 2/2 agents (1 reused)")
	w.wantAsked(1, "paid for")
}

func (w *window) binaryDies() {
	bridge, _ := os.FindProcess(w.holdSecond("killed"))
	if err := bridge.Kill(); err != nil {
		w.t.Fatal(err)
	}
	w.sees(inAnswer, "odw-wasm ended unexpectedly")
	w.wantResumable("killed")
}

func (w *window) windowCloses() {
	bridge := w.holdSecond("reloaded")
	w.command("Developer: Reload Window")
	eventually(w.t, "the binary has ended", func() bool { return proc.Identify(bridge) == "" })
	w.sees(inStatusBar, "Fake models: 4")
	w.sees(inNotice, "reloaded was interrupted at 1/2 agents")
	w.look("notice")
	w.wantResumable("reloaded")
}

func (w *window) noChatModel() {
	w.release()
	w.command("Fake: Remove the Models")
	w.sees(inStatusBar, "Fake models: 0")
	runTask := func() {
		w.command("ODW: Run a Task as a Workflow...")
		w.enter("What should the workflow do?", "audit src for missing auth")
	}
	runTask()
	w.sees(inNotice, "no model")
	w.look("none")

	w.Configure(w.model.Config("anthropic"))
	runTask()
	w.decide("Go ahead")
	if notice := w.sees(inNotice, "audit-auth", "completed; 4/4 agents"); strings.Contains(notice, "~") {
		w.t.Errorf("a provider's own counts are called estimates: %s", notice)
	}
	if request := w.wantAsked(4, "READ")[0]; request.Adapter != "anthropic" {
		w.t.Errorf("the agents ran on %s", request.Adapter)
	}
}
