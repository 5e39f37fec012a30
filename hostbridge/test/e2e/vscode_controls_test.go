//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"strings"
)

func (w *window) doubleClicks() {
	w.useModel("Fake Echo")
	before := len(w.runs())
	w.edit(w.script("twice", `return agent("HOLD twice")`))
	w.DoubleClick(`.editor-actions .action-label[aria-label^="Run Workflow"]`)
	w.sees(inTree, "twice", "running")
	w.release()
	w.sees(inNotice, "twice", "completed")
	if w.wantAsked(1, "HOLD twice"); len(w.runs()) != before+1 {
		w.t.Errorf("a double click started %d runs", len(w.runs())-before)
	}
}

func (w *window) approvals() {
	writes := w.script("writes", `return parallel(args.split(" ").map((path) => () =>
		agent("CALL write_file " + JSON.stringify({ path, content: "x".repeat(9) }))))`)
	w.edit("src/users.js")
	w.say("@odw /run " + w.script("typing", `await agent("HOLD until the user types"); return tools.write_file("unseen.txt", "x")`))
	w.sees(inAnswer, "Started")
	w.Click(".editor-instance .view-lines")
	w.release()
	w.sees(inWebview + `role=button[name="Allow once" s][disabled=false]`)
	w.Press("Tab")
	w.Press("Enter")
	w.sees(".tab.dirty", "users.js")
	w.look("beside")
	w.command("File: Revert File")
	w.decide("Refuse all")
	w.sees(inAnswer, "typing: failed")
	w.command("View: Close All Editors")

	w.say("@odw /run " + writes + " refused.txt")
	w.sees(inWebview+"body", "the write permission", "refused.txt", "xxxxxxxxx", "refuses every other write request")
	w.sees(inStatusBar, "writes is waiting")
	w.sees(inTree, "needs the write permission")
	w.look("question")
	w.decide("Refuse all")
	w.sees(inAnswer, "writes: partial")
	w.unfold("writes", "partial")
	w.details()
	w.unfold("Agents: 1/1")
	w.sees(having(inTree, "refused: write") + ":has([data-icon=partial])")
	w.look("partial")

	// The second click must not answer the second question.
	w.say("@odw /run " + writes + " one.txt two.txt")
	w.sees(inWebview+"body", "the write permission", "waiting")
	w.DoubleClick(inWebview + `role=button[name="Allow once" s]`)
	eventually(w.t, "one file is written", func() bool { return w.exists("one.txt") || w.exists("two.txt") })
	w.sees(inWebview + `role=button[name="Allow once" s][disabled=false]`)
	w.act("writes", "waiting", "Stop")
	w.sees(inAnswer, "writes: cancelled")
	w.Gone(inWebview + `role=button[name="Allow once" s]`)
	if w.Count(inDialog) > 0 || w.exists("unseen.txt") || w.exists("refused.txt") || w.exists("one.txt") == w.exists("two.txt") {
		w.t.Error("a dialog is open, or the answers did not decide which file is written")
	}

	// A question that is put off is found again.
	w.say("@odw /run " + w.script("lengthy", `return tools.run_bash(": " + "word ".repeat(300) + "; echo the end")`))
	w.sees(inWebview+"body", "the shell permission", "echo the end")
	w.look("long")
	w.command("View: Close All Editors")
	w.Click(having(inStatusBar, "lengthy is waiting"))
	w.decide("Allow once")
	w.sees(inAnswer, "lengthy: completed", "the end")
	w.look("fields")

	// A question that has no run ends with what asked it, and closing it refuses.
	w.command("View: Close All Editors")
	raise := "CALL odw_run " + marshal(object{"script": "return 1", "maxAgents": 5000})
	w.say(raise)
	w.sees(inWebview + `role=button[name="Go ahead" s][disabled=false]`)
	w.sees(inWebview+"body", "Allow the workflow to", "5000 agents")
	w.look("alone")
	w.Click(".interactive-input-part .codicon-stop-circle")
	w.Gone(having(".tab", "Workflow Question"))
	w.say(raise)
	w.Click(having(".tab", "Workflow Question") + " >> .codicon-close")
	w.sees(inAnswer, "The tool said: failed", "did not agree")
	w.say(raise)
	w.sees(".tab.active", "Workflow Question")
	w.Click(having(inTree, "lengthy", "completed"))
	w.sees(inWebview+"h1", "lengthy")
	w.Click(having(inStatusBar, "question is waiting"))
	w.decide("Go ahead")
	w.Gone(having(inStatusBar, "question is waiting"))
	w.sees(inAnswer, "The tool said", "completed")
}

