package httpapi_test

import (
	"net/url"
	"path"
	"testing"
)

func TestTheLastRunShowsWhatItHasAndWhatItNeeds(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	c.call(404, "/workflows/last", "")
	run := c.exec(`await agent("a"); checkpoint({ file: "a.go", line: 3, title: "Early", severity: "high" }); await agent("b"); return "done"`,
		`"strategy": {"budget": {"maxAgents": 1}},`)
	paused := c.call(200, "/workflows/last/result?wait&cwd="+url.QueryEscape(c.Project), "")
	c.want(paused, "[workflowId,result,soFar.0.title]", `["`+path.Base(run)+`",null,"Early"]`)
	c.want(c.call(200, run+"/result?format=sarif", ""), "runs.0.[results.#,invocations.0.executionSuccessful]", "[1,false]")
	c.want(c.call(200, run+"/changes", ""), "needs.0.needed", paused.Get("needs.maxAgents").Raw)
	c.call(400, run+"/result?format=html", "")
	c.call(400, "/workflows/last?cwd=relative", "")
	c.call(404, "/workflows/last?cwd="+url.QueryEscape(c.UserHome), "")
	c.call(200, "/workflows/last/ctl", `{"action": "resume", "strategy": {"budget": `+paused.Get("needs").Raw+`}}`)
	c.want(c.call(200, run+"/result?wait", ""), "result", "done")
}
