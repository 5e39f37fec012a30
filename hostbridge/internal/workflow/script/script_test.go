package script_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/workflow/script"
)

const meta = "export const meta = { name: 'n', description: 'd' }\n"

func TestMetaIsReadHoweverItIsWritten(t *testing.T) {
	want := script.Meta{Name: "a", Description: "b c", Phases: []script.Phase{{Title: "One"}}}
	for name, source := range map[string]string{
		"minified":      `export const meta={name:"a",description:"b c",phases:[{title:"One"}]};return 1`,
		"after comment": "// export const meta = {name: 'no'}\n/* } */\nexport const meta = {\n 'name': 'a', // x\n description: `b c`, phases: [{title: 'One', model: 'opus'},],}\n",
		"BOM and CRLF":  "\ufeffexport const meta = {\r\nname: 'a',\r\ndescription: 'b ' + 'c', phases: ['One']}\r\n",
		"shebang":       "#!/usr/bin/env odw-wasm\nexport const meta = {name: '\\u0061', description: 'b c', phases: ['One'], default: -1}",
		"after regexps": "if (1) /[}'`]/.test(4 / 2 / 1)\nexport const meta = {name: 'a', description: 'b c', phases: ['One']}",
	} {
		s, err := script.Parse("x.js", source)
		if err != nil || !reflect.DeepEqual(s.Meta, want) || len(s.Warnings) > 0 {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestABadScriptIsRefusedWithItsPlace(t *testing.T) {
	for source, want := range map[string]string{
		meta + "\nconst x = ;":                               "x.js:3: SyntaxError",
		meta + "const n: number = 1":                         "x.js:2: SyntaxError",
		meta + "if (x) {\nlog(1)\n":                          "x.js:3: SyntaxError: the script ends too early",
		meta + "}); (function () {":                          "x.js:2: SyntaxError: this } closes nothing",
		meta + "import fs from 'fs'":                         "x.js:2: a workflow cannot import",
		meta + "if (0) await import('fs')":                   "x.js:2: a workflow cannot import",
		meta + "export default 1":                            "x.js:2: a workflow exports only",
		"export const meta = {\nname: title }":               "x.js:2: meta must be a plain object literal",
		"export const meta = { name: `${1}` }":               "x.js:1: meta must be a plain object literal",
		"export const meta = { ...{} }":                      "x.js:1: meta must be a plain object literal",
		"export const meta = make()":                         "x.js:1: meta must be a plain object literal",
		"export const meta = { a: ''['constructor']`x` }":    "x.js:1: meta must be a plain object literal",
		"// nothing\n":                                       "x.js: the script is empty",
		meta + "//" + strings.Repeat("x", script.MaxBytes):   "limit of 1 MB",
		meta + "return " + strings.Repeat("[", 100_000) + "": "x.js",
	} {
		if _, err := script.Parse("x.js", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
}

func TestVariablesAreLimitedAndDataIsNot(t *testing.T) {
	for line, refused := range map[string]bool{"const a# = 1": true, "{ let a = # }": true, "function a#() {}": true, "log({ a#: x.b# })": false} {
		var source strings.Builder
		for n := range 5001 {
			source.WriteString(strings.ReplaceAll(line, "#", strconv.Itoa(n)) + "\n")
		}
		_, err := script.Parse("x.js", source.String())
		if (err != nil) != refused || refused && !strings.HasPrefix(err.Error(), "x.js:5001: the script has more than the limit of 5000 variables") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestWordsInStringsCommentsAndPropertiesAreNotCode(t *testing.T) {
	s, err := script.Parse("x.js", meta+"// Date.now()\nconst o = { import: 1, export: 'import x' }; return `export ${o.import} Math.random()`")
	if err != nil || len(s.Advice) > 0 {
		t.Fatalf("got %+v, %v", s, err)
	}
}

func TestAMissingMetaFieldIsOnlyAWarning(t *testing.T) {
	s, err := script.Parse("x.js", "export const meta = { name: 'n' }\nreturn Date.now()")
	if err != nil || !reflect.DeepEqual(s.Warnings, []string{"x.js:1: meta has no description"}) || !strings.HasPrefix(s.Advice[0], "x.js:2: Date.now") {
		t.Fatalf("got %+v, %v", s, err)
	}
}

func TestModelsAreFoundOnlyWhereACallNamesThem(t *testing.T) {
	s, err := script.Parse("x.js", meta+`const car = { model: "Golf" }
		agent("a", { model: "opus", schema: { model: "string" } }); agent("b", { model: pick() }); agent("c"); x.agent("d", { model: "no" })`)
	if err != nil || !reflect.DeepEqual(s.Models, []string{"opus", ""}) {
		t.Fatalf("got %q, %v", s.Models, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{meta + "return await agent(`a ${1 / 2}`, { model: 'x' })", "export const meta = {", "export const meta =", "#!", "/[/]/", "agent("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if s, err := script.Parse("x.js", source); (s == nil) == (err == nil) {
			t.Fatalf("got %v and %v", s, err)
		}
	})
}
