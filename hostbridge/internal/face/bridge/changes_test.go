package bridge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
)

func TestAnEditorShowsUndoesAndAppliesChanges(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t, "sh")
	sandbox.Run("run", sandbox.Write("flow.js", `await tools.write_file("a", "x"); await tools.run_bash("echo y > b")`), "--allow", "write,shell")
	ask, _, _ := open(t, sandbox)
	ask(greeting)
	call := func(method, more string) gjson.Result {
		return ask(fmt.Sprintf(`{"id":1,"method":%q,"params":{"id":"last","cwd":%q%s}}`, method, sandbox.Project, more))
	}
	want := func(answer gjson.Result, path, part string) {
		t.Helper()
		if !strings.Contains(answer.Get(path).String(), part) {
			t.Fatalf("want %q at %s of %s", part, path, answer)
		}
	}
	want(call("follow", ""), "result.markdown", "It changed 2 files")
	want(call("diff", ""), "result.patch", "+++ b/b")
	want(call("undo", `,"paths":["a"]`), "result.changed", `["a"]`)
	question := call("undo", "")
	want(question, "params", "may be someone else's")
	want(ask(`{"id":`+question.Get("id").Raw+`,"result":"once"}`), "result.changed", `["b"]`)
	want(call("apply", ""), "result.changed", `["a","b"]`)
}
