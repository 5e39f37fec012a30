//go:build e2e

package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/test/e2e"
	mock "odw-wasm/hostbridge/test/providertest"
)

// installExtension installs odw-wasm's extension as a user would.
func installExtension(t *testing.T, h *e2e.Host) {
	if result := h.Run("integrate", "vscode"); result.Code != 0 {
		t.Fatal(result.Stdout, result.Stderr)
	}
}

// window is the one VS Code window of the suite, as one subtest has it.
type window struct {
	*e2e.Host
	e2e.Page
	t     *testing.T
	model *mock.Server
	// address opens a window on the project.
	address string
	// before is how many requests the earlier subtests made.
	before int
	// release ends the requests that say HOLD.
	release func()
}

const plannedAudit = `export const meta = { name: "audit-auth", description: "Audit", phases: [{ title: "Read" }, { title: "Sum up" }] };
const files = await tools.glob("src/*.js");
const schema = { file: "string", checked: "boolean" };
const found = await parallel(files.map((file) => () => agent("READ " + file, { label: file, phase: "Read", schema, tools: ["read_file"] })));
const verdict = await agent("HOLD ultracode: sum up the audit", { label: "sum up", phase: "Sum up" });
return { open: found.filter((one) => one && !one.checked).map((one) => one.file), verdict };`

// said is the last thing that a user said in a request.
func (*window) said(request mock.Request) (text string) {
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			if message.Role == provider.RoleUser && part.Kind == provider.PartText {
				text = part.Text
			}
		}
	}
	return text
}

// limitedTries is more than an agent would make after a fault.
const limitedTries = 5

// answer is the model. It does what the first word of a prompt says.
func (w *window) answer(request mock.Request, released <-chan struct{}) mock.Response {
	prompt, results := w.said(request), request.Results()
	order, rest, _ := strings.Cut(prompt, " ")
	switch {
	case strings.Contains(prompt, "Write the workflow for this task"):
		return mock.Response{Text: "```js\n" + plannedAudit + "\n```"}
	case order == "READ" && results == nil:
		return mock.Response{ToolCalls: []mock.ToolCall{{Name: "read_file", Arguments: marshal(object{"path": rest})}}}
	case order == "READ":
		return mock.Response{Text: marshal(object{"file": rest, "checked": strings.Contains(results[0].Text, "requireUser")})}
	case order == "CALL" && results == nil:
		name, arguments, _ := strings.Cut(rest, " ")
		return mock.Response{ToolCalls: []mock.ToolCall{{Name: name, Arguments: arguments}}}
	case order == "CALL":
		return mock.Response{Text: "The tool said: " + results[0].Text}
	case order == "HOLD":
		select {
		case <-released:
		case <-request.Context.Done():
		}
	case order == "BLOCKED" && len(w.asked(prompt)) == 1:
		return mock.Response{Status: 402}
	case order == "LIMITED" && len(w.asked(prompt)) <= limitedTries:
		return mock.Response{Status: 429, Body: `{"error": ` + rest + `}`}
	case order == "BREAKS" && len(w.asked(prompt)) == 1:
		return mock.Response{Text: "half an answer", Body: "the connection broke"}
	}
	return mock.Response{Text: request.Model + " has answered"}
}

// openWindow returns a function that runs a subtest in the window. The project is not trusted yet.
func openWindow(t *testing.T) (subtest func(name string, test func(*window)) bool) {
	type turn struct {
		*window
		released chan struct{}
	}
	var current atomic.Pointer[turn]
	model := mock.New(t, func(request mock.Request) mock.Response {
		now := current.Load()
		return now.answer(request, now.released)
	})
	h := e2e.VSCode(t, model.BaseURL("openai-chat"), mock.Key)
	h.Env = append(h.Env, "ODW_DEBUG=1")
	h.Write("src/users.js", "export const list = (request) => requireUser(request) && users;\n")
	h.Write("src/admin.js", "export const wipe = () => database.drop();\n")
	// Every run would fail if a workspace could name the binary or choose the model.
	h.Write(".vscode/settings.json", marshal(object{"odw.path": h.Project + "/planted", "odw.useChatModel": false}))
	installExtension(t, h)
	page := e2e.Browser(t)
	address := h.ServeVSCode()
	page.Open(address)

	return func(name string, test func(*window)) bool {
		return t.Run(name, func(t *testing.T) {
			released := make(chan struct{})
			w := &window{h, page.For(t), t, model, address, len(model.Requests()), sync.OnceFunc(func() { close(released) })}
			defer w.release()
			current.Store(&turn{w, released})
			defer w.stopRuns()
			test(w)
			w.Click(".sidebar .codicon-collapse-all")
			w.command("Notifications: Clear All Notifications")
			w.command("View: Close All Editors")
		})
	}
}

