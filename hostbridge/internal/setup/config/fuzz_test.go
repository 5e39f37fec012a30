package config

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/jsonc"
)

// decoded reads a config without this package's help. A key given twice is refused before any edit.
func decoded(text string) (value any, ok bool) {
	plain := jsonc.ToJSON([]byte(text))
	decoder := json.NewDecoder(strings.NewReader(string(plain)))
	decoder.UseNumber()
	if !json.Valid(plain) || decoder.Decode(&value) != nil {
		return nil, false
	}
	colons := func(text []byte) int { return strings.Count(tokens.ReplaceAllString(string(text), ""), ":") }
	again, _ := json.Marshal(value)
	return value, colons(again) == colons(plain)
}

var tokens = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/`)

func comments(text string) (found []string) {
	for _, token := range tokens.FindAllString(text, -1) {
		if token[0] == '/' {
			found = append(found, strings.TrimSpace(token))
		}
	}
	return found
}

// with returns what a value should become once leaf is set at a path.
func with(value any, path []string, leaf any) any {
	if len(path) == 0 {
		return leaf
	}
	switch parent := value.(type) {
	case []any:
		i, _ := strconv.Atoi(path[0])
		if i == len(parent) {
			parent = append(parent, nil)
		}
		parent[i] = with(parent[i], path[1:], leaf)
		return parent
	case map[string]any:
		parent[path[0]] = with(parent[path[0]], path[1:], leaf)
		return parent
	}
	return map[string]any{path[0]: with(nil, path[1:], leaf)}
}

func FuzzSet(f *testing.F) {
	f.Add("// a\n{\n\t\"a\": 1, // b\n\t\"b\": {\"c\": [1, /* c */ 2,],}, /* d */\n}\n// e", "b.c[2]", `{"x": ["y"]}`)
	f.Add("{\"models\": {/* a */\"aliases\": {\"k\": \"m\" // b, }\r\n}}}", "models.aliases.v1.5", `a"//b`)
	f.Add(`{"a.b": {}, "c": [ /* none */ ]}`, `["a.b"].d.e`, "-1.50")
	f.Add("{ // a\n}", "a", "[1, 2] // b")
	f.Add(`{"a": {/* gone */ "b": 1} /* stays */}`, "a", "true")
	f.Fuzz(func(t *testing.T, text, key, value string) {
		want, ok := decoded(text)
		if _, isObject := want.(map[string]any); !ok || !isObject || !utf8.ValidString(text+" "+key+" "+value) {
			return
		}
		before := parse(text)
		path, err := parseKey(key, before.root)
		if err != nil {
			return
		}
		reading := readings(value)[0]
		leaf, ok := decoded(reading)
		after, err := before.set(path, reading)
		if !ok || err != nil {
			return
		}
		if got, ok := decoded(after.text); !ok || !reflect.DeepEqual(got, with(want, path, leaf)) {
			t.Fatalf("%q = %s gives %q", path, reading, after.text)
		}
		// Only the comments inside the value that was replaced may go.
		old := child(before.root, path...)
		if kept := comments(text[:old.Index] + " " + text[old.Index+len(old.Raw):]); !slices.Equal(comments(after.text), kept) {
			t.Fatalf("%q = %s gives %q, without all of %q", path, reading, after.text, kept)
		}
	})
}
