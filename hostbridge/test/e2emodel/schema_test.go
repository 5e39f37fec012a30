//go:build e2e

package e2emodel

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestAWorkflowWithASchemaRunsAndIsNotPaidForTwice(t *testing.T) {
	s, flags := onRealModel(t)
	s.Write("capitals.js", `export const meta = { name: "capitals", description: "Asks for three capitals" }
		const schema = {
			type: "object",
			properties: { capital: { type: "string", maxLength: 30 }, continent: { enum: ["Europe", "Asia", "Africa"] } },
			required: ["capital", "continent"],
			additionalProperties: false,
		}
		return parallel(["France", "Japan", "Kenya"].map((country) => () => agent("What is the capital of " + country + "?", { schema })))`)

	first := s.Run(append([]string{"run", "capitals.js", "--json"}, flags...)...)
	t.Log(first.Stderr, first.Stdout)
	run := gjson.Parse(first.Stdout)
	if first.Code != 0 || run.Get("result.#.capital|#").Int() != 3 || run.Get("result.#.continent|#").Int() != 3 {
		t.Fatalf("want three answers and exit code 0, got %d", first.Code)
	}
	if run.Get("usage.outputTokens").Int() == 0 || run.Get("usage.estimated").Bool() {
		t.Errorf("want usage as the server reported it, got %s", run.Get("usage"))
	}

	again := gjson.Parse(s.Run("resume", run.Get("id").Str, "--json").Stdout)
	if again.Get("agents.reused").Int() != 3 || again.Get("result").Raw != run.Get("result").Raw || again.Get("usage").Raw != run.Get("usage").Raw {
		t.Errorf("want the same result at no further cost, got %s", again)
	}
}