// asked returns this subtest's requests whose prompts hold some words.
func (w *window) asked(words string) []mock.Request {
	return slices.DeleteFunc(w.model.Requests()[w.before:], func(request mock.Request) bool { return !strings.Contains(w.said(request), words) })
}

func (w *window) wantAsked(count int, words string) []mock.Request {
	w.t.Helper()
	requests := w.asked(words)
	if len(requests) != count {
		w.t.Fatalf("%d requests say %q, want %d", len(requests), words, count)
	}
	return requests
}

// runs are the stored runs, newest first.
func (w *window) runs() []gjson.Result { return gjson.Parse(w.Run("list", "--json").Stdout).Array() }

// stopRuns keeps a subtest that has failed from holding up the next.
func (w *window) stopRuns() {
	if !w.t.Failed() {
		return
	}
	w.Screenshot("stopping")
	for _, run := range w.runs() {
		if runs.Status(run.Get("status").Str).Active() {
			w.Run("stop", run.Get("id").Str)
		}
	}
}

// bridgesOf returns the processes that a host's adapter has started, oldest first.
func bridgesOf(h *e2e.Host) (ids []int) {
	log, _ := os.ReadFile(h.Home.Path("debug.log"))
	for _, match := range regexp.MustCompile(`started .* bridge as process (\d+)`).FindAllSubmatch(log, -1) {
		id, _ := strconv.Atoi(string(match[1]))
		ids = append(ids, id)
	}
	return ids
}

// script writes a workflow, and returns its path in the project.
func (w *window) script(name, body string) string {
	w.Write(name+".workflow.js", fmt.Sprintf("export const meta = { name: %q, description: \"A test\" };\n%s\n", name, body))
	return name + ".workflow.js"
}

// having narrows a selector to the elements that show all of some texts.
func having(selector string, texts ...string) string {
	for _, text := range texts {
		selector += fmt.Sprintf(":has-text(%q)", text)
	}
	return selector
}

// The parts of the window.
const (
	inAnswer      = ".interactive-response.chat-most-recent-response"
	inDialog      = ".monaco-dialog-box"
	inNotice      = ".notification-toast"
	inPicker      = ".quick-input-list .monaco-list-row"
	inProblems    = ".markers-panel .monaco-list-row"
	inStatusBar   = ".statusbar-item"
	inView        = `iframe.webview[src*="purpose=webviewView"]` + inFrame
	inTree        = inView + "[role=treeitem]"
	panel         = `iframe.webview:not([src*="purpose=webviewView"])`
	inWebview     = panel + inFrame
	inFrame       = " >> internal:control=enter-frame >> #active-frame >> internal:control=enter-frame >> "
	workflowsIcon = `.activitybar [aria-label^="Workflows"]`
	pickerInput   = ".quick-input-box input"
)

func (w *window) sees(selector string, texts ...string) string {
	w.t.Helper()
	return w.Text(having(selector, texts...))
}

func (w *window) pick(typed, row string) {
	w.t.Helper()
	found := fmt.Sprintf("%s .label-name:text-is(%q), %[1]s .label-name > :text-is(%[2]q), %[1]s[aria-label^=%[2]q] >> nth=0", inPicker, row)
	w.Press("F1")
	w.Fill(pickerInput, typed)
	w.Click(found)
}

func (w *window) command(title string) { w.t.Helper(); w.pick(">"+title, title) }

// enter answers an input box. The command palette is the same element, so the box is told by its message.
func (w *window) enter(message, typed string) {
	w.t.Helper()
	w.sees(".quick-input-message", message)
	w.Fill(pickerInput, typed)
	w.Press("Enter")
}

