package engine_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestTheDialect(t *testing.T) {
	for name, c := range map[string]struct{ body, status, result, says string }{
		"parallel keeps order":  {`return parallel(["a", "b"].map(p => () => agent(p)))`, "completed", `["re: a","re: b"]`, ""},
		"an API error is null":  {`return [await agent("bad"), await agent("a")]`, "partial", `[null,"re: a"]`, "no good"},
		"a thunk that throws":   {"return parallel([() => 1,\n() => nothing.x, async () => { throw new Error('late') }])", "partial", `[1,null,null]`, "parallel[1] failed: flow.js:3: ReferenceError"},
		"pipeline's arguments":  {`return pipeline(["a", "b"], p => agent(p), (previous, item, i) => [previous, item, i])`, "completed", `[["re: a","a",0],["re: b","b",1]]`, ""},
		"null ends an item":     {`return pipeline([1, 2], n => n > 1 ? n : null, n => n * 10)`, "completed", `[null,20]`, "stage gave null: 1"},
		"a stage that throws":   {`return pipeline([1, 2], n => { if (n > 1) throw new Error("no"); return n }, n => -n)`, "partial", `[-1,null]`, "pipeline[1] failed"},
		"no cap on items":       {`return (await pipeline(Array(5000).fill(1), n => n)).length`, "completed", `5000`, ""},
		"promises are no thunk": {`return parallel([1])`, "failed", "", "flow.js:2: TypeError: parallel() takes functions"},
		"names can be shadowed": {`const verify = 1, tools = 2, budget = 3, args = 4; function phase() { return 5 }; return [verify, tools, budget, args, phase()]`, "completed", `[1,2,3,4,5]`, ""},
		"no I/O":                {`return [typeof require, typeof process, typeof fetch, typeof std, typeof hostCall, typeof args]`, "completed", `["undefined","undefined","undefined","undefined","undefined","undefined"]`, ""},
		"no budget was given":   {`await agent("a"); return [budget.total, budget.remaining() === Infinity, budget.spent() > 0]`, "completed", `[null,true,true]`, ""},
		"timers": {`const seen = [], t = Date.now(); clearTimeout(setTimeout(() => seen.push(0), 1)); setTimeout(() => seen.push(1), 5)
			await new Promise(r => setTimeout(r, 20)); return [seen, Date.now() - t >= 20, +new Date() === Date.now(), new Date(5).getTime()]`, "completed", `[[1],true,true,5]`, ""},
		"maps and sets survive": {`console.log("x", {y: 1}); return [new Map([["a", 1]]), new Set([2]), 3n]`, "completed", `[{"a":1},[2],"3"]`, `x {"y":1}`},
		"a missing await":       {`return { answer: agent("a") }`, "failed", "", "an `await` is missing"},
		"a throw has its line":  {"await agent('a')\nnull.x", "failed", "", "flow.js:3: TypeError"},
		"remote isolation":      {"\nawait agent('a', { isolation: 'remote' })", "failed", "", "flow.js:3: Error: there is no remote isolation"},
		"a misspelt type":       {`await agent("a", { schema: { n: "strnig" } })`, "failed", "", "strnig"},
		"an unknown option":     {`return agent("a", { sandbox: true, agentType: "nobody" })`, "completed", `"re: a"`, `no agent type "nobody"`},
		"never settles":         {`await new Promise(() => {})`, "failed", "", "can never settle"},
		"recursion":             {"const f = () => f() + 1\nawait parallel([f])", "failed", "", "flow.js:2: the script's calls nest too deeply"},
		"a memory bomb":         {`const all = []; for (;;) all.push(new Uint8Array(8 << 20))`, "failed", "", "256 MB"},
		"agents not awaited":    {`;["a", "b"].forEach(async p => log(await agent(p))); return 1`, "partial", "1", "returned without waiting"},
		"a throw not awaited":   {"const all = ['a'].map(p => agent(p))\nall.forEach(async p => (await p).no.x)\nreturn Promise.all(all)", "partial", `["re: a"]`, "nothing awaited failed: flow.js:3: TypeError"},
		"a throw at the return": {`Promise.resolve().then().then().then().then().then(() => { throw "late" }); return 1`, "partial", "1", "late"},
		"a throw awaited later": {`const p = Promise.reject(new Error("no")); await agent("a"); return p.catch(() => 1)`, "completed", "1", ""},
		"a throw that hangs":    {"await new Promise(async (resolve) =>\nresolve(nothing))", "failed", "", "flow.js:3: ReferenceError"},
		"a write not awaited":   {`tools.write_file("report.md", "x"); return 1`, "partial", "1", "returned without waiting"},
		"a timer not awaited":   {`setTimeout(() => {}, 1e6); return 1`, "completed", "1", ""},
		"null is thrown":        {`throw null`, "failed", "", "threw null"},
		"an option's type":      {`return agent("a", { tools: "Read" })`, "failed", "", "tools takes a list, not this string"},
		"an array of holes":     {`return pipeline(Array(2), (_, item, i) => agent("n" + i))`, "completed", `["re: n0","re: n1"]`, ""},
		"a variable's name":     {`const model = "x"; return agent(["a", String.raw({ raw: ["b"] })].concat(model, "c", "").join(""))`, "completed", `"re: abxc"`, ""},
		"odd characters":        {`return [await agent("a\0b"), (await agent("😀😀".slice(0, 3))).startsWith("re: 😀")]`, "completed", `["re: a\u0000b",true]`, ""},
		"escapes stay text":     {`log("\x1b[2Jx"); return 1`, "completed", "1", "\ufffd[2Jx"},
	} {
		t.Run(name, func(t *testing.T) { newRig(t, failing("bad")).run(c.body).is(c.status, c.result).says(c.says) })
	}
}

