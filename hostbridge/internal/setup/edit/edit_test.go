package edit_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/setup/edit"
)

var (
	key   = []string{"servers", "odw"}
	entry = edit.Table{{Name: "command", Value: "x"}}
)

func parse(t *testing.T, syntax edit.Syntax, text string) edit.Document {
	t.Helper()
	doc, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc
}

func TestAnEntryIsLaidOutLikeItsNeighbours(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		syntax        edit.Syntax
		before, after string
	}{
		{edit.JSONC, "", "{\n  \"servers\": {\n    \"odw\": {\n      \"command\": \"x\"\n    }\n  }\n}\n"},
		{edit.JSONC, "{\r\n\t\"servers\": {}\r\n}", "{\r\n\t\"servers\": {\r\n\t\t\"odw\": {\r\n\t\t\t\"command\": \"x\"\r\n\t\t}\r\n\t}\r\n}"},
		{edit.JSONC, "{\n \"servers\": { // mine\n  \"a\": 1\n }\n}", "{\n \"servers\": { // mine\n  \"odw\": {\n   \"command\": \"x\"\n  },\n  \"a\": 1\n }\n}"},
		{edit.JSONC, `{"servers":{}}`, `{"servers":{"odw": {"command": "x"}}}`},
		{edit.JSONC, `{"servers":{"a":1},"servers":{ "b":2 }}`, `{"servers":{"a":1},"servers":{ "odw": {"command": "x"}, "b":2 }}`},
		{edit.JSON5, `{'serv\x65rs':{a:+.5,}}`, `{'serv\x65rs':{"odw": {"command": "x"}, a:+.5,}}`},
		{edit.TOML, "a = 1 # last", "a = 1 # last\n\n[servers.odw]\ncommand = \"x\""},
		{edit.TOML, "servers.a.b = 1\r\n", "servers.a.b = 1\r\n\r\n[servers.odw]\r\ncommand = \"x\"\r\n"},
		{edit.TOML, "servers = { a = 1 }\n", "servers = { odw = { command = \"x\" }, a = 1 }\n"},
	} {
		after, trace, err := parse(t, c.syntax, c.before).Insert(key, entry)
		if after != c.after || err != nil {
			t.Errorf("%q became %q, not %q: %v", c.before, after, c.after, err)
		} else if back := parse(t, c.syntax, after).Remove(key, trace); back != c.before {
			t.Errorf("%q came back as %q", c.before, back)
		}
	}
}

func TestAnEntryIsRemovedWhereverItHasBeenMoved(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		syntax        edit.Syntax
		before, after string
	}{
		{edit.JSONC, "{\"servers\": {\n  \"a\": 1, // mine\n  \"odw\": {}\n}}", "{\"servers\": {\n  \"a\": 1 // mine\n}}"},
		{edit.JSONC, "{\"servers\": { // mine\n  \"odw\": {}, \"b\": 2\n}}", "{\"servers\": { // mine\n  \"b\": 2\n}}"},
		{edit.JSONC, `{"servers": {"a": 1, "odw": {} /* , */ , "b": 2}}`, `{"servers": {"a": 1,  /* , */  "b": 2}}`},
		{edit.JSONC, "{\"a\": 1, \"servers\": { // mine\n\"odw\": {}\n}}", "{\"a\": 1, \"servers\": { // mine\n}}"},
		{edit.JSONC, `{"a": 1,"servers": {"odw": {}}}`, `{"a": 1}`},
		{edit.TOML, "[a]\n\n[servers.odw]\nargs = [\n  1,\n]\n\n# on b\n[b]\n\n[servers.'odw'.env]\nK = '''\n[c]'''\n", "[a]\n\n# on b\n[b]\n"},
		{edit.TOML, "[servers]\nodw.command = 'x'\na = 1\nodw.args = []\n", "[servers]\na = 1\n"},
		{edit.TOML, "servers = { a = 1, odw = { b = 2 } }", "servers = { a = 1 }"},
		{edit.TOML, "a = 1\n\n[servers.odw]\nb = 2\n[c]\n", "a = 1\n\n[c]\n"},
	} {
		if after := parse(t, c.syntax, c.before).Remove(key, edit.Trace{Parents: 1, Opened: true}); after != c.after {
			t.Errorf("%q became %q, not %q", c.before, after, c.after)
		}
	}
}

func TestWhatIsMalformedIsNamedByLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		syntax     edit.Syntax
		text, want string
	}{
		{edit.JSONC, "{\n\"a\": 1\n\"b\": 2}", "3: a comma or }"},
		{edit.JSONC, "{\n\"a\": [1,\n\n", "2: the file ends too soon"},
		{edit.JSONC, "{\n\"a\": \"C:\\Users\"}", "2: this string has a bad escape"},
		{edit.JSONC, "{\na: 1}", "2: a name in quotes"},
		{edit.JSONC, "{\n\"a\": 01}", "2: a value should be here"},
		{edit.JSONC, "{}\n{}", "2: nothing may follow"},
		{edit.JSONC, "// mine\r{\r}\r", "1: this comment's line ends in CR"},
		{edit.JSON5, "{\n/* a: 1}", "2: this comment never ends"},
		{edit.JSON5, "{a:" + strings.Repeat("[", 1<<20), "1: values are nested"},
		{edit.TOML, "a = 1\nb = \n", "2: "},
		{edit.TOML, "[a]\n\n[a]\n", "3: "},
		{edit.TOML, "a = 1\n[[servers]]\n", "2: servers must be a table"},
	} {
		doc, err := c.syntax.Parse(c.text)
		if err == nil {
			_, _, err = doc.Insert(key, entry)
		}
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func FuzzInsertThenRemove(f *testing.F) {
	for _, seed := range []string{"", "// only\n", "{ }", "{\v}", "{\r}", "{\n\t\"servers\": {/* a */},\r\n}", "{servers:{'a':[1,],},}", "[servers]\na.b = 1 # c", "\uFEFFservers = {}\n", "# Notes\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, syntax := range []edit.Syntax{edit.JSONC, edit.JSON5, edit.TOML} {
			doc, err := syntax.Parse(text)
			if err != nil || doc.Get(key...) != nil {
				continue
			}
			after, trace, err := doc.Insert(key, entry)
			if err != nil {
				continue
			}
			if doc = parse(t, syntax, after); doc.Get("servers", "odw", "command") != "x" || doc.Remove(key, trace) != text {
				t.Fatalf("%s: %q became %q, then %q", syntax, text, after, doc.Remove(key, trace))
			}
		}
		if page, err := edit.ParseMarkdown(text); err == nil && page.WithoutBlock() == text {
			page, err = edit.ParseMarkdown(page.WithBlock("a\n\nb\n"))
			if body, _ := page.Block(); err != nil || body != "a\n\nb\n" || page.WithoutBlock() != text {
				t.Fatalf("%q came back as %q: %v", text, page.WithoutBlock(), err)
			}
		}
	})
}

func FuzzReadsWhatEncodingJSONDoes(f *testing.F) {
	f.Add(`{"a": [1.0, -2E+3, null, true], "a\u00e9": {"": "\"\\/\ud83d\ude00"}, "a": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); !utf8.ValidString(text) || len(text) > 2000 || !json.Valid([]byte(text)) || decoder.Decode(&want) != nil || want == nil {
			return
		}
		for _, syntax := range []edit.Syntax{edit.JSONC, edit.JSON5} {
			if got := parse(t, syntax, text).Get(); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %v, want %v", syntax, got, want)
			}
		}
	})
}

// The user or the host may have moved and respelled our entry.
func FuzzChangesOnlyTheEntry(f *testing.F) {
	for _, seed := range []string{
		"{\"a\": 1, \"servers\": { // mine\n\"b\": [], \"odw\": {\"command\": \"x\"} /* , */ , \"c\": 2,\n}}", "{servers:{\r\n odw:{command:'x'}\r\n}}",
		"a = 1\n[servers.odw]\ncommand = 'x' # c\n\n[b]\nc = 2\n[servers.odw.env]\nK = 1\n", "[servers]\nodw.command = 'x'\nb = 1\n",
		"servers = { a = 1, odw = { command = 'x' }, b = 2 }\n", "servers = {\n a = 1, # one\n odw.command = 'x' # two\n , b = 2\n}\n",
	} {
		f.Add(seed, uint8(1), true)
	}
	f.Fuzz(func(t *testing.T, text string, parents uint8, opened bool) {
		for _, syntax := range []edit.Syntax{edit.JSONC, edit.JSON5, edit.TOML} {
			doc, err := syntax.Parse(text)
			if err != nil {
				continue
			} else if _, ok := doc.Get("servers", "odw", "command").(string); !ok {
				continue
			}
			replaced, _ := doc.Replace([]string{"servers", "odw", "command"}, `"new"`)
			removed := doc.Remove(key, edit.Trace{Parents: int(parents % 3), Opened: opened})
			if parse(t, syntax, replaced).Get("servers", "odw", "command") != "new" || syntax == edit.TOML && parse(t, syntax, removed).Get(key...) != nil {
				t.Fatalf("%s: %q became %q and %q", syntax, text, replaced, removed)
			}
			if strings.Count(text, "servers") > 1 && syntax != edit.TOML {
				continue // a member that a later one hid may come to light
			}
			for _, after := range []string{replaced, removed} {
				if got, want := others(parse(t, syntax, after)), others(parse(t, syntax, text)); got != want {
					t.Fatalf("%s: %q became %q, which means %s and not %s", syntax, text, after, got, want)
				}
			}
		}
	})
}

// others spells all that a config holds beside our entry.
func others(doc edit.Document) string {
	all, _ := doc.Get().(map[string]any)
	servers, _ := all["servers"].(map[string]any)
	if delete(servers, "odw"); len(servers) == 0 {
		delete(all, "servers")
	}
	return fmt.Sprint(all)
}