func (w *window) edit(file string) {
	w.t.Helper()
	w.pick(w.Project+"/"+file, file[strings.LastIndex(file, "/")+1:])
	w.sees(".tab.active", file[strings.LastIndex(file, "/")+1:])
}

// say sends a message in the chat.
func (w *window) say(message string) {
	w.t.Helper()
	w.Gone(".interactive-input-part .codicon-stop-circle")
	if w.Count(inNotice) > 0 { // it covers the chat's input
		w.command("Notifications: Clear All Notifications")
	}
	w.Click(".interactive-input-part .monaco-editor")
	w.Type(message)
	w.Press("Enter")
}

func (w *window) choose(button string) {
	w.t.Helper()
	w.Click(fmt.Sprintf("%s >> role=button[name=%q]", inDialog, button))
}

// decide presses a button of the dashboard's.
func (w *window) decide(button string) {
	w.t.Helper()
	w.Click(fmt.Sprintf("%srole=button[name=%q s]", inWebview, button))
}

func (w *window) allowForTheRun() {
	w.t.Helper()
	w.decide("Allow write for this run…")
	w.decide("Allow them all")
}

// press presses a button of the chat's last answer.
func (w *window) press(button string) {
	w.t.Helper()
	w.Click(fmt.Sprintf("%s >> role=button[name=%q]", inAnswer, button))
}

// menu chooses from the menu of a row of the tree.
func (w *window) menu(row, item string) {
	w.t.Helper()
	w.RightClick(row)
	// A menu takes no click that ends just after it has opened.
	w.ClickInRow(".monaco-menu", menuItem(item))
}

func menuItem(label string) string {
	return fmt.Sprintf(".action-item:has(.action-label:text-is(%q))", label)
}

// unfold opens a row of the tree.
func (w *window) unfold(texts ...string) {
	w.t.Helper()
	row := having(inTree, texts...)
	// A run that the tree has seen at work is open already.
	if w.sees(row); w.Count(row+`[aria-expanded="false"]`) > 0 {
		w.Click(row + " >> .twistie")
	}
}

// details opens the last row of the newest run.
func (w *window) details() {
	w.t.Helper()
	w.Click(having(inTree+`:nth-child(5)[aria-expanded="false"]`, "Details") + " >> .twistie")
}

func (w *window) exists(file string) bool {
	_, err := os.Stat(filepath.Join(w.Project, file))
	return err == nil
}

var everyLook = flag.Bool("looks", false, "photograph VS Code's screens in both themes, at a laptop's width and a narrow one")

// look keeps a picture of a screen, and wants what the extension says there to be legible in both themes.
func (w *window) look(moment string) {
	w.t.Helper()
	w.Screenshot(moment)
	for _, scheme := range []string{"dark", "light"} {
		w.Prefer(scheme)
		w.sees(map[string]string{"dark": ".monaco-workbench.vs-dark", "light": ".monaco-workbench.vs"}[scheme])
		w.sees(inView + "body.vscode-" + scheme)
		ours := []string{inView + "body", inAnswer, inDialog, inNotice, ".quick-input-widget", inProblems, `.statusbar-item[id^="odw-wasm"]`}
		if w.Count(panel) > 0 {
			w.sees(inWebview + "body.vscode-" + scheme)
			ours = append(ours, inWebview+"body")
		}
		for _, selector := range ours {
			if faint := w.Faint(selector); faint != "" {
				w.t.Errorf("%s, %s: too faint in %s:\n%s", moment, scheme, selector, faint)
			}
		}
		if *everyLook {
			for _, width := range []int{1366, 1100} {
				w.Resize(width, 768)
				w.Screenshot(fmt.Sprintf("%s-%s-%d", moment, scheme, width))
			}
			w.Resize(1600, 900)
		}
	}
}

// act presses a button on a run's row of the tree.
func (w *window) act(run, status, button string) {
	w.t.Helper()
	w.ClickInRow(having(inTree, run, status), rowButton(button))
}

func rowButton(label string) string { return fmt.Sprintf("button[aria-label=%q]", label) }
