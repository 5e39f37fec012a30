package engine_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
)

const rehearsalHead = `export const meta = {name: 'trial', description: 'A trial'}
const ask = (prompt, schema) => agent(prompt, {schema})
`

func TestARehearsalDrivesAScriptToItsEnd(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ body, want string }{
		"gates open": {`const shut = []
			for (let i = 0; i < 12; i++) {
				const r = await ask('gate ' + i, {buildOk: 'boolean', isEmpty: 'boolean', passed: 'boolean', exitCode: 'integer', error: 'string',
					status: {enum: ['not_ready', 'stuck', 'READY']}, blockers: ['string'], open_questions: ['string']})
				if (!r.buildOk || r.isEmpty || !r.passed || r.exitCode || r.error || r.status !== 'READY' || r.blockers.length || r.open_questions.length) shut.push(r)
			}
			return shut`, `[]`},
		"a check fails once": {`const seen = []
			for (let i = 0; i < 2; i++) {
				const r = await ask('test', {passed: 'boolean', verdict: {enum: ['approve', 'revise']}, failures: ['string']})
				seen.push([r.passed, r.verdict, r.failures.length > 0])
			}
			return seen`, `[[false,"revise",true],[true,"approve",false]]`},
		"judgements still differ": {`const votes = await pipeline([...Array(30).keys()], i => ask('judge ' + i, {real: 'boolean'}))
			return new Set(votes.map(v => v.real)).size`, `2`},
		"a search runs dry": {`let rounds = 0
			for (let dry = 0; dry < 3; rounds++) {
				const found = await pipeline(['a', 'b', 'c'], area => ask(area + rounds, {leads: ['string']}))
				dry = found.some(f => f.leads.length) ? 0 : dry + 1
			}
			return rounds`, `5`},
		"a wide pipeline is one round": {`const lists = await pipeline([...Array(200).keys()], i => agent('read ' + i), (_, i) => ask('list ' + i, {leads: ['string']}))
			return lists.filter(l => l.leads.length).length`, `200`},
		"a flag of more to do falls": {`let pages = 1
			while ((await ask('page', {hasMore: 'boolean'})).hasMore) pages++
			return pages`, `3`},
		"a quota is met": {`const all = []
			while (all.length < 20) all.push(...(await ask('more', {leads: ['string']})).leads)
			return true`, `true`},
		"a budget runs low": {`let calls = 0
			for (; budget.remaining() > 50000; calls++) await agent('dig')
			return calls`, `50`},
		"ids and commits come back": {`const commit = 'ab'.repeat(20)
			const {tasks} = await ask('plan', {tasks: [{id: 'string'}]})
			const ids = [...tasks.map(t => t.id), 'T-7']
			const r = await ask('at ' + commit + ' rate ' + ids.slice(0, -1) + JSON.stringify({id: 'T-7'}), {headSha: 'string', ratings: [{taskId: 'string'}]})
			return [r.headSha === commit, String(r.ratings.map(x => x.taskId)) === String(ids)]`, `[true,true]`},
		"the schema has the last word": {`const r = await ask('x', {type: 'object', required: ['ok', 'blockers'],
				properties: {ok: {const: false}, blockers: {type: 'array', items: {type: 'string'}, minItems: 1}}})
			return [r.ok, r.blockers.length > 0]`, `[false,true]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := hosttest.New(t)
			out := box.Run("run", box.Write("trial.js", rehearsalHead+c.body), "--dry-run", "--json", "--max-tokens", "100000")
			run := gjson.Parse(out.Stdout)
			if run.Get("status").Str != "completed" || run.Get("result").Raw != c.want || run.Get("usage.outputTokens").Int() != 0 {
				t.Errorf("want %s, got %.600s\n%.600s", c.want, out.Stdout, out.Stderr)
			}
		})
	}
}

func TestAResumedRehearsalEndsLikeAnUnbrokenOne(t *testing.T) {
	t.Parallel()
	box := hosttest.New(t)
	file := box.Write("trial.js", rehearsalHead+`const order = []
		await pipeline([1, 2, 3, 4, 5], async lane => {
			for (let i = 0; i < 8; i++) order.push([lane, (await ask('dig', {leads: ['string']})).leads])
		})
		return order`)
	whole := gjson.Parse(box.Run("run", file, "--dry-run", "--json").Stdout)
	paused := gjson.Parse(box.Run("run", file, "--dry-run", "--json", "--max-agents", "12").Stdout)
	resumed := gjson.Parse(box.Run("resume", paused.Get("id").Str, "--json", "--max-agents", "100").Stdout)
	if paused.Get("status").Str != "paused" || whole.Get("result.#").Int() != 40 || resumed.Get("result").Raw != whole.Get("result").Raw {
		t.Errorf("unbroken: %s\npaused: %s\nresumed: %s", whole, paused, resumed)
	}
}
