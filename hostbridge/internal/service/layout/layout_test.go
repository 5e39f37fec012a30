package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/service/layout"
)

// sketch writes a tree as kind(children), with plain text bare.
func sketch(node layout.Node) string {
	if node.Kind == layout.Plain {
		return node.Text
	}
	var parts []string
	if node.Text != "" {
		parts = append(parts, node.Text)
	}
	for _, child := range node.Children {
		parts = append(parts, sketch(child))
	}
	if node.Level > 0 {
		return fmt.Sprintf("%s%d(%s)", node.Kind, node.Level, strings.Join(parts, ";"))
	}
	return fmt.Sprintf("%s(%s)", node.Kind, strings.Join(parts, ";"))
}

func TestDataIsShownAsWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, text string }{
		{"", "a**b + c**d"},
		{"", "__init__.py"},
		{"", "src/**/*.go and lib/**/*.go"},
		{"", "- old\n+ new"},
		{"", "- old\n- older\n+ new"},
		{"", "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-old `a`\n+new"},
		{"", "# Adds them up\ndef add(*a, **k):\n    return `a`"},
		{"", "# a comment\nimport os"},
		{"", "#!/bin/sh\n\n## setup\n\necho hi"},
		{"", "steps:\n  - one\n  - two"},
		{"", `{"a": "**b**"}`},
		{"", `^\d+\.\d+\*$`},
		{"", "## Uses\n\nname | test\n--|--\na | `x || lost`"},
		{"", "Look at these lines:\n\n1. first\n40. fortieth"},
		{"", "## Run\n\n```rm -rf build\n```"},
		{"how", "echo `date`"},
		{"newCode", "## heading\n\n- a\n- b"},
		{"", strings.Repeat("> ", 50_000) + "`a`"},
		{"", strings.Repeat("a|", 10_000) + "\n" + strings.Repeat("-|", 10_000) + strings.Repeat("\nb", 50_000)},
	} {
		if node := layout.Text(c.name, c.text); node.Text != c.text || node.Kind != layout.Words && node.Kind != layout.Block {
			t.Errorf("%.80q became %.200s", c.text, sketch(node))
		}
	}
}

func TestProseIsLaidOut(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"It is **bad**, *very*: see `a|b`.":                       "paragraph(It is ;strong(bad);, ;emphasis(*;very;*);: see ;code(a|b);.)",
		"## In __init__.py\n\na**b + c**d, src/**/a and lib/**/b": "heading2(In __init__.py);paragraph(a**b + c**d, src/**/a and lib/**/b)",
		"````md\n```js\na\n```\n````\n\nafter":                    "block(```js\na\n```);paragraph(after)",
		"a | b\n--|--\n1 | `x\\|y`":                               "table(row(cell(a);cell(b));row(cell(1);cell(code(x|y))))",
		"3. a\n   - b\n4. c\nd":                                   "numbers3(item(paragraph(a);bullets(item(paragraph(b))));item(paragraph(c\nd)))",
		"- **Note:** a\n- ***b***":                                "bullets(item(paragraph(strong(Note:); a));item(paragraph(emphasis(strong(b)))))",
		"这是**重要**的":                                               "paragraph(这是;strong(重要);的)",
		"## x\n<b>a</b> &lt; ![i](http://e.com) [l]\n\n[l]: /x":   "heading2(x);paragraph(<b>a</b> &lt; ![i](http://e.com) [l]);paragraph([l]: /x)",
	} {
		if got := sketch(layout.Text("", text)); got != "prose("+want+")" {
			t.Errorf("%q became\n%q, not\n%q", text, got, want)
		}
	}
}

