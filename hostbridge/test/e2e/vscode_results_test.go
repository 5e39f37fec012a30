//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
)

func (w *window) findings() {
	w.Write("lib/pay.js", "const a = 1;\nconst b = 2;\nexport const charge = (card) => gateway.send(card);\n")
	found := w.script("found", `const at = (line, severity, title) => ({ file: "lib/pay.js", line, severity, title, fix: "Check the caller first." });
		return { findings: args ? [] : [null, at(3, "high", "charge() has no __auth__"), at(1, "low", "Unused")], rejected: [at(2, "high", "Imagined")] }`)
	w.say("@odw /run " + found)
	w.sees(inAnswer, "found: 3 findings")
	w.press("Show in Problems")
	w.Click(having(inProblems, "charge() has no __auth__ (high)", "Ln 3"))
	w.sees(".tab.active", "pay.js")
	w.sees(inStatusBar, "Ln 3,")
	w.sees(inNotice, "for lack of a project file: 1")
	if w.Count(having(inProblems, "Imagined")) > 0 {
		w.t.Error("a rejected finding is a problem")
	}
	w.look("problems")

	w.command("View: Close All Editors")
	w.command("View: Toggle Panel Visibility")
	w.unfold("found", "completed")
	w.Click(having(inTree, "Result"))
	w.sees(inWebview+"body", "charge() has no __auth__")
	w.look("table")
	w.Click(inWebview + `text="lib/pay.js:3"`)
	w.sees(".tab.active", "pay.js")
	w.sees(inStatusBar, "Ln 3,")

	w.command("View: Focus Problems")
	w.sees(inProblems, "Unused")
	w.say("@odw /run " + found + " mended")
	w.Gone(having(inProblems, "Unused"))
	w.command("View: Toggle Panel Visibility")
}

func (w *window) changes() {
	holds := func(file, want string) {
		w.t.Helper()
		if got, _ := os.ReadFile(filepath.Join(w.Project, file)); string(got) != want {
			w.t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	w.Write("lib/limit.js", "export const limit = 10;\n\n\n\n// end\n")
	w.say("@odw /run " + w.script("edits", `await tools.edit_file("lib/limit.js", "10", "20"); await tools.write_file("added.txt", "new\n");
		await tools.write_file("picture.bin", "\0"); return "done"`))
	w.allowForTheRun()
	w.sees(inAnswer, "edits: completed", "It changed 3 files")
	w.command("View: Close All Editors")
	w.press("Show Changes")
	w.sees(".multiDiffEditor", "added.txt", "limit = 20", "picture.bin cannot be compared")
	w.look("all")

	w.unfold("edits", "completed")
	w.unfold("It changed 3 files")
	w.Click(having(inTree, "limit.js", "modified"))
	w.sees(".tab.active", "limit.js (edits)")
	w.sees(".editor-instance .monaco-diff-editor", "limit = 10", "limit = 20")
	w.look("one")

	w.Write("lib/limit.js", "export const limit = 20;\n\n\n\n// the user's own\n")
	w.ClickInRow(having(inTree, "limit.js", "modified"), rowButton("Undo Changes"))
	w.sees(inDialog, "Undo what edits changed in 1 file?", "lib/limit.js")
	w.look("undo")
	w.choose("Undo")
	w.sees(inNotice, "Undid the changes to 1 file")
	w.sees(inTree, "It changed 2 files")
	holds("lib/limit.js", "export const limit = 10;\n\n\n\n// the user's own\n")
	holds("added.txt", "new\n")

	w.menu(having(inTree, "edits", "completed"), "Apply or Redo Changes")
	w.sees(inNotice, "Applied the changes to 1 file")
	holds("lib/limit.js", "export const limit = 20;\n\n\n\n// the user's own\n")

	// So can the chat's model.
	id := w.runs()[0].Get("id").Str
	w.say("CALL odw_diff " + marshal(object{"id": id}))
	w.sees(inAnswer, "The tool said", "limit = 20")
	w.say("CALL odw_undo " + marshal(object{"id": id, "paths": []string{"lib/limit.js"}}))
	w.sees(inTree, "It changed 2 files")
	holds("lib/limit.js", "export const limit = 10;\n\n\n\n// the user's own\n")
}

func (w *window) isolatedWork() {
	w.Configure(w.model.Config("anthropic"))
	defer os.Remove(w.Home.Config())
	w.Write("repo/a.txt", "a\n")
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a")
	commit.Dir, commit.Env = filepath.Join(w.Project, "repo"), w.Env
	if output, err := commit.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
	w.Run("run", "--cwd", "repo", "--allow", "write", w.script("apart", `return parallel(["left", "right"].map((label) => () =>
		agent("CALL write_file " + JSON.stringify({ path: label + ".txt", content: "by " + label }), { label, isolation: "worktree" })))`))
	w.unfold("apart", "completed", "repo")
	w.unfold("2 isolated agents changed 2 files")
	w.unfold("right")
	w.Click(having(inTree, "right.txt"))
	w.sees(".editor-instance .monaco-diff-editor", "by right")
	w.look("waiting")
	w.ClickInRow(having(inTree, "right")+`[aria-expanded]`, rowButton("Apply or Redo Changes"))
	w.sees(inNotice, "Applied the changes to 1 file")
	if !w.exists("repo/right.txt") || w.exists("repo/left.txt") {
		w.t.Error("want only the one agent's work in the project")
	}

	// The dashboard opens a change in the diff editor too.
	w.sees(inTree, "1 isolated agent changed 1 file")
	w.Click(having(inTree, "apart", "completed"))
	w.Click(inWebview + `role=tab[name=/^Changes/]`)
	w.sees(inWebview+"body", "left.txt", "right.txt")
	w.look("tab")
	w.decide("Compare")
	w.sees(".tab.active", "left.txt (apart)")
}

func (w *window) olderRuns() {
	w.Run("prune", "--all")
	w.sees(inView+"body", "no runs yet")
	w.Write("api/a.txt", "")
	w.Run("run", w.script("forgotten", `return ask("Still there?")`), "--cwd", "api")
	w.sees(inTree, "forgotten", "paused", "api")
	filler := w.script("filler", "return 1")
	for range 50 {
		w.Run("run", filler)
	}
	w.Run("run", w.script("newest", "return 1"))
	w.sees(inTree, "newest")
	w.act("forgotten", "paused", "Answer")
	w.Fill(inWebview+`role=textbox[name="Your answer"]`, "yes")
	w.decide("Answer")
	w.Gone(having(inTree, "forgotten"))
	w.Click(having(inView+"button", "Show older runs"))
	w.act("forgotten", "paused", "Resume")
	w.sees(inNotice, "forgotten", "completed")
}

func (w *window) supersededAgents() {
	version := func(label, end string) string {
		return w.script("revised", `phase("Only"); await agent("ask of `+label+`", { label: "`+label+`" }); `+end)
	}
	w.say("@odw /run " + version("first draft", `throw new Error("not yet")`))
	w.sees(inAnswer, "revised: failed")
	version("second draft", "return 1")
	w.press("Resume")
	w.Click(having(inPicker, "The edited script"))
	w.sees(inAnswer, "revised: completed")
	w.unfold("revised", "completed")
	w.details()
	w.unfold("Only: 1/1 agents")
	if w.sees(inTree, "second draft"); w.Count(having(inTree, "first draft")) > 0 {
		w.t.Error("the tree lists an agent that its count leaves out")
	}
}
