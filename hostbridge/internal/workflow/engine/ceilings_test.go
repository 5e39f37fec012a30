package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/test/providertest"
)

// budget gives the config a budget, and three models: mock/m at $1 a million tokens, and with no price mock/unpriced and open/m, which takes no key.
func (r *rig) budget(settings string) {
	r.Configure(fmt.Sprintf(`{
		"providers": {
			"mock": {"baseUrl": %[1]q, "apiKey": %[2]q, "models": ["m", "unpriced"], "liveModels": false, "modelPrices": {"m": {"input": 1, "output": 1}}},
			"open": {"baseUrl": %[1]q, "models": ["m"], "liveModels": false}},
		"models": {"default": "mock/m"}, "budget": {%[3]s}
	}`, r.mock.BaseURL("openai-chat"), providertest.Key, settings))
}

// resumeAsTold resumes a paused run with the ceilings that it says it needs.
func (r *rig) resumeAsTold(paused outcome) outcome {
	r.t.Helper()
	var flags []string
	for key, flag := range map[string]string{"needs.maxTokens": "--max-tokens", "needs.maxCostUSD": "--max-cost"} {
		if need := paused.json.Get(key); need.Exists() {
			if flags = append(flags, flag, need.Raw); len(strings.Trim(need.Raw, "0.")) != 1 {
				r.t.Errorf("%s is %s, which is no round figure", key, need.Raw)
			}
		}
	}
	return r.resume(paused.id, flags...)
}

// writing gives replies of so many tokens, which the mock cuts at the request's cap.
func writing(tokens int64) func(request) response {
	return func(request) response { return response{Text: "ok", Usage: provider.Usage{Input: 100, Output: tokens}} }
}

func fanOut(count int, options string) string {
	return fmt.Sprintf(`return (await pipeline([...Array(%d).keys()], n => agent("item " + n, { tools: [], %s }))).filter(Boolean).length`, count, options)
}

func TestTheDefaultTokenCeilingCountsOnlyModelsWithNoPrice(t *testing.T) {
	r := newRig(t, costing(300_000, 10))
	r.budget("")
	r.run(fanOut(5, "")).is("completed", "5").has("limits.maxTokens", "").has("limits.maxUnpricedTokens", "1000000")

	mixed := r.run(`for (const model of ["mock/m", "mock/unpriced"]) for (let n = 0; n < 5; n++) await agent("go", { model })`).
		is("paused", "").says("no known price", "raise --max-tokens").has("agents.done", "8").has("needs.maxCostUSD", "")
	r.resumeAsTold(mixed).is("completed", "").has("limits.maxUnpricedTokens", "")
}

func TestATokenCeilingInTheConfigCountsEveryTokenAndZeroIsNone(t *testing.T) {
	r := newRig(t, costing(300_000, 10))
	r.budget(`"defaultMaxTokens": 1000000`)
	r.run(fanOut(5, ""), "--concurrency", "1").is("paused", "").has("limits.maxTokens", "1000000").has("limits.maxUnpricedTokens", "")
	r.budget(`"defaultMaxTokens": 0`)
	r.run(fanOut(5, `model: "mock/unpriced"`), "--concurrency", "1").is("completed", "5").has("notes", "")
}

func TestACostCeilingInTheConfigHoldsAKeyedModelAtAnAssumedPrice(t *testing.T) {
	r := newRig(t, writing(4000)) // $0.30 at that price
	r.budget(`"defaultMaxCostUSD": 1`)
	r.run(fanOut(10, `model: "open/m"`)).is("completed", "10").has("notes", "")

	first := r.run(fanOut(10, `model: "mock/unpriced"`)).is("paused", "").says("assumed", "raise --max-cost").
		has("agents.done", "3").has("usage.costUSD", "null").has("needs.maxTokens", "")
	r.sent()
	again := r.resume(first.id).is("paused", "")
	r.wantSent()
	r.resumeAsTold(again).is("completed", "10").says("assumed").has("usage.costUSD", "null")
}

