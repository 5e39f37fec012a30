//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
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
	above := having(inView+"button:visible", "More above")
	for _, click := range [][3]string{{"running", "Pause", "paused"}, {"paused", "Resume", "running"}, {"running", "Stop", "cancelled"}} {
		early, late := "before "+click[1], "during "+click[1]
		w.PointInRow(having(inTree, "steered", click[0]), rowButton(click[1]))
		w.Gone(above) // since the pointer has been away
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
		w.sees(above)
	}
	w.look("held")
	w.Click(above)
	w.Gone(above)

	// Nor is a click lost when its own run changes, and gains a button.
	w.say("@odw /run " + w.script("changing", `await agent("HOLD changing"); await ask("Ready?")`))
	w.PointInRow(having(inTree, "changing", "running"), rowButton("Stop"))
	w.ClickDuring(func() {
		w.release()
		w.sees(inTree, "changing", "waiting")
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
	w.sees(inPicker, "Stop: newcomer")
	w.look("doubt")
	w.Click(having(inPicker, "Stop: aimed at"))
	w.sees(inTree, "aimed at", "cancelled")

	// A question brings up its run in the dashboard, in place of one with the same buttons.
	w.Click(having(inTree, "newcomer"))
	w.sees(inWebview+"h1", "newcomer")
	w.ClickOnSight(inWebview+"body", "button.danger", "Carry on?")
	w.say("@odw /run " + w.script("intruder", `return ask("Carry on?", { options: ["gladly", "no"] })`))
	w.sees(inWebview + `body[data-clicked="Carry on?"]`)
	w.decide("gladly")
	w.sees(inAnswer, "intruder: completed")

	// The second click of a double click finds Resume where Pause was.
	w.PointInRow(having(inTree, "newcomer", "running"), rowButton("Pause"))
	w.ClickDuring(func() {})
	w.sees(inTree, "newcomer", "paused")
	w.ClickAgain()
	w.act("newcomer", "paused", "Stop")
	w.sees(inTree, "newcomer", "cancelled")
	log := w.Run("logs", w.runs()[1].Get("id").Str, "--json").Stdout
	if w.Count(".quick-input-title") > 0 || !strings.Contains(log, "paused") || strings.Contains(log, "resumed") {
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
	w.useModel("Fake Echo")
	w.command("View: Show Explorer")
	w.sees(".sidebar", "src")
	id := w.detach("unwatched", idles)
	w.Run("pause", id)
	time.Sleep(5 * time.Second) // by when the hidden view has stopped asking
	w.Click(workflowsIcon)
	// A run that came folded stays so, since the runs below it would move.
	w.act("unwatched", "paused", "Resume")
	w.sees(having(inTree, "unwatched", "running") + `[aria-expanded="false"]`)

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

// linkedFolder opens a folder of the trusted project through a link, which is then removed.
func (w *window) linkedFolder() {
	w.Write("real/.odw/workflows/linked.js", `export const meta = { name: "linked", description: "Throws" }; throw new Error("out of luck")`)
	link := filepath.Join(w.Project, "link")
	if err := os.Symlink("real", link); err != nil {
		w.t.Fatal(err)
	}
	w.Open(w.address + "/link")
	w.sees(inStatusBar, "Fake models: 4")
	w.Click(workflowsIcon)
	w.sees(inView+"body", "no runs yet")
	w.command("ODW: Choose the Model for Workflows...")
	w.sees(inPicker, "Fake Echo")
	w.look("models")
	w.Click(having(inPicker, "Fake Echo"))
	w.edit("link/.odw/workflows/linked.js")
	w.Click(having(inView+"button", "Run a Saved Workflow"))
	w.sees(".quick-input-title", "The workflow to run")
	w.look("saved")
	w.Fill(pickerInput, "linked")
	w.Click(having(inPicker, "linked", "Throws"))
	w.sees(".quick-input-message", "args")
	w.look("args")
	w.enter("args", "")
	w.sees(inTree, "linked", "failed")
	w.command("View: Focus Problems")
	w.sees(inProblems, "out of luck")
	w.Click(".editor-instance .view-lines")
	w.Type(" ")
	w.Gone(having(inProblems, "out of luck"))
	w.command("File: Revert File")

	// A folder that is gone is no error, which would hide the runs of a workspace's other folders.
	if err := os.Remove(link); err != nil {
		w.t.Fatal(err)
	}
	w.sees(inView+"body", "no runs yet")
}