func (w *window) unapprovedPlan() {
	w.say("@odw workflow: look through src once more")
	w.sees(inWebview+"body", "Run audit-auth")
	w.decide("Refuse")
	w.sees(inAnswer, "audit-auth: cancelled")
	w.act("audit-auth", "cancelled", "Resume")
	w.sees(inWebview+"body", "Run audit-auth", "waiting")
	w.act("audit-auth", "waiting", "Stop")
	w.sees(inTree, "audit-auth", "cancelled")
	w.wantAsked(0, "HOLD")
}

func (w *window) questions() {
	w.say("@odw /run " + w.script("asks", twoQuestions))
	w.sees(inAnswer, "Asked: Which colour?")
	w.sees(inStatusBar, "asks is waiting")
	w.sees(inTree, "Which colour?")
	w.sees(inWebview + `role=button[name="blue"]`)
	w.look("options")
	w.decide("blue")
	w.sees(inWebview+"body", "Its name?")
	w.command("View: Close All Editors")
	w.act("asks", "waiting", "Answer")
	w.Fill(inWebview+`role=textbox[name="Your answer"]`, "sky")
	w.decide("Answer")
	w.sees(inAnswer, "asks: completed", "blue sky")
}

func (w *window) ownModel() {
	w.useModel("Fake Echo")
	w.Configure(w.model.Config("anthropic"))
	defer os.Remove(w.Home.Config())
	steps := func(name string) string {
		return w.script(name, fmt.Sprintf(`return [await agent("%s 1"), await agent("%[1]s 2"), await agent("%[1]s 3")]`, name))
	}
	wantModels := func(words string, want ...string) {
		w.t.Helper()
		for i, request := range w.wantAsked(len(want), words) {
			if request.Model != want[i] {
				w.t.Errorf("%q went to %s, want %s", w.said(request), request.Model, want[i])
			}
		}
	}

	w.Run("run", steps("ofshell"), "--max-agents", "1", "--model", "mock/m", "--yes")
	w.act("ofshell", "paused", "Resume")
	w.enter("its agent limit of 1", "2")
	w.sees(inNotice, "ofshell", "paused; 2/")
	w.sees(inWebview+"body", "ofshell", "mock/m")
	resume := "@odw /resume " + w.runs()[0].Get("id").Str
	w.say(resume)
	w.sees(inPicker, "mock/m")
	w.Click(".interactive-input-part .codicon-stop-circle")
	w.Gone(having(inPicker, "mock/m"))
	w.say(resume)
	w.sees(inPicker, "mock/m", "the run's own model")
	w.look("offer")
	w.Click(having(inPicker, "Fake Echo", "picked in the chat"))
	w.enter("its agent limit of 2", "3")
	w.sees(inAnswer, "on Fake Echo", "ofshell: completed")
	wantModels("ofshell", "m", "m", "echo")

	// Nor does a run of the editor's move to the model that was used last.
	w.useModel("Fake Other")
	w.edit(w.script("ofeditor", `return agent("BLOCKED ofeditor")`))
	w.command("ODW: Run Workflow")
	w.sees(inNotice, "ofeditor", "paused")
	w.useModel("Fake Echo")
	w.act("ofeditor", "paused", "Resume")
	w.sees(inNotice, "ofeditor", "completed")
	wantModels("ofeditor", "other", "other")

	// The dashboard can name a provider's model. Once that is gone, the editor's is taken only after a yes.
	w.say("@odw /run " + w.script("moved", `return [await agent("BLOCKED moved 1"), await agent("BLOCKED moved 2")]`))
	w.sees(inAnswer, "moved: paused")
	w.press("Show Run")
	w.sees(inWebview+"h1", "moved")
	w.decide("Resume on another model…")
	w.Fill(inWebview+`role=combobox[name="Model"]`, "mock/m")
	w.decide("Resume on it")
	w.sees(inNotice, "moved", "paused; 1/2")
	if err := os.Remove(w.Home.Config()); err != nil {
		w.t.Fatal(err)
	}
	w.sees(having(inTree, "moved", "paused") + `[title*="mock/m"]`) // and no longer its first pause
	w.command("View: Close All Editors")
	w.act("moved", "paused", "Resume")
	w.sees(inWebview+"body", "Go on with Fake Echo", "mock/m")
	w.decide("Go ahead")
	w.sees(inNotice, "moved", "completed")
	wantModels("moved", "echo", "m", "m", "echo")
}

