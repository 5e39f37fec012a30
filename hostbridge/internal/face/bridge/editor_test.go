package bridge_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
)

type params map[string]any

// caller greets a new bridge. Its function gives a call's result, or else its error.
func caller(t *testing.T, sandbox *hosttest.Sandbox) func(method string, in params) gjson.Result {
	t.Helper()
	ask, _, _ := open(t, sandbox)
	ask(greeting)
	return func(method string, in params) gjson.Result {
		line, _ := json.Marshal(params{"id": 1, "method": method, "params": in})
		answer := ask(string(line))
		if failure := answer.Get("error"); failure.Exists() {
			return failure
		}
		return answer.Get("result")
	}
}

func wantAt(t *testing.T, got gjson.Result, wanted map[string]string) {
	t.Helper()
	for path, want := range wanted {
		if got.Get(path).String() != want {
			t.Errorf("%s is %s, want %s in %s", path, got.Get(path), want, got)
		}
	}
}

func lastID(sandbox *hosttest.Sandbox) string {
	return gjson.Get(sandbox.Run("list", "--json").Stdout, "0.id").Str
}

func TestTheOutlineHasSubfoldersAndKeepsARunThatAsks(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	sandbox.Run("run", sandbox.Write("asks.js", `return ask("Which?")`))
	sandbox.Run("run", sandbox.Write("old.js", `return 1`))
	old := lastID(sandbox)
	sandbox.Run("run", sandbox.Write("api/inner.js", `return agent("a")`), "--cwd", "api", "--dry-run")
	sibling := sandbox.Project + "-other"
	sandbox.Run("run", sandbox.Write(sibling+"/outer.js", `return 1`), "--cwd", sibling)
	call := caller(t, sandbox)
	wantAt(t, call("outline", params{"folders": []string{sandbox.Project}, "limit": 1}), map[string]string{
		"runs.#.run.name": `["asks","inner"]`, "more": "true", "runs.#.subfolder": `["api"]`,
		`runs.0.facts.#(kind=="question").text`: "Which?", `runs.1.facts.#(kind=="forecast").kind`: "forecast",
	})
	wantAt(t, call("outline", params{"folders": []string{sandbox.Project, filepath.Join(sandbox.Project, "api")}}), map[string]string{
		"runs.#.run.name": `["inner","old","asks"]`, "more": "false", "runs.#.subfolder": "[]",
	})
	for search, names := range map[string]string{old: `["old"]`, "API inner": `["inner"]`, "outer": "[]"} {
		wantAt(t, call("outline", params{"folders": []string{sandbox.Project}, "limit": 1, "search": search}), map[string]string{"runs.#.run.name": names})
	}
	for _, subfolders := range []bool{false, true} {
		if listed := call("overview", params{"cwd": sandbox.Project, "subfolders": subfolders}).Str; strings.Contains(listed, "- inner ") != subfolders {
			t.Errorf("with subfolders %v, the overview is:\n%s", subfolders, listed)
		}
	}
}

func TestFindingsAreProblemsOnlyInTheProject(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	sandbox.Run("run", sandbox.Write("flow.js", `const at = (file, severity) => ({ file, line: 2, title: "a**b", severity, fix: "Mend it" })
		return { findings: [at("a.go", "low"), at("b.go", "critical"), at("../c.go", "high"), at("/etc/d", "high"), null],
			unverified: [at("e.go", "high")], rejected: [at("f.go", "high")] }`))
	wantAt(t, caller(t, sandbox)("findings", params{"id": lastID(sandbox)}), map[string]string{
		"problems.#.file": `["b.go","a.go","e.go"]`, "problems.#.severity": `["error","advice","advice"]`, "unplaced": "3",
		"problems.0.line": "2", "problems.2.message": "a**b (high, unverified)\nFix: Mend it",
	})
}

func TestTheSidesOfAChangeAreTheRunsOwnAndHoldNoSecret(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	sandbox.Write("a.txt", "old\n"+key+"\n")
	sandbox.Run("run", sandbox.Write("flow.js", `await tools.edit_file("a.txt", "old", "new"); await tools.write_file("b.bin", "\0")`), "--allow", "write")
	sandbox.Write("a.txt", "the user's own")
	call, id := caller(t, sandbox), lastID(sandbox)
	sides := call("sides", params{"id": id, "path": "a.txt"})
	if !strings.HasPrefix(sides.Get("before").Str, "old\n") || !strings.HasPrefix(sides.Get("after").Str, "new\n") || strings.Contains(sides.Raw, key) {
		t.Errorf("got %s", sides)
	}
	wantAt(t, call("sides", params{"id": id, "path": "b.bin"}), map[string]string{"message": "b.bin cannot be compared: it is not text"})
	wantAt(t, call("sides", params{"id": id, "path": "flow.js"}), map[string]string{"message": "flow.js cannot be compared: the run has no change to it, or that was undone"})
}

func TestAScriptsNameMayHoldSpaces(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	spaced, saved := sandbox.Write("my flows/a b.js", "return 1"), sandbox.Write(".odw/workflows/tidy.js", "return 1")
	call := caller(t, sandbox)
	for typed, want := range map[string][3]string{
		`my flows/a b.js`:            {"my flows/a b.js", "", spaced},
		` my flows/a b.js  x y.js `:  {"my flows/a b.js", "x y.js", spaced},
		`"my flows/a b.js" {"a": 1}`: {"my flows/a b.js", `{"a": 1}`, spaced},
		spaced + " 7":                {spaced, "7", spaced},
		"tidy\nall of it":            {"tidy", "all of it", saved},
		"audit my flows":             {"audit", "my flows", ""},
		"absent one":                 {"absent", "one", ""},
	} {
		wantAt(t, call("locate", params{"cwd": sandbox.Project, "typed": typed}), map[string]string{"workflow": want[0], "typedArgs": want[1], "file": want[2]})
	}
}

func TestTheChatShowsDataAsWritten(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	sandbox.Run("run", sandbox.Write("flow.js", `return { formula: "a**b + c**d", file: "__init__.py" }`))
	markdown := caller(t, sandbox)("follow", params{"id": lastID(sandbox)}).Get("markdown").Str
	for _, escaped := range []string{`a\*\*b + c\*\*d`, `\_\_init\_\_.py`} {
		if plain := strings.ReplaceAll(escaped, `\`, ""); !strings.Contains(markdown, escaped) && !strings.Contains(markdown, "`"+plain+"`") {
			t.Errorf("%s is not shown as written in:\n%s", plain, markdown)
		}
	}
}

func TestARunWithNothingToTellHasAnEmptyListOfFacts(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	sandbox.Run("run", sandbox.Write("flow.js", `export const meta = { name: "idle", description: "", phases: [{ title: "One" }] }`))
	wantAt(t, caller(t, sandbox)("outline", params{"folders": []string{sandbox.Project}}), map[string]string{"runs.0.facts": "[]"})
}