func TestWhatACrashLeftReservedDoesNotCountAgainstADefaultCeiling(t *testing.T) {
	for model, own := range map[string]string{"mock/unpriced": `"defaultMaxTokens": 1000000`, "mock/m": `"defaultMaxCostUSD": 50`} {
		t.Run(model, func(t *testing.T) {
			r := newRig(t, hanging("a"))
			r.budget("")
			r.Write("flow.js", meta+fmt.Sprintf(`return agent("a", { model: %q, maxTokens: 1e8 })`, model)) // it sets the whole budget aside
			command := r.start("run", "flow.js")
			r.awaitRequests(1)
			_ = command.Process.Kill()
			_ = command.Wait()

			r.answerWith(costing(1, 1))
			r.budget(own)
			r.resume(r.newest()).is("paused", "")
			r.budget("")
			done := r.resume(r.newest()).is("completed", "").says("uncertain").has("usage.outputTokens", "1").has("usage.estimated", "")
			done.has("phases.0.usage", done.json.Get("usage").Raw)
			if uncertain := done.json.Get("usage.uncertain.outputTokens").Int(); uncertain < 900_000 {
				t.Errorf("%d tokens are uncertain", uncertain)
			}
		})
	}
}

func TestAPausedRunFinishesWithTheCeilingsThatItAsksFor(t *testing.T) {
	const (
		stages = `return (await pipeline([...Array(40).keys()], n => agent("find " + n, { tools: [] }), (_, n) => agent("check " + n, { tools: [] }))).length`
		huge   = `return (await parallel(["a", "b", "c", "word ".repeat(200000)].map(p => () => agent(p, { tools: [] })))).length`
	)
	for name, c := range map[string]struct{ body, flags, needs string }{
		"tokens":                     {stages, "--max-tokens 20000", `["maxTokens"]`},
		"cost":                       {stages, "--max-cost 0.02", `["maxCostUSD"]`},
		"both":                       {stages, "--max-tokens 20000 --max-cost 0.021", `["maxTokens","maxCostUSD"]`},
		"nothing fits":               {stages, "--max-tokens 10", `["maxTokens"]`},
		"a huge prompt comes next":   {`await agent("a"); return agent("word ".repeat(200000))`, "--max-cost 0.02", `["maxCostUSD"]`},
		"a huge prompt is in line":   {huge, "--max-tokens 1500 --concurrency 1", `["maxTokens"]`},
		"a cost on an unknown price": {`return agent("a", { model: args })`, "--max-cost 1 --args mock/unpriced", `["maxTokens"]`},
		"a cost beside such a model": {`await agent("a", { model: "mock/unpriced" }); return agent("a", { maxTokens: 6e7 })`, "", `["maxTokens","maxCostUSD"]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(asked request) response {
				if asked.MaxTokens > 1e7 {
					return writing(55e6)(asked)
				}
				return costing(int64(len(asked.Prompt)/5+10), 1000)(asked)
			})
			r.budget("")
			paused := r.run(c.body, strings.Fields(c.flags)...).is("paused", "").has("needs.@keys", c.needs)
			r.resumeAsTold(paused).is("completed", "").has("needs", "")
		})
	}
}

func TestThePhasesAddUpToTheRunAfterAResume(t *testing.T) {
	r := newRig(t, costing(10, 5))
	first := r.run(`for (const title of ["One", "Two"]) { phase(title); await agent("a"); await agent("b") }`, "--max-agents", "3").is("paused", "")
	done := r.resume(first.id, "--max-agents", "4").is("completed", "").has("phases.#.usage.inputTokens", "[20,20]").has("usage.inputTokens", "40")
	if costs := done.json.Get("phases.#.usage.costUSD").Array(); math.Abs(costs[0].Num+costs[1].Num-done.json.Get("usage.costUSD").Num) > 1e-9 {
		t.Errorf("the phases cost %v", costs)
	}
}

func TestAModelMustAskBeforeItLiftsTheCeilingOnUnpricedTokens(t *testing.T) {
	was := &runs.Run{Limits: runs.Limits{MaxUnpricedTokens: 1_000_000}}
	for tokens, want := range map[int64]int{1_000_000: 0, 1_000_001: 1} {
		asked := service.Request{Options: runs.Options{Limits: runs.Limits{MaxTokens: tokens}}}
		if wishes := new(service.Service).Escalations(asked, was, false, abi.Config{}); len(wishes) != want {
			t.Errorf("%d tokens give the wishes %v", tokens, wishes)
		}
	}
}
