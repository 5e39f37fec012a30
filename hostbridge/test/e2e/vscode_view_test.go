//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// busyRun steers a run whose rows change all the time. Each click is held for longer than the tree takes to change.
func (w *window) busyRun() {
	w.say("@odw /run " + w.script("busy", `const held = agent("HOLD in flight");
		for (let i = 0; i < 300; i++) {
			phase("Round " + i);
			await agent("round " + i);
			await new Promise((done) => setTimeout(done, 400));
		}`))
	eventually(w.t, "the agent has asked", func() bool { return len(w.asked("HOLD")) > 0 })
	w.sees(inTree, "busy", "running")
	w.details()
	w.sees(inTree, "Round 1")
	w.act("busy", "running", "Pause")
	w.sees(inTree, "busy", "pausing")
	w.sees(inStatusBar, "busy", "pausing")
	w.look("pausing")
	w.release()

	w.act("busy", "paused", "Resume")
	w.menu(having(inTree, "busy", "running"), "Pause")
	w.act("busy", "paused", "Resume")
	w.act("busy", "running", "Stop")
	w.act("busy", "cancelled", "Resume")
	w.menu(having(inTree, "busy", "running"), "Stop")
	w.act("busy", "cancelled", "Resume")
	w.sees(inTree, "busy", "running")
	w.command("ODW: Stop")
	w.sees(inPicker, "busy", "running")
	w.look("palette")
	w.Click(having(inPicker, "busy"))
	w.sees(inTree, "busy", "cancelled")
	w.wantAsked(1, "HOLD")
}

const idles = `await new Promise((done) => setTimeout(done, 600_000))`

// detach starts a run from a shell, and returns its id.
func (w *window) detach(name, body string) string {
	w.Run("run", w.script(name, body), "--detach")
	return w.runs()[0].Get("id").Str
}

// otherRuns steers one run while others join the list, change and end above it, both before and during each click.
func (w *window) otherRuns() {
	w.useModel("Fake Echo")
	w.detach("steered", idles)
	for _, click := range [][3]string{{"running", "Pause", "paused"}, {"paused", "Resume", "running"}, {"running", "Stop", "cancelled"}} {
		early, late := "before "+click[1], "during "+click[1]
		w.PointInRow(having(inTree, "steered", click[0]), rowButton(click[1]))
		id := w.detach(early, `await ask("Go on?"); phase("Next"); await ask("And now?")`)
		w.sees(inTree, "Go on?")
		w.ClickDuring(func() {
			w.Run("answer", id, "yes")
			w.sees(inTree, "And now?")
			w.Run("answer", id, "yes")
			w.Run("run", w.script(late, "return 1"))
			w.sees(inTree, early, "completed")
			w.sees(inTree, late, "completed")
		})
		w.sees(inTree, "steered", click[2])
	}
	w.sees(inView+"button", "More above")
	w.look("held")
	w.PointAway()
	w.Gone(having(inView+"button:visible", "More above"))

	// Nor is a click lost when its own run changes, and gains a button.
	id := w.detach("changing", `await ask("Ready?"); `+idles)
	w.PointInRow(having(inTree, "changing", "waiting"), rowButton("Stop"))
	w.ClickDuring(func() {
		w.Run("answer", id, "yes")
		w.sees(inTree, "changing", "running")
	})
	w.sees(inTree, "changing", "cancelled")
}

// hastyClicks come just after a change, and so were aimed at whatever was in that place before.
func (w *window) hastyClicks() {
	stopOnSight := func(name string) {
		w.ClickOnSight(inView+"body", fmt.Sprintf("[aria-label^=%q] %s", name, rowButton("Stop")), name)
		w.detach(name, idles)
	}
	stopOnSight("at once")
	w.sees(inTree, "at once", "cancelled")
	w.detach("aimed at", idles)
	w.sees(inTree, "aimed at", "running")
	stopOnSight("newcomer")
	w.sees(".quick-input-title", "Stop: which run?")
	w.Click(having(inPicker, "aimed at"))
	w.sees(inTree, "aimed at", "cancelled")

	// A question brings up its run in the dashboard, in place of one with the same buttons.
	w.Click(having(inTree, "newcomer"))
	w.sees(inWebview+"h1", "newcomer")
	w.ClickOnSight(inWebview+"body", "button.danger", "Carry on?")
	w.say("@odw /run " + w.script("intruder", `return ask("Carry on?", { options: ["gladly", "no"] })`))
	w.decide("gladly")
	w.sees(inAnswer, "intruder: completed")

	// The second click of a double click finds Resume where Pause was.
	w.PointInRow(having(inTree, "newcomer", "running"), rowButton("Pause"))
	w.ClickDuring(func() {})
	w.sees(inTree, "newcomer", "paused")
	w.ClickAgain()
	w.act("newcomer", "paused", "Stop")
	w.sees(inTree, "newcomer", "cancelled")
	if w.Count(".quick-input-title") > 0 {
		w.t.Error("the second click was taken for a resume")
	}
}

