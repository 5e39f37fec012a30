package schema_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema"
	"odw-wasm/core/schema/schematest"
)

func wantFailure(t *testing.T, err error, code, words string) {
	t.Helper()
	if failure, ok := errors.AsType[*abi.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, words) {
		t.Errorf("got %.300v, want %s with %q", err, code, words)
	}
}

func TestShorthand(t *testing.T) {
	record := func(properties string, required ...string) string {
		names, _ := json.Marshal(append([]string{}, required...))
		return `{"type":"object","properties":{` + properties + `},"required":` + string(names) + `}`
	}
	const text, texts = `{"type":"string"}`, `{"type":"array","items":{"type":"string"}}`
	for sketch, want := range map[string]string{
		`{"findings":"array"}`:                     record(`"findings":{"type":"array"}`, "findings"),
		`{"tags":["string"]}`:                      record(`"tags":`+texts, "tags"),
		`{"z":{"a":"string"},"b":"any"}`:           record(`"z":`+record(`"a":`+text, "a")+`,"b":{}`, "z", "b"),
		`{"type":"string","file":"string"}`:        record(`"type":`+text+`,"file":`+text, "type", "file"),
		`{"type":"string","description":"string"}`: record(`"type":`+text+`,"description":`+text, "type", "description"),
		`{"items":["string"]}`:                     record(`"items":`+texts, "items"),
		`{"required":"boolean"}`:                   record(`"required":{"type":"boolean"}`, "required"),
		`{"type":{"enum":["a"]}}`:                  record(`"type":{"enum":["a"]}`, "type"),
		`{"title":"string","items":` + texts + `}`: record(`"title":`+text+`,"items":`+texts, "title", "items"),
		`{"items":[{"a":` + text + `}]}`:           record(`"items":{"type":"array","items":`+record(`"a":`+text, "a")+`}`, "items"),
		`{"a?":"string[]","b":"string?"}`:          record(`"a":` + texts + `,"b":` + text),
		`"string|null"`:                            `{"anyOf":[` + text + `,{"type":"null"}]}`,
		`["string"]`:                               texts,
		`{}`:                                       `{"type":"object"}`,
		// These are JSON Schema already.
		text: "", `{"type":"string","description":"A name."}`: "", `{"enum":["string"],"type":"string"}`: "", `{"enum":["a","b"]}`: "",
		`{"properties":{"a":` + text + `}}`: "", `{"type":["string","null"]}`: "", `{"type":"string","default":"x"}`: "",
	} {
		if want == "" {
			want = sketch
		}
		if got, err := schema.Convert(abi.ConvertRequest{Schema: []byte(sketch)}); err != nil || string(got.Schema) != want {
			t.Errorf("%s: got %s, %v", sketch, got.Schema, err)
		}
	}
}

func TestUnusableSchemasAreRefusedBeforeSpending(t *testing.T) {
	for source, words := range map[string]string{
		`{"a":{"b":"strng"}}`:                        `#/a/b: "strng" is not a type`,
		`{"type":"string","file":"text"}`:            `"text" is not a type`,
		`{"type":"objet"}`:                           `"objet" is not a type`,
		`{"a":["low","high"]}`:                       `{"enum": ["low","high"]}`,
		`{"type":"array","items":{"file":"string"}}`: `#/items: "file" is not a keyword`,
		`{"a":5}`: `5 is not a type`,
		`null`:    `null is not a type`,
		`false`:   `no value can fit`,
		`{"type":"object","properties":{"a":{"type":"strng"}}}`:                           `#/properties/a: "strng" is not a type`,
		`{"type":"object","properties":{},"requiredd":["a"]}`:                             `did you mean "required"`,
		`{"type":"object","propertes":{"a":{"type":"string"}}}`:                           `did you mean "properties"`,
		`{"type":"object","properties":{},"required":"a"}`:                                `must be an array of property names`,
		`{"type":"string","pattern":"("}`:                                                 `cannot be read`,
		`{"$ref":"https://example.invalid/s.json"}`:                                       `none is fetched`,
		`{"type":"string","enum":[1]}`:                                                    `leave no value`,
		`{"a":{"type":"integer","minimum":1.2,"maximum":1.8}}`:                            `no integer lies between`,
		`{"type":"array","minItems":3,"maxItems":2}`:                                      `minItems is above maxItems`,
		`{"allOf":[{"type":"string"},{"type":"number"}]}`:                                 `leave no value`,
		`{"type":"object","properties":{},"required":["a"],"additionalProperties":false}`: `"a" is required but`,
	} {
		_, err := schema.Convert(abi.ConvertRequest{Schema: []byte(source)})
		wantFailure(t, err, abi.CodeBadSchema, words)
	}
	_, err := schema.Convert(abi.ConvertRequest{Schema: []byte(`"string"`), Target: "openai"})
	wantFailure(t, err, abi.CodeBadRequest, "openai-strict")
}

