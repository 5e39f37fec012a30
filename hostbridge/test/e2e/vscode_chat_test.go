//go:build e2e

package e2e_test

import (
	"strings"

	mock "odw-wasm/hostbridge/test/providertest"
)

// discuss sends an ordinary message to @odw, and returns what the model is sent for it.
func (w *window) discuss(question string) mock.Request {
	w.t.Helper()
	w.say("@odw " + question)
	eventually(w.t, "the model is asked", func() bool { return len(w.asked(question)) > 0 })
	return w.wantAsked(1, question)[0]
}

func (w *window) resultOfAResume() {
	w.say("@odw /run " + w.script("later", `checkpoint("half " + "way"); await agent("BLOCKED later"); return "the " + 6 * 7 + "nd answer"`))
	w.sees(inAnswer, "later: paused", "half way")
	w.act("later", "paused", "Resume")
	w.sees(inNotice, "later", "completed")
	if sent := string(w.discuss("what did it find?").Body); !strings.Contains(sent, "the 42nd answer") || strings.Contains(sent, "later: paused") {
		w.t.Errorf("the model was not told of the run as it is now: %s", sent)
	}
	w.say("@odw /resume")
	w.sees(inAnswer, "later: completed", "the 42nd answer")
	w.wantAsked(2, "BLOCKED later")
}

func (w *window) attachments() {
	w.Write("notes/long.txt", "first line\nsecond line\nthird line\n")
	attach := func() {
		w.edit("src/admin.js")
		w.command("Chat: Add File to Chat")
		w.sees(".chat-attached-context-attachment", "admin.js")
		w.edit("notes/long.txt")
		w.Click(".editor-instance .view-line:has-text('second')")
		w.Press("Home")
		w.Press("Shift+End")
		w.command("Chat: Add Selection to Chat")
		w.sees(".chat-attached-context-attachment", "long.txt:2")
	}
	want := func(sent string, parts ...string) {
		w.t.Helper()
		for _, part := range parts {
			if !strings.Contains(sent, part) || strings.Count(sent, "second line") > 1 || strings.Contains(sent, "third line") {
				w.t.Errorf("want %q and only the selected line, once, in:\n%s", part, sent)
			}
		}
	}
	attach()
	want(w.said(w.discuss("what is wrong here?")), "src/admin.js", "database.drop()", "notes/long.txt, line 2", "second line")
	w.sees(inAnswer, "echo has answered")
	attach()
	w.say("@odw /workflow check what I attached")
	w.decide("Refuse")
	want(w.said(w.wantAsked(1, "check what I attached")[0]), "src/admin.js", "notes/long.txt, line 2", "second line")
}

func (w *window) editedScript() {
	w.edit(w.script("my flows/two words", `return "the saved " + args`))
	w.Click(".editor-instance .view-lines")
	w.Press("Control+End")
	w.Press("ArrowUp")
	w.Press("Shift+End")
	w.Type(`return "the edited " + args`)
	w.sees(".tab.dirty")
	w.say("@odw /run my flows/two words.workflow.js one and only")
	w.sees(inAnswer, "completed", "the edited one and only")

	w.Click(".interactive-input-part .monaco-editor")
	w.Type("@odw /run my flows/two words.workflow.js #")
	for _, key := range "admin" {
		w.Press(string(key))
	}
	w.Click(having(".suggest-widget .monaco-list-row", "admin.js"))
	w.Press("Enter")
	w.sees(inAnswer, "completed", "the edited src/admin.js")
}

func (w *window) dataAsWritten() {
	const diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old line\n+new line"
	w.say("@odw /run " + w.script("data", "return "+marshal(object{
		"formula": "a**b + c**d", "file": "__init__.py", "patch": diff,
		"summary": "## Verdict\n\nIt is **fine**, though <b>odd</b>.\n\nHere *ptr is a char* and **argv is a char** too.\n\nName | Size\n--- | ---\nsrc | 2",
	})))
	w.sees(inAnswer, "data: completed", "a**b + c**d", "__init__.py", "-old line", "+new line", "<b>odd</b>", "Here *ptr is a char* and **argv is a char** too.")
	w.sees(inAnswer+" strong", "fine")
	w.sees(inAnswer+" td", "src")
	w.look("chat")
}

func (w *window) images() {
	withImage(w.Sandbox)
	looks := w.script("looks", `return agent("look", { images: ["a.png"], tools: [], model: args })`)
	w.say("@odw /run " + looks)
	w.sees(inAnswer, "looks: partial", "takes no images")
	w.say("@odw /run " + looks + " other")
	w.sees(inAnswer, "looks: completed")
	if !carriesImage(w.model) {
		w.t.Error("the model was not sent the image")
	}
}