func (w *window) keyboard() {
	focused := func(texts ...string) { w.t.Helper(); w.sees(inTree+":focus", texts...) }
	w.Run("run", w.script("unrelated", "return 1"))
	w.detach("by keys", idles)
	w.sees(inTree, "unrelated")
	w.Fill(inView+"input", "no such run")
	defer w.Fill(inView+"input", "")
	w.sees(inView+"body", "No run matches")
	w.look("none")
	w.Fill(inView+"input", "KEYS by")
	w.sees(inTree, "by keys", "running")
	if w.Count(having(inTree, "unrelated")) > 0 {
		w.t.Error("the search leaves in a run that does not match")
	}
	w.Press("ArrowDown")
	focused("by keys")
	w.Press("End")
	focused("Details")
	w.Press("ArrowRight")
	w.sees(inTree, "So far")
	w.Press("ArrowUp")
	w.Press("ArrowLeft")
	focused("by keys")
	w.Press("ArrowLeft")
	w.Gone(having(inTree, "Details"))
	w.Press("Tab")
	w.look("focus")
	w.Press("Enter")
	focused("by keys", "paused")
	w.Press("Shift+F10")
	w.sees(".monaco-menu", "Resume", "Stop")
	w.ClickInRow(".monaco-menu", menuItem("Stop"))
	w.sees(inTree, "by keys", "cancelled")
}

// staleView wants the view never to pass off old rows as current.
func (w *window) staleView() {
	w.command("View: Show Explorer")
	w.sees(".sidebar", "src")
	id := w.detach("unwatched", idles)
	w.Click(workflowsIcon)
	w.sees(inTree, "unwatched", "running")

	started := bridgesOf(w.Host)
	bridge := started[len(started)-1]
	w.signal("STOP", bridge)
	defer w.signal("CONT", bridge)
	w.sees(inView+"[role=alert]", "not answering", "may be out of date")
	w.look("hung")
	w.signal("CONT", bridge)
	w.Gone(having(inView+"[role=alert]", "not answering"))
	w.Run("stop", id)
}

func (w *window) signal(name string, process int) {
	w.t.Helper()
	if err := exec.Command("sh", "-c", fmt.Sprintf("kill -%s %d", name, process)).Run(); err != nil {
		w.t.Fatal(err)
	}
}

// oddFolders opens a workspace with one folder that is a link, and one that is gone. All of it lies in the trusted project.
func (w *window) oddFolders() {
	w.Write("real/.odw/workflows/linked.js", `export const meta = { name: "linked", description: "Throws" }; throw new Error("out of luck")`)
	if err := os.Symlink("real", filepath.Join(w.Project, "link")); err != nil {
		w.t.Fatal(err)
	}
	workspace := w.Write("odd.code-workspace", `{"folders": [{"path": "link"}, {"path": "gone"}]}`)
	w.Open(strings.Replace(w.address, "folder="+w.Project, "workspace="+workspace, 1))
	w.sees(inStatusBar, "Fake models: 4")
	w.Click(workflowsIcon)
	w.sees(inView+"body", "no runs yet")
	w.edit("link/.odw/workflows/linked.js")
	w.Click(having(inView+"button", "Run a Saved Workflow"))
	w.sees(inPicker, "gone")
	w.Press("Enter")
	w.sees(".quick-input-title", "The workflow to run")
	w.Fill(pickerInput, "linked")
	w.Click(having(inPicker, "linked", "Throws"))
	w.enter("args", "")
	w.sees(inTree, "linked", "failed")
	w.command("View: Focus Problems")
	w.sees(inProblems, "out of luck")
	w.Click(".editor-instance .view-lines")
	w.Type(" ")
	w.Gone(having(inProblems, "out of luck"))
	w.command("File: Revert File")
}