func TestLiteralSchemasAreNeverShorthand(t *testing.T) {
	for _, source := range []string{`{}`, `{"description":"x"}`, `{"type":"object"}`} {
		got, err := schema.Convert(abi.ConvertRequest{Schema: []byte(source), Target: "openai-strict", Literal: true})
		if err != nil || !strings.Contains(string(got.Schema), `"properties":{}`) {
			t.Errorf("%s: got %s, %v", source, got.Schema, err)
		}
		back, err := schema.Decode(abi.DecodeRequest{Schema: []byte(source), Target: "openai-strict", Literal: true})
		if err != nil || !back.Valid || string(back.Value) != "{}" {
			t.Errorf("%s: no arguments gave %v, %v", source, back, err)
		}
	}
}

func TestViolationsNameThePathAndWhatWasWanted(t *testing.T) {
	const tagged = `{"oneOf":[{"properties":{"op":{"const":"a"},"n":{"type":"integer"}}},{"properties":{"op":{"const":"b"}}}]}`
	for _, c := range [][3]string{
		{`{"properties":{"a/b":{"items":{"enum":["x","y"]}},"n":{"maximum":1},"s":{"type":"string"}},"required":["s"],"additionalProperties":false}`,
			`{"a/b":["x","z"],"n":2,"o":1}`,
			`{/s the required property "s" is missing; it must be a string} {/a~1b/1 must be one of "x", "y", but is the string "z"} ` +
				`{/n must be at most 1, but is 2} {/o the property "o" is not allowed; the properties are a/b, n, s}`},
		{tagged, `{"op":"a","n":"1"}`, `{/n must be an integer, but is the string "1"}`},
		{tagged, `{"op":"c"}`, `{/op must be one of "a", "b", but is the string "c"}`},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `[]`, `{ must be a string or null, but is an array}`},
		{`{"minItems":3,"uniqueItems":true}`, `[1,1.0]`, `{ has too few items: 2, and must have at least 3} {/1 repeats item 0; the items must all differ}`},
		{`{"multipleOf":0.01}`, `19.99`, ``},
		{`{"multipleOf":0.01}`, `19.995`, `{ must be a multiple of 0.01, but is 19.995}`},
		{`{"pattern":"^(?!\\.)(?=.*\\d)[\\w.\\u00e9]+$"}`, `"é1"`, ``},
		{`{"pattern":"^(?!\\.)[\\w.]+$"}`, `".a"`, `{ must match the pattern ^(?!\.)[\w.]+$, but is the string ".a"}`},
		{`{"pattern":"^(a)\\1.{0,5000}(?<!b)$"}`, `"aa"`, ``},
		{`{"properties":{"a":{"type":"integer"}}}`, `{"a":1,"a":"x"}`, `{/a must be an integer, but is the string "x"}`},
		{`{"maximum":1}`, `1e999`, `{ must be at most 1, but is 1e999}`},
	} {
		got, err := schema.Validate(abi.ValidateRequest{Schema: []byte(c[0]), Value: []byte(c[1])})
		if err != nil || fmt.Sprint(got.Errors) != "["+c[2]+"]" || got.Valid != (c[2] == "") {
			t.Errorf("%s on %s: got %v, %v", c[0], c[1], got, err)
		}
	}
}

// doubling is a schema whose references, written out, double at each of its levels.
func doubling(levels int, level string) []byte {
	defs := fmt.Sprintf(`"%d":{"type":"string"}`, levels)
	for i := range levels {
		defs += fmt.Sprintf(`,"%d":`, i) + strings.ReplaceAll(level, "@", fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1))
	}
	return []byte(`{"$ref":"#/$defs/0","$defs":{` + defs + `}}`)
}

func nested(depth int, opening, middle, closing string) string {
	return strings.Repeat(opening, depth) + middle + strings.Repeat(closing, depth)
}