func TestProseKeepsWhatIsNoMarkup(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`It matches ^\d+\.\d+$ in \\server\share\.config, and a\*.`, "make all \\\nDEBUG=1", ">= 5 fails", ">>> f(1)", "See *_test.go and test_* here",
	} {
		if got, want := sketch(layout.Text("", "## x\n\n"+text)), "prose(heading2(x);paragraph("+text+"))"; got != want {
			t.Errorf("got %q, not %q", got, want)
		}
	}
	for text, want := range map[string]string{
		"## x\n> a\n>\n> b":    "heading2(x);quote(paragraph(a);paragraph(b))",
		"1. a\n\t1. b\n\t2. c": "numbers1(item(paragraph(a);numbers1(item(paragraph(b));item(paragraph(c)))))",
		"1. a\n1. b":           "numbers1(item(paragraph(a));item(paragraph(b)))",
		"a|b\n-|-\nx\\|y|z":    "table(row(cell(a);cell(b));row(cell(x|y);cell(z)))",
	} {
		if got := sketch(layout.Text("", text)); got != "prose("+want+")" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAsterisksThatMayBeCodeStay(t *testing.T) {
	t.Parallel()
	var shown func(layout.Node) string
	shown = func(node layout.Node) string {
		for _, child := range node.Children {
			node.Text += shown(child)
		}
		return node.Text
	}
	for _, text := range []string{
		"It reads *ptr, which is a char* here", "*Node is a char*", "Find *test* and *.go", "It is a *b* c", "f(*args)\ntakes a void*",
		"**argv is a char**", "Pass **kwargs, or a Node** there", "**A is a double**", "**Node is a char**", "**out is a size_t**", "(**p,int**)", "***p is a char***", "**p, *q and int* or int**",
	} {
		for _, before := range []string{"", "## x\n\n", "## x\n\n- "} {
			if got := shown(layout.Text("", before+text)); !strings.HasSuffix(got, text) {
				t.Errorf("%q is shown as %q", before+text, got)
			}
		}
	}
	for _, text := range []string{"**not**", "**Missing check**", "**SQL injection** there", "**do not merge.**", "a **critical issue** there", "**12 of 30**", "**`a` is wrong**", "***never***"} {
		if got := shown(layout.Text("", text)); strings.Contains(got, "*") {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}

func TestAListOfObjectsIsATableOfData(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		`[{"a":"**b** c"},null,{"severity":"high"}]`:                "records(row(words(a);words(severity));row(words(**b** c);words());literal(null);row(words();severity4(high)))",
		`[{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1}]`: "records(",
		`{"a":"","b":" \n"}`:                           `fields(field(a;literal(""));field(b;literal(" \n")))`,
		`["**b** c",1,[]]`:                             "values(prose(paragraph(strong(b); c));literal(1);literal([]))",
		`{"n":12345678901234567890,"summary":"**b**"}`: "fields(field(n;literal(12345678901234567890));field(summary;prose(paragraph(strong(b)))))",
	} {
		if got := sketch(layout.Value("", gjson.Parse(value), func(severity string) int { return len(severity) })); !strings.HasPrefix(got, want) {
			t.Errorf("%s became\n%s, not\n%s", value, got, want)
		}
	}
}

// BenchmarkAwkwardText has texts of the longest size that is parsed, of the kinds that parsers are slow on.
func BenchmarkAwkwardText(b *testing.B) {
	for name, text := range map[string]string{
		"report":    strings.Repeat("## A\n\nSome **bold** words, and `code`.\n\n- one\n- two\n\n", 2000),
		"openers":   strings.Repeat("*a\n", 9000),
		"closers":   strings.Repeat("a*\n", 9000),
		"backticks": strings.Repeat("``` ` a ``", 19_000),
		"cells":     "a|b\n-|-\n" + strings.Repeat("`\\|`|b\n", 2000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				layout.Text("", text)
			}
		})
	}
}

// FuzzText wants no panic, and data to stay as it was written.
func FuzzText(f *testing.F) {
	f.Add("*\xa6")
	f.Add(">\t1.")
	f.Add("100. a\n\n\t\t1.")
	f.Add("## a\n> 1. x\\\n>\t2. y\n\na|b\n-|-\n`x\\|`|*y*")
	f.Fuzz(func(t *testing.T, text string) {
		if node := layout.Text("", text); node.Kind != layout.Prose && node.Text != text {
			t.Errorf("%q became %s", text, sketch(node))
		}
	})
}
