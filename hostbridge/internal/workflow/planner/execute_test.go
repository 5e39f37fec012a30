package planner_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func (u *user) execute(body string, flags ...string) outcome {
	u.t.Helper()
	file := u.Write("old.js", "async function execute(context) {\n"+body+"\n}\nmodule.exports = { execute };\n")
	return u.odw(append([]string{"run", file}, flags...)...)
}

func TestTheExecuteFormRunsUnchanged(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response {
		switch {
		case isCritic(r):
			return verdict(true, 1)
		case r.Schema != nil:
			return gives(object{"files": list("a.txt")})
		}
		return says("read: %s", r.Prompt)
	})
	u.Write("a.txt", "alpha")
	out := u.execute(`
		phase("Find", { estimatedAgents: 1 });
		log("careful", "warn");
		const found = await agent({ role: "discovery-agent", prompt: "find " + args().what, schema: { files: ["string"] }, tools: ["glob"], timeout: 120 });
		await checkpoint({ found });
		const read = await pipeline(found.files, [(file) => context.tools.read_file(file), (text, file, i) => agent({ prompt: text + file + i, systemPrompt: "Be brief" })]);
		const { passed } = await verify({ target: read, mode: "consensus", critics: [{ role: "fact-checker", prompt: "check" }] });
		const { tokensUsed, maxTokens, percentUsed } = budget();
		return { read, passed, spent: tokensUsed > 0 && percentUsed === tokensUsed / maxTokens * 100, maxTokens, args: context.args(), width: context.strategy.concurrency.max };`,
		"--args", `{"what": "texts"}`, "--max-tokens", "90000").says(0, "warning: careful")
	out.want("name", "old", "result", object{"read": list("read: alphaa.txt0"), "passed": true, "spent": true, "maxTokens": 90000, "args": object{"what": "texts"}, "width": 16})
	if strings.Contains(out.stderr, "meta") || strings.Contains(out.stderr, "no option") {
		t.Errorf("the form was warned about:\n%s", out.stderr)
	}
	first, second := u.model.Requests()[0], u.model.Requests()[1]
	if !holds(first.System, "list every one") || !slices.Equal(toolNames(first), []string{"glob"}) || first.MaxTokens != 4096 {
		t.Errorf("the first agent got %q, %v and %d tokens", first.System, toolNames(first), first.MaxTokens)
	}
	if !holds(second.System, "Be brief") || len(second.Tools) > 0 {
		t.Errorf("the second agent got %q and %v", second.System, toolNames(second))
	}
	u.odw("resume", out.Get("id").Str).says(0).want("agents.reused", 3)
}

func TestTheExecuteFormHasItsOwnFailureRules(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(request) response { return breaks() })
	u.execute(`return agent({ prompt: "x" }).catch((error) => error.code)`).says(3).want("result", "invalid_request")
	u.execute("\nawait parallel([() => 1, () => agent({ prompt: 'x' })])").says(1, "old.js:3:", "will not answer")
	u.execute(`return pipeline([1, 2], [(n) => { if (n === 2) throw new Error("two"); return null }, (last) => [last]])`).says(3, "two").want("result", list(list(nil), nil))
	u.execute(`return agent("text")`).says(1, "takes { prompt")
	u.execute(`return [args(), await parallel([])]`).says(0).want("result", list(object{}, list()))
}

func TestTheExecuteFormLimitsConcurrency(t *testing.T) {
	t.Parallel()
	var running atomic.Int32
	u := newUser(t, func(r request) response {
		defer running.Add(-1)
		if running.Add(1) > 2 {
			t.Error("more than two agents run at once")
		}
		time.Sleep(20 * time.Millisecond)
		return says("%s", r.Prompt)
	})
	u.execute(`return parallel([..."abcdef"].map((prompt) => () => agent({ prompt })), { maxConcurrency: 2 })`).says(0).want("result", list("a", "b", "c", "d", "e", "f"))
}

func TestWhichScriptsHaveTheExecuteForm(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	for source, want := range map[string]string{
		"exports.execute = async () => typeof args":                                 "function",
		"export async function execute() { return typeof args }":                    "function",
		"const execute = () => typeof args\nexport { execute }":                     "function",
		"async function execute() { return typeof args } // no export":              "function",
		"'use strict'\nmodule.exports = { async execute() { return typeof args } }": "function",
		meta + "function execute() { return typeof args }\nreturn execute()":        "undefined",
		meta + "// module.exports = { execute }\nreturn typeof args":                "undefined",
	} {
		t.Log(source)
		u.odw("run", u.Write("form.js", source)).says(0).want("result", want)
	}
	u.odw("check", u.Write("form.js", "module.exports = { execute() {} }")).says(0).want("warnings", list())
	u.odw("run", u.Write("form.js", "module.exports = {}")).says(1, "no function named execute")
}