func TestArgsAreJSONOrText(t *testing.T) {
	r := newRig(t, echo)
	r.Write("list.json", "\ufeff[1, // one\r\n2,]\r\n")
	r.Write("task.txt", "two\r\nlines\r\n")
	for args, want := range map[string]string{`{"a": [1]}`: `{"a":[1]}`, "[draft] fix it": `"[draft] fix it"`, "@list.json": "[1,2]", "@task.txt": `"two\nlines"`} {
		r.run("return args", "--args", args).is("completed", want)
	}
	r.run("return args", "--args", `{dir: "src"}`).isRefused("look like JSON")
}

func TestBadInputIsRefusedBeforeAnythingIsSpent(t *testing.T) {
	r := newRig(t, echo)
	r.run("await agent('a')\nconst = 1").isRefused("flow.js:3: SyntaxError")
	r.run("await agent('a'); await agent('b', { model: 'nowhere/x' })").isRefused("nowhere")
	r.run("await agent('a')", "--allow", "everything").isRefused("no permission")
	r.run("await agent('a')", "--max-tokens", "0").isRefused("--max-tokens")
	r.run("await agent('a')", "--model", "mock/unpriced", "--max-cost", "1").isRefused("no price is known")
	r.Configure(strings.Replace(r.mock.Config("openai-chat"), `"apiKey": "`, `"apiKey": "$NO_SUCH_KEY", "note": "`, 1))
	r.run("await agent('a')").isRefused("NO_SUCH_KEY")
	r.Configure("{\n\"budget\": {\"defaultMaxTokens\" 5}}")
	r.run("await agent('a')").isRefused("config.json:2")
	r.wantSent()
	r.cli("list").has("#", "0")
}

func TestSchemaErrorsGoBackToTheModelFiveTimesAtMost(t *testing.T) {
	r := newRig(t, func(r request) response {
		if last := r.Messages[len(r.Messages)-1].Text(); r.Prompt == "learns" && strings.Contains(last, "/count") {
			return response{Text: "Here: ```json\n{\"count\": 3}\n```"}
		}
		return response{Text: `{"count": "many"}`}
	})
	r.run(`return agent("learns", { schema: { count: "integer" } })`).is("completed", `{"count":3}`)
	r.wantSent("learns", "learns")
	r.run(`return agent("stubborn", { schema: { count: "integer" } }).catch(e => e.code)`).is("partial", `"schema_mismatch"`)
	r.wantSent("stubborn", "stubborn", "stubborn", "stubborn", "stubborn")
}