// rateLimit has the model refuse some requests while it answers others, so that it never looks like an outage.
func (w *window) rateLimit() {
	errors := []string{
		`{"message": "Your request was rate-limited. Please wait 0.1 seconds before trying again."}`,
		`{"name": "ChatRateLimited", "message": "Please wait 0.1 seconds."}`,
	}
	w.say("@odw /run " + w.script("limited", fmt.Sprintf(`return parallel([%s].map((error) => () => agent("LIMITED " + JSON.stringify(error))))`, strings.Join(errors, ", "))))
	w.sees(inAnswer, "limited: completed", "2/2 agents")
	w.wantAsked(2*(limitedTries+1), "LIMITED")
	if log := w.Run("logs", w.runs()[0].Get("id").Str, "--json").Stdout; strings.Count(log, `"rate_limited"`) != 2*limitedTries {
		w.t.Errorf("not every refusal was taken for a rate limit:\n%s", log)
	}

	w.say("@odw /run " + w.script("held", `return agent('LIMITED {"message": "Rate limit exceeded. Try again in 10 minutes."}')`))
	w.sees(inStatusBar, "held", "waiting for the rate limit")
	w.sees(inTree, "waiting for the rate limit")
	w.look("waiting")
	w.act("held", "running", "Stop")
	w.sees(inAnswer, "held: cancelled")
}

// suspendedRun does to a shell's run what Ctrl+Z would.
func (w *window) suspendedRun() {
	run := w.Command("run", w.script("frozen", idles))
	if err := run.Start(); err != nil {
		w.t.Fatal(err)
	}
	defer func() { _, _ = run.Process.Kill(), run.Wait() }()
	w.sees(having(inTree, "frozen", "running") + ":has([data-icon=running])")
	w.signal("STOP", run.Process.Pid)
	w.sees(having(inTree, "frozen", "not responding") + ":not(:has([data-icon=running]))")
	w.sees(inTree, "waiting for its process")
}

func (w *window) skipAndRetry() {
	w.say("@odw /run " + w.script("stuck", `phase("Both");
		return parallel([() => agent("HOLD stuck", { label: "slow one" }), () => agent("quick of stuck", { label: "quick one" })])`))
	w.sees(inTree, "stuck", "running")
	w.details()
	w.unfold("Both: 1/2 agents")
	w.menu(having(inTree, "slow one"), "Skip Agent")
	w.sees(inAnswer, "stuck: partial", "skipped")
	w.release()
	w.command("ODW: Retry Agent")
	w.Click(having(inPicker, "stuck", "partial"))
	w.Click(having(inPicker, "slow one"))
	w.sees(inNotice, "stuck", "completed; 2/2 agents")
	w.wantAsked(1, "quick of stuck")
}
