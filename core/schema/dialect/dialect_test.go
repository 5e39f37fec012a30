package dialect_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema"
	"odw-wasm/core/schema/dialect"
	"odw-wasm/core/schema/schematest"
)

var seeds = flag.Uint64("seeds", 100, "how many random schemas make the round trip")

func parsed(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

func convert(t *testing.T, source []byte, target string, literal bool) abi.Converted {
	t.Helper()
	converted, err := schema.Convert(abi.ConvertRequest{Schema: source, Target: target, Literal: literal})
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s", target, err, source)
	}
	if broken := breaches(target, converted.Schema); broken != nil {
		t.Fatalf("%s: %.1000s\nfrom %.2000s\nsent %.2000s", target, fmt.Sprint(broken), source, converted.Schema)
	}
	return converted
}

// roundTrip checks that the target lets a model say each value, and that the same value comes back.
func roundTrip(t *testing.T, source []byte, target string, literal bool, values ...[]byte) {
	t.Helper()
	sent := parsed(t, convert(t, source, target, literal).Schema)
	asEnforced(target, sent)
	enforced, _ := json.Marshal(sent)
	for _, value := range values {
		answer, err := dialect.Answer(source, value, target, literal)
		if err != nil {
			t.Fatal(err)
		}
		allowed, err := schema.Validate(abi.ValidateRequest{Schema: enforced, Value: answer})
		if err != nil || !allowed.Valid {
			t.Fatalf("%s does not let a model say %.600s\nas %.600s\n%v %v\nfrom %.2500s\nsent %.2500s", target, value, answer, err, allowed.Errors, source, enforced)
		}
		back, err := schema.Decode(abi.DecodeRequest{Schema: source, Target: target, Literal: literal, Text: string(answer)})
		if err != nil || !back.Valid || !reflect.DeepEqual(parsed(t, back.Value), parsed(t, value)) {
			t.Fatalf("%s: %.600s\nsent as %.600s\ncame back as %.600s\n%v %v\nfrom %.2500s", target, value, answer, back.Value, err, back.Errors, source)
		}
	}
}

func TestRealToolsSurviveEveryTarget(t *testing.T) {
	tools, loosened := schematest.Tools(t), 0
	for _, tool := range tools {
		t.Run(tool.Name, func(t *testing.T) {
			var values [][]byte
			if _, err := schema.Validate(abi.ValidateRequest{Schema: tool.InputSchema, Value: []byte("{}")}); err != nil {
				loosened++
				t.Log(err)
				if notes := convert(t, tool.InputSchema, "openai-tool", true).Notes; !strings.Contains(fmt.Sprint(notes), "(ignored)") {
					t.Errorf("no note says what was loosened: %q", notes)
				}
			} else if made, err := schema.Sample(abi.SampleRequest{Schema: tool.InputSchema}); err != nil {
				t.Error(err)
			} else if declared := parsed(t, tool.InputSchema).(object)["properties"]; declared != nil && len(declared.(object)) > 0 {
				values = append(values, made.Value)
			}
			for _, target := range schematest.Targets() {
				roundTrip(t, tool.InputSchema, target, true, values...)
				convert(t, tool.InputSchema, target, false)
			}
		})
	}
	t.Logf("%d tools, of which %d are invalid and were loosened", len(tools), loosened)
}

func TestValidValuesSurviveTheRoundTrip(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, values := schematest.Random(seed, 4)
			for _, target := range schematest.Targets() {
				roundTrip(t, source, target, false, values...)
			}
		})
	}
}

