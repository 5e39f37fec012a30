package planner_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// changed counts the texts of after that before does not have.
func changed(before, after []string) int {
	return len(slices.DeleteFunc(slices.Clone(after), func(text string) bool { return slices.Contains(before, text) }))
}

func TestAChangeToOneFileLeavesTheOtherChunksAlone(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(17, 1))
	newName := func() string {
		return fmt.Sprintf("d%d/e%d/f%04d.txt", random.IntN(4), random.IntN(3), random.IntN(10000))
	}
	newText := func() string { return strings.Repeat("a line\n", 1+random.IntN(1+random.IntN(90))) }
	project := map[string]string{}
	for range 300 {
		project[newName()] = newText()
	}
	const rounds = 60
	var versions [][]object
	for round := range rounds + 1 {
		var sources []object
		names := slices.Sorted(maps.Keys(project))
		for _, name := range names {
			sources = append(sources, object{"name": name, "text": project[name]})
		}
		versions = append(versions, sources)
		switch name := names[random.IntN(len(names))]; round % 3 {
		case 0:
			project[name] = newText()
		case 1:
			project[newName()] = newText()
		default:
			delete(project, name)
		}
	}
	u := newUser(t, nil)
	u.Write("versions.json", toJSON(versions))
	out := u.script(`const all = [];
		for (const sources of JSON.parse(await tools.read_file("versions.json")))
			all.push((await readChunks(sources, { maxChars: 1000, maxFiles: 8 })).chunks.map((chunk) => chunk.text));
		return all`).says(0)

	var before []string
	total := 0
	for round, version := range out.Get("result").Array() {
		var after, want []string
		for _, chunk := range version.Array() {
			if after = append(after, chunk.Str); len(chunk.Str) > 1000+2*7 || strings.Count(chunk.Str, "=== d") > 8 {
				t.Fatalf("a chunk is too large:\n%s", chunk.Str)
			}
		}
		for _, source := range versions[round] {
			want = append(want, fmt.Sprintf("=== %s ===\n%s", source["name"], source["text"]))
		}
		whole := strings.Join(want, "\n")
		if strings.Join(after, "\n\n")+"\n" != whole || len(whole)/len(after) < 600 {
			t.Fatalf("round %d: %d chunks do not hold the %d characters, or hold them loosely", round, len(after), len(whole))
		}
		if count := changed(before, after); round > 0 {
			if total += count; count > 4 {
				t.Errorf("round %d changed %d of %d chunks", round, count, len(after))
			}
		}
		before = after
	}
	if total > rounds*3/2 {
		t.Errorf("%d changes to a file changed %d chunks", rounds, total)
	}
}

func TestAFileThatGrowsKeepsItsEarlierParts(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	parts := func(functions int) (texts []string) {
		u.Write("a.go", strings.Repeat("func f() {\n\treturn\n}\n\n", functions))
		for _, text := range u.script(`return (await readChunks("a.go", { maxChars: 500 })).chunks.map((chunk) => chunk.text)`).Get("result").Array() {
			texts = append(texts, text.Str)
		}
		return texts
	}
	if before, after := parts(100), parts(150); len(before) < 5 || changed(after, before) > 1 {
		t.Errorf("the parts were\n%q\nand are\n%q", before, after)
	}
}

func TestAChangeToOneResultReachesOnlyTheMergesAboveIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response { return says("%x", sha256.Sum256([]byte(r.Prompt))) })
	random := rand.New(rand.NewPCG(17, 2))
	newItem := func() string { return fmt.Sprint(random.Int(), strings.Repeat(" word", random.IntN(30))) }
	var items, seen []string
	for range 300 {
		items = append(items, newItem())
	}
	const rounds = 9
	first := 0
	for round := range rounds + 1 {
		u.script(`return reduce(args, "Merge", { chunkSize: 500 })`, "--args", toJSON(items)).says(0)
		seen = seen[:0]
		for _, r := range u.model.Requests() {
			seen = append(seen, r.Prompt)
		}
		slices.Sort(seen)
		if seen = slices.Compact(seen); round == 0 {
			first = len(seen)
		}
		switch at := random.IntN(len(items)); round % 3 {
		case 0:
			items[at] = newItem()
		case 1:
			items = slices.Insert(items, at, newItem())
		default:
			items = slices.Delete(items, at, at+1)
		}
	}
	if again := (len(seen) - first) / rounds; first < 80 || again > 9 {
		t.Errorf("a change to one result asks again %d of %d merges", again, first)
	}
}

func TestAnItemKeepsItsPromptWhenAnotherIsPutBeforeIt(t *testing.T) {
	t.Parallel()
	for name, more := range map[string]object{"map-reduce": {}, "pipeline": {"stages": list("one", "two")}} {
		u := newUser(t, func(r request) response {
			return says("about %s", regexp.MustCompile("pears|apples").FindString(r.Prompt))
		})
		for _, items := range [][]any{list("pears"), list("apples", "pears")} {
			more["task"], more["items"] = "T", items
			u.builtIn(name, more).says(0)
		}
		for _, r := range u.asked("item 2") {
			if !holds(r.Prompt, "=== result") {
				t.Errorf("%s asks:\n%s", name, r.Prompt)
			}
		}
		u.wantAsked(1, "item 2", "about pears")
	}
}

func TestHybridReusesAnItemsAnswersUnderItsNewNumber(t *testing.T) {
	t.Parallel()
	u := newUser(t, confirming(func(prompt string) []any {
		return list(object{"where": regexp.MustCompile(`item \w+`).FindString(prompt), "claim": "ripe", "evidence": "soft"})
	}))
	u.builtIn("hybrid", object{"task": "T", "items": list("pears")}).says(0)
	u.builtIn("hybrid", object{"task": "T", "items": list("apples", "pears")}).says(0).want("result.findings.#.where", list("item 1", "item 2"))
	u.wantAsked(4, "pears") // one finder and three critics
}