func TestUnboundedWorkIsRefused(t *testing.T) {
	for _, c := range []struct{ source, code, words string }{
		{`{"$ref":"#"}`, abi.CodeBadSchema, "cycle"},
		{`{"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/b"}]},"b":{"$ref":"#/$defs/a"}},"items":{"$ref":"#/$defs/a"}}`, abi.CodeBadSchema, "cycle"},
		{string(doubling(40, `{"allOf":[@,@]}`)), abi.CodeBadSchema, "expand"},
		{string(doubling(40, `{"properties":{"a":@,"b":@}}`)), abi.CodeBadSchema, "expand"},
		{string(doubling(200, `@`)), abi.CodeBadSchema, "chain"},
		{nested(129, `{"items":`, `true`, `}`), abi.CodeTooLarge, "128"},
		{`{"description":"` + strings.Repeat("x", abi.MaxSchemaBytes) + `"}`, abi.CodeTooLarge, "1 MB"},
	} {
		source := []byte(c.source)
		_, err := schema.Convert(abi.ConvertRequest{Schema: source, Target: "gemini"})
		wantFailure(t, err, c.code, c.words)
		_, err = schema.Decode(abi.DecodeRequest{Schema: source, Text: "1"})
		wantFailure(t, err, c.code, c.words)
		_, err = schema.Validate(abi.ValidateRequest{Schema: source, Value: []byte("1")})
		wantFailure(t, err, c.code, c.words)
		_, err = schema.Sample(abi.SampleRequest{Schema: source})
		wantFailure(t, err, c.code, c.words)
	}
	_, err := schema.Decode(abi.DecodeRequest{Schema: []byte(`"any"`), Text: strings.Repeat(" ", abi.MaxTextBytes+1)})
	wantFailure(t, err, abi.CodeTooLarge, "16 MB")
	_, err = schema.Validate(abi.ValidateRequest{Schema: []byte(`true`), Value: []byte("[" + strings.Repeat("0,", 1_000_000) + "0]")})
	wantFailure(t, err, abi.CodeTooLarge, "1,000,000")
	_, err = schema.Validate(abi.ValidateRequest{
		Schema: []byte(`{"anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`), Value: []byte(nested(60, "[", "", "]")),
	})
	wantFailure(t, err, abi.CodeTooLarge, "too long")
}

func TestReferencesBelowTheLimitConvertToBoundedOutput(t *testing.T) {
	for _, target := range schematest.Targets() {
		got, err := schema.Convert(abi.ConvertRequest{Schema: doubling(15, `{"description":"Some words.","properties":{"a":@,"b":@}}`), Target: target})
		if err != nil || len(got.Schema) > 1<<20 {
			t.Errorf("%s: %d bytes, %v", target, len(got.Schema), err)
		}
	}
}

func TestDeepTaggedUnionsAreChecked(t *testing.T) {
	const expression = `{"oneOf":[{"type":"number"},{"$ref":"#/$defs/neg"},{"$ref":"#/$defs/abs"}],"$defs":{
		"neg":{"type":"object","properties":{"of":{"$ref":"#"},"op":{"const":"neg"}},"required":["op","of"]},
		"abs":{"type":"object","properties":{"of":{"$ref":"#"},"op":{"const":"abs"}},"required":["op","of"]}}}`
	for leaf, errors := range map[string]int{"1": 0, "null": 1} {
		got, err := schema.Validate(abi.ValidateRequest{Schema: []byte(expression), Value: []byte(nested(100, `{"op":"abs","of":`, leaf, "}"))})
		if err != nil || len(got.Errors) != errors || errors > 0 && got.Errors[0].Path != strings.Repeat("/of", 100) {
			t.Errorf("%s: got %v, %v", leaf, got, err)
		}
	}
}

func FuzzValidate(f *testing.F) {
	for seed := range uint64(8) {
		source, values := schematest.Random(seed, 1)
		f.Add(source, values[0])
	}
	f.Add([]byte(`{"$id":"a","not":{"$dynamicRef":"#b"},"$defs":{"b":{"$dynamicAnchor":"b","pattern":"^(?=a)\\u00e9{2}"}}}`), []byte(`"a"`))
	f.Fuzz(func(t *testing.T, source, value []byte) {
		if got, err := schema.Validate(abi.ValidateRequest{Schema: source, Value: value}); err == nil && got.Valid != (len(got.Errors) == 0) {
			t.Fatal(got)
		}
	})
}
