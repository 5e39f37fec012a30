package planner_test

import (
	"strings"
	"testing"
)

func TestLoop(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.script(`let n = 0;
		return [await loop(() => n === 3, () => ++n * 10, { maxIterations: 3 }), await loop(() => true, () => n++), n]`).says(0).want("result", list(30, nil, 3))
	u.script("await loop(() => false, () => 1)").says(1, "test.js:2:", "not done after 100 iterations")
	u.script("return loop(() => true, () => 1, { max: 2 })").says(0, `loop() has no option "max"`)
}

func TestCompactGoesIntoLargePropertiesAndMarksItsCuts(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.script("return `${await compact({ a: [1, 2] })}`").says(0).want("result", `{"a":[1,2]}`)

	out := u.script(`const results = Array.from({ length: 10 }, (_, id) => ({ id, text: "x".repeat(3000) }));
		return compact({ results, task: "the task" })`).says(3, "compact() cut")
	out.want("result.task", "the task", "result.results.#.id", list(0, 1, 2, 3, 4, 5, 6), "result.results.7", "…[+3 items]")
	if size := len([]rune(out.Get("result").Raw)); size > 20000 || size < 19900 || !strings.HasSuffix(out.Get("result.results.6.text").Str, " characters]") {
		t.Errorf("the result has %d characters", size)
	}
}

func TestCompactAlwaysFitsAndNeverCutsInSilence(t *testing.T) {
	t.Parallel()
	newUser(t, nil).script(`
		let state = 7;
		const below = (n) => (state = (state * 48271) % 2147483647) % n;
		const text = () => ["a", "\u0001", "😀", '"'][below(4)].repeat(below(80));
		const many = (make) => Array.from({ length: below(7) }, make);
		const make = (depth) => [text, () => below(1e6) / 7, () => null, () => many(() => make(depth - 1)),
			() => Object.fromEntries(many((_, i) => [text().slice(0, 20) + i, make(depth - 1)]))][depth ? 2 + below(3) : below(3)]();
		const faults = [];
		for (let i = 0; i < 300; i++) {
			const value = [make(1 + below(3))], maxChars = 32 + below(600);
			const before = JSON.stringify(value), after = JSON.stringify(await compact(value, { maxChars }));
			const isRight = before.length <= maxChars ? after === before : after.length <= maxChars && after.includes("[+") && !after.includes("\\ud");
			if (!isRight) faults.push({ maxChars, before, after });
		}
		return faults.slice(0, 1)`).says(3).want("result", list())
}

func TestSummarizeReadsEveryChunk(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response {
		if holds(r.Prompt, "poison") {
			return breaks()
		}
		return says("%s", strings.Join(mark.FindAllString(r.Prompt, -1), " "))
	})
	u.script("return summarize('short')").says(0).want("result", "short")
	u.wantAsked(0)

	const long = "const text = Array.from({ length: 50 }, (_, i) => `MARK${i} ` + '.'.repeat(290)).join('\\n');\n"
	out := u.script(long + "return summarize(text, { maxChars: 400, chunkSize: 300, instructions: 'Keep the marks' })").says(0)
	if summary := out.Get("result").Str; len(mark.FindAllString(summary, -1)) != 50 || len(u.asked("Keep the marks")) < 53 {
		t.Errorf("the summary is %q", summary)
	}
	out = u.script(long+"return summarize(text.replace('MARK9 ', 'poison'), { maxChars: 400, chunkSize: 300 })").says(3, "summarize() left out")
	if summary := out.Get("result").Str; !holds(summary, "MARK49", "are missing") {
		t.Errorf("the summary is %q", summary)
	}
	out = u.script(long+"return summarize(text, { maxChars: 100 })").says(3, "cut a value")
	if summary := out.Get("result").Str; len([]rune(summary)) > 100 {
		t.Errorf("the summary is too long: %q", summary)
	}
}

func TestReduceKeepsWhatAFailedMergeWasGiven(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response {
		if holds(r.Prompt, "poison") {
			return breaks()
		}
		return echoMarks(r)
	})
	out := u.script("return reduce(['MARK1', 'MARK2 poison', null, 'MARK3'].map((m) => m && m + '.'.repeat(150)), 'Merge', { chunkSize: 200 })").says(3, "could not merge")
	if answer := out.Get("result").Str; !holds(answer, "MARK1 MARK3", "Not merged", "MARK2 poison") {
		t.Errorf("the answer is %q", answer)
	}
}

func TestHelpersCanBeShadowedAndTheirModulesCannotBeImported(t *testing.T) {
	t.Parallel()
	newUser(t, nil).script(`const verify = 1, reduce = 2; function loop() { return 3 }
		const stolen = await eval('import("./host.js")').then(() => "imported", () => "refused");
		return [verify, reduce, loop(), stolen, typeof runExecute]`).says(0).want("result", list(1, 2, 3, "refused", "undefined"))
}

func TestReadChunksTakesGlobsAndFoldersInAList(t *testing.T) {
	t.Parallel()
	u := newUser(t, critics)
	for _, name := range []string{"src/a.js", "src/b.md", "web/c.js", "web/package-lock.json", "[id].js", "yarn.lock", "other.js"} {
		u.Write(name, "text\n")
	}
	read := "const { chunks, coverage } = await readChunks(args); return [chunks[0].text.match(/(?<==== ).*(?= ===)/g), coverage(chunks).notCovered.map((one) => one.name)]"
	u.script(read, "--args", `["src/*.js", "web", "web/c.js", "[id].js", "yarn.lock"]`).says(0).
		want("result.0", list("src/a.js", "web/c.js", "[id].js", "yarn.lock"), "result.1", list("web/package-lock.json"))
	u.script(read, "--args", "web").says(0).want("result.0", list("web/c.js"))
	u.script(read, "--args", `["src/a.js", "lib/*.js"]`).says(3, "lib/*.js")
}

func TestBuiltInsRefuseAnArgumentThatTheyDoNotHave(t *testing.T) {
	t.Parallel()
	u := newUser(t, critics)
	for _, name := range strings.Fields("map-reduce pipeline adversarial consensus tree-search hybrid audit review migrate deep-research") {
		u.builtIn(name, object{"tsak": "T"}).says(2, name+` has no argument "tsak"; did you mean "task"?`)
	}
	u.builtIn("audit", object{"folder": "src"}).says(2, `did you mean "files"?`)
	u.builtIn("review", object{"branch": "main"}).says(2, `did you mean "base"?`)
	u.builtIn("migrate", object{"test_command": "true"}).says(2, `did you mean "testCommand"?`)
	u.builtIn("migrate", object{"keep": "no"}).says(2, "true or false")
	u.builtIn("audit", list("src")).says(2, "text, or an object")
	u.script(`return workflow("audit", { file: "src" })`).says(1, "test.js:2:", `did you mean "files"?`)
	u.wantAsked(0)
}