func repeat(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "@", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestAwkwardSchemasSurviveEveryTarget(t *testing.T) {
	record := func(properties string) string { return `{"type":"object","properties":{` + properties + `}}` }
	for name, c := range map[string][2]string{
		"string root":     {`{"type":"string"}`, `"value"`},
		"array root":      {`{"type":"array","items":{"type":"integer"}}`, `[1,2]`},
		"nullable root":   {`{"type":["object","null"],"properties":{"value":{"type":"string"}}}`, `null`},
		"free-form root":  {`{"type":"object"}`, `{"a":[1],"value":2}`},
		"true":            {`true`, `{"value":1}`},
		"many properties": {record(repeat(6000, `"p@":{"type":"string"}`)), `{"p5999":"x"}`},
		"many optional":   {record(repeat(60, `"p@":{"type":["string","null"]}`)), `{"p1":null,"p20":"null","p58":null,"p59":"x"}`},
		"many unions":     {record(repeat(400, `"p@":{"anyOf":[{"type":"string"},{"type":"integer"}]}`)), `{"p1":1,"p398":"1","p399":1}`},
		"many choices":    {record(repeat(4, `"p@":{"enum":[`+repeat(400, `"`+strings.Repeat("x", 40)+`@"`)+`]}`)), `{}`},
		"long names":      {record(repeat(3, `"`+strings.Repeat("n", 200)+`@":{"type":"integer"}`)), `{"` + strings.Repeat("n", 200) + `1":1}`},
		"long prose":      {record(repeat(40, `"p@":{"type":"string","description":"`+strings.Repeat("word ", 1000)+`"}`)), `{"p39":"x"}`},
		"deep": {strings.Repeat(`{"type":"object","properties":{"a":`, 50) + `{"type":"integer"}` + strings.Repeat(`}}`, 50),
			strings.Repeat(`{"a":`, 50) + `1` + strings.Repeat(`}`, 50)},
		"allOf": {`{"allOf":[{"$ref":"#/$defs/a"},{"properties":{"a":{"maximum":3},"b":{"type":"string"}},"required":["b"]}],
			"$defs":{"a":{"type":"object","properties":{"a":{"type":"number","minimum":1}}}}}`, `{"a":2,"b":"x"}`},
		"conditional key": {`{"type":"object","properties":{"a":{"type":"boolean"}},"if":{"required":["a"]},
			"then":{"properties":{"b":{"type":"integer"}},"required":["b"]}}`, `{"a":true,"b":1}`},
		"either key":              {`{"type":"object","properties":{"a":{"type":"string"}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"b":[1]}`},
		"dependent key":           {`{"type":"object","properties":{"a":{"type":"string"}},"dependentRequired":{"a":["b"]}}`, `{"a":"x","b":1}`},
		"unevaluated keys":        {`{"type":"object","allOf":[{"properties":{"a":{"type":"string"}}}],"unevaluatedProperties":{"type":"integer"}}`, `{"a":"x","b":1}`},
		"undeclared required key": {`{"type":"object","required":["a"]}`, `{"a":[1]}`},
		"pattern keys":            {record(`"m":{"type":"object","patternProperties":{"^x":{"type":"integer"}}}`), `{"m":{"x1":1}}`},
		"old drafts": {`{"type":"object","properties":{"n":{"type":"number","minimum":0,"exclusiveMinimum":true,"required":true},
			"t":{"type":"array","items":[{"type":"string"},{"type":"integer"}]},"s":{"type":"string","nullable":true}}}`, `{"n":1,"t":["a",1],"s":null}`},
		"any JSON": {`{"$ref":"#/$defs/j","$defs":{"j":{"anyOf":[{"type":["number","string"]},{"type":"array","items":{"$ref":"#/$defs/j"}},
			{"type":"object","additionalProperties":{"$ref":"#/$defs/j"}}]}}}`, `{"a":[1,{"b":["x"]}]}`},
		"untagged union": {record(`"u":{"anyOf":[{"properties":{"a b":{"type":"array"}},"required":["a b"]},{"properties":{"c":{"type":"string"}}}]}`), `{"u":{"c":"[]"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, target := range schematest.Targets() {
				roundTrip(t, []byte(c[0]), target, false, []byte(c[1]))
			}
		})
	}
}

func TestInvalidToolSchemasAreLoosened(t *testing.T) {
	for _, source := range []string{
		`null`, `"text"`, `{"type":"dict"}`, `{"type":"object","properties":[]}`, `{"properties":{"a":{"type":"strng"}},"required":"a"}`,
		`{"properties":{"a":{"$ref":"https://example.invalid/a.json"},"b":{"type":"string","pattern":"("},"c":7,"d":{"anyOf":[]}}}`,
	} {
		for _, target := range schematest.Targets() {
			if notes := convert(t, []byte(source), target, true).Notes; !strings.Contains(fmt.Sprint(notes), "(ignored)") {
				t.Errorf("%s on %s has no note: %q", source, target, notes)
			}
		}
	}
}

func TestOrderAndDescriptionsAreKept(t *testing.T) {
	const source = `{"type":"object","properties":{"z":{"description":"Zed.","type":"string","minLength":2},"format":{"type":"integer"},` +
		`"encrypted":{"type":"boolean","encrypted":true}},"required":["z","format","encrypted"]}`
	got := convert(t, []byte(source), "openai-strict", false)
	const want = `{"type":"object","properties":{"z":{"description":"Zed.\n(minLength: 2)","type":"string"},"format":{"type":"integer"},` +
		`"encrypted":{"type":"boolean"}},"required":["z","format","encrypted"],"additionalProperties":false}`
	if string(got.Schema) != want || fmt.Sprint(got.Notes) != "[#/properties/z: moved to the description: minLength]" {
		t.Errorf("got %s %q", got.Schema, got.Notes)
	}
}

func TestAFoldedUnionKeepsWhatItsBranchesAreFor(t *testing.T) {
	const source = `{"oneOf":[{"description":"Stops it.","properties":{"a":{}}},{"description":"Heats it.","properties":{"b":{}},"required":["b"]}]}`
	if sent := convert(t, []byte(source), "anthropic-tool", true).Schema; !strings.Contains(string(sent), "(a?: Stops it.) or (b: Heats it.)") {
		t.Errorf("sent %s", sent)
	}
}

func TestASchemaInADescriptionStandsAlone(t *testing.T) {
	const level = `"$defs":{"level":{"enum":["low","high"]}`
	for _, c := range []struct{ source, lead, right, wrong string }{
		{`{"$ref":"#/$defs/node",` + level + `,"node":{"type":"object","properties":{"level":{"$ref":"#/$defs/level"},"all":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`,
			"Its schema: ", `[{"level":"low","all":[{}]}]`, `[{"all":[{"level":"odd"}]}]`},
		{`{"type":"object","properties":{"$ref":{"const":{"$ref":"#"}},"all":{"type":"array","items":{"$ref":"#"}}}}`,
			"Its schema: ", `[{"$ref":{"$ref":"#"},"all":[]}]`, `[{"all":[[]]}]`},
		{`{"type":"array","items":{"type":"string"},"contains":{"$ref":"#/$defs/level"},` + level + `}}`, "contains: ", `"low"`, `"odd"`},
		{`{"type":"array","prefixItems":[{"$ref":"#/$defs/level"}],"items":false,` + level + `}}`, "in order: ", `"low"`, `"odd"`},
	} {
		_, rest, _ := strings.Cut(string(convert(t, []byte(c.source), "anthropic-strict", false).Schema), c.lead)
		var description string
		var quoted json.RawMessage
		if json.NewDecoder(strings.NewReader(`"`+rest)).Decode(&description) != nil || json.NewDecoder(strings.NewReader(description)).Decode(&quoted) != nil {
			t.Fatalf("no schema follows %q in %s", c.lead, rest)
		}
		for value, want := range map[string]bool{c.right: true, c.wrong: false} {
			if got, err := schema.Validate(abi.ValidateRequest{Schema: quoted, Value: []byte(value)}); err != nil || got.Valid != want {
				t.Errorf("%s on %s: %v, %v", quoted, value, got, err)
			}
		}
	}
}

func TestTheCheckerObjects(t *testing.T) {
	const raw = `{"type":"object","properties":{"a[b]":{"type":"array"}},"oneOf":[{}]}`
	for _, target := range schematest.Targets() {
		if found := breaches(target, []byte(raw)); len(found) < 2 {
			t.Errorf("%s: only %q", target, found)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for seed := range uint64(11) {
		source, _ := schematest.Random(seed, 0)
		f.Add(source, uint8(seed), seed%2 == 0)
	}
	f.Add([]byte(`{"a":["string"],"b?":{"c":"any"}}`), uint8(0), false)
	f.Fuzz(func(t *testing.T, source []byte, pick uint8, literal bool) {
		target := schematest.Targets()[int(pick)%len(schematest.Targets())]
		converted, err := schema.Convert(abi.ConvertRequest{Schema: source, Target: target, Literal: literal})
		if err == nil && json.Unmarshal(source, new(any)) == nil {
			if broken := breaches(target, converted.Schema); broken != nil {
				t.Fatalf("%s: %q in %s", target, broken, converted.Schema)
			}
		}
	})
}