func TestConcurrencyIsLimitedAndNestingDoesNotDeadlock(t *testing.T) {
	var active, peak atomic.Int32
	r := newRig(t, func(asked request) response {
		now := active.Add(1)
		defer active.Add(-1)
		for deadline := time.Now().Add(20 * time.Second); peak.Load() < 3 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			peak.Store(max(peak.Load(), active.Load()))
		}
		if now > 3 {
			return response{Status: 400, Body: "too many at once"}
		}
		return echo(asked)
	})
	r.run(`const four = f => parallel([0, 1, 2, 3].map(n => () => f(n)))
		return (await four(a => four(b => agent(a + " " + b)))).flat().length`, "--concurrency", "3").is("completed", "16")
	if peak.Load() < 3 {
		t.Errorf("only %d ran at once", peak.Load())
	}
}

func TestTiersAndAgentTypesChooseTheModelPromptAndTools(t *testing.T) {
	r := newRig(t, func(r request) response {
		return response{Text: fmt.Sprint(r.Model, " ", len(r.Tools), " ", strings.Contains(r.System, "Be strict."))}
	})
	r.configure(`"aliases": {"haiku": "mock/small"}`, "")
	r.Write(".claude/agents/team/r.md", "\ufeff---\r\nname: reviewer\r\ndescription: Use when: anything\r\ntools: Read, Grep\r\nmodel: haiku\r\n---\r\nBe strict.\r\n")
	r.run(`return parallel([{ model: "haiku" }, { model: "opus", tools: [] }, { agentType: "plugin:reviewer" }].map(o => () => agent("a", o)))`).
		is("completed", `["small 9 false","m 0 false","small 2 true"]`).says("opus")
}

func TestSavedWorkflows(t *testing.T) {
	r := newRig(t, echo)
	r.Write(".claude/workflows/file.js", "export const meta = { name: 'child', description: 'd' }\nif (args === 'nest') await workflow('child')\nreturn agent('child ' + args)")
	r.Write(r.Home.Path("workflows", "child.js"), meta+"return 'hidden by the project'")
	r.Write(filepath.Join(r.UserHome, "outside.js"), meta+"return 1")
	r.cli("run", "child", "--args", "x").is("completed", `"re: child x"`)
	r.run(`return [await workflow("child", 1), await workflow({ scriptPath: ".claude/workflows/file.js" })]`).is("completed", `["re: child 1","re: child undefined"]`)
	r.run(`await workflow("child", "nest")`).is("failed", "").says("file.js:2: Error: a workflow that was called")
	r.run(`await workflow("nobody")`).is("failed", "").says(`no workflow named "nobody"`, "child")
	r.run(`await workflow({ scriptPath: "../home/outside.js" })`).is("failed", "").says("no script")
	r.cli("workflows").has(`#(name=="child").scope`, `"project"`)
}

func TestARehearsalNeedsNoModelAndChangesNothing(t *testing.T) {
	r := newRig(t, echo)
	r.Configure("{}")
	done := r.run(`await tools.write_file("new.txt", "x"); await new Promise(r => setTimeout(r, 3600e3))
		const { bugs } = await agent("find", { schema: { bugs: [{ file: "string" }] } })
		return [(await parallel(bugs.map(bug => () => agent("check " + bug.file)))).length > 0, await tools.glob("*.txt")]`, "--dry-run")
	done.is("completed", "[true,[]]").has("usage.costUSD", "0").says("rehearsal")
	if !strings.Contains(r.Run("list").Stdout, "rehearsal") || !gjson.Get(r.cli("status", done.id).Stdout, "options.dryRun").Bool() {
		t.Error("the run is not labelled as a rehearsal")
	}
	r.wantSent()
}
