package bridge_test

import (
	"fmt"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
)

func TestTheLastRunsCheckpointsMakeAReport(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	script := `await agent("a"); checkpoint({ file: "a.go", line: 3, title: "A <b>fault", severity: "high" }); await agent("b")`
	sandbox.Run("run", sandbox.Write("flow.js", script), "--dry-run", "--max-agents", "1")
	ask, _, _ := open(t, sandbox)
	ask(greeting)
	if refused := ask(`{"id":1,"method":"follow","params":{"id":"last"}}`); !strings.Contains(refused.Get("error.message").Str, "needs cwd") {
		t.Errorf("got %s", refused)
	}
	report := ask(fmt.Sprintf(`{"id":2,"method":"follow","params":{"id":"last","cwd":%q}}`, sandbox.Project)).Get("result")
	for path, want := range map[string]string{
		"markdown": `### 1. A \<b\>fault`, "text": "higher limit: maxAgents " + report.Get("needs.0.needed").Raw + ".\n\nCheckpoints so far (incomplete):\n{",
		"run.soFar.0.title": "fault", "resumable": "true",
	} {
		if !strings.Contains(report.Get(path).String(), want) {
			t.Errorf("want %q at %s of %s", want, path, report)
		}
	}
}
