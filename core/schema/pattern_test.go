package schema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema"
)

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func withPattern(pattern string) []byte {
	return []byte(`{"type":"string","pattern":` + quoted(pattern) + `}`)
}

func TestPatternsMeanWhatTheyDoInJavaScript(t *testing.T) {
	long := strings.Repeat("é", 1500)
	for _, c := range []struct{ pattern, fits, misses string }{
		{`(?<=\$)\d+`, "costs $5", "costs 5"},
		{`^\w+(?<!_test)\.go$`, "a.go", "a_test.go"},
		{`^(?<first>\w)(?<=^[a-c]+)\w*\k<first>$`, "bomb", "dead"},
		{`\d(?=px)`, "3px", "3em"},
		{`^(?:(?!TODO).)*$`, long, long + "TODO"},
		{`^a$|^(?!b).$`, "c", "b"},
		{`^(['"]).*?\1$`, `'a'`, `'a"`},
		{`^(?:(a)|b)+\1$`, "ab", "aba"}, // each round forgets the groups of the last
		{`^(?=(a+))\1b|^(?=(c+))\2c`, "aab", "cc"},
		{`^[12]{2}(?<=\1(\d))$`, "11", "12"},
		{`^(?i:(a)\1)$`, "aA", "ab"},
		{`^(?:a*)*(?<!a)b`, "b", "aab"},
		{`^.{1200,1500}$`, long, long + "é"},
		{`^(?:\u{e9}{100}){15}$`, long, long[2:]},
		{`^.$`, "😀", "\r"},
		{`^(?s:.).$`, "\ra", "a\u2028"},
		{`^[\S]$`, "a", "\u00a0"},
		{`^[\s-_]$`, "-", "A"},
		{`^a[]?]$`, "a]", "a?"},
		{`^[[:alpha:].]+\Q.(\E$`, "a..(", "a.b("},
		{`^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, "👍🏽", "ok"},
		{`^[^\P{Alphabetic}a]\P{White_Space}$`, "éé", "aé"},
	} {
		for text, want := range map[string]bool{c.fits: true, c.misses: false} {
			got, err := schema.Validate(abi.ValidateRequest{Schema: withPattern(c.pattern), Value: []byte(quoted(text))})
			if err != nil || got.Valid != want || !want && !strings.HasPrefix(got.Errors[0].Message, "must match the pattern") {
				t.Errorf("%s on %.20q: got %v, %v", c.pattern, text, got, err)
			}
		}
		if _, err := schema.Sample(abi.SampleRequest{Schema: withPattern(c.pattern)}); err != nil {
			t.Errorf("%s cannot be rehearsed: %v", c.pattern, err)
		}
	}
}

func TestAPatternThatCannotBeCheckedIsRefused(t *testing.T) {
	for pattern, words := range map[string]string{
		`\p{Changes_When_Casemapped}`: "Changes_When_Casemapped", `(a)\2`: `\2`, `(?<a>.)\k<b>`: `\k<b>`, `(?=a)b{3,2}`: "{3,2}", `^(?=[z-a])`: "z-a",
		strings.Repeat(`\p{Alphabetic}`, 1000): "too large",
	} {
		_, err := schema.Convert(abi.ConvertRequest{Schema: withPattern(pattern)})
		wantFailure(t, err, abi.CodeBadSchema, words)
	}
}

func TestAValueThatAPatternTakesTooLongOverIsNotValid(t *testing.T) {
	source := []byte(`{"items":{"not":{"pattern":"^(a+)+\\1$"}}}`)
	many := "[" + strings.Repeat(quoted(strings.Repeat("a", 60)+"!")+",", 5000) + `"b"]`
	got, err := schema.Validate(abi.ValidateRequest{Schema: source, Value: []byte(many)})
	if err != nil || got.Valid || !strings.Contains(fmt.Sprint(got.Errors), `too long to check against the pattern ^(a+)+\1$`) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := schema.Validate(abi.ValidateRequest{Schema: source, Value: []byte(`["aa!"]`)}); err != nil || !got.Valid {
		t.Errorf("the next value: got %v, %v", got, err)
	}
}

func TestRulesHoldInsideConditions(t *testing.T) {
	for _, c := range []struct{ source, fits, misses string }{
		{`{"not":{"multipleOf":0.01}}`, `0.005`, `19.99`},
		{`{"oneOf":[{"multipleOf":0.1},{"multipleOf":0.3}]}`, `0.2`, `0.6`},
		{`{"if":{"multipleOf":0.1},"else":{"maximum":1}}`, `1.1`, `1.15`},
		{`{"contains":{"multipleOf":0.1},"maxContains":1}`, `[0.1,0.15]`, `[0.15]`},
		{`{"patternProperties":{"^(?!x)":true},"unevaluatedProperties":false}`, `{"a":1}`, `{"x":1}`},
		{`{"propertyNames":{"pattern":"(?<!_)$"}}`, `{"a":1}`, `{"a_":1}`},
	} {
		for value, want := range map[string]bool{c.fits: true, c.misses: false} {
			if got, err := schema.Validate(abi.ValidateRequest{Schema: []byte(c.source), Value: []byte(value)}); err != nil || got.Valid != want {
				t.Errorf("%s on %s: got %v, %v", c.source, value, got, err)
			}
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`^(?<a>[[:alpha:]\S]{2,}?)(?i)(?<!\1\p{Emoji})\k<a>|(?=\Q(\E\u{41})$`, "abab")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if got, err := schema.Validate(abi.ValidateRequest{Schema: withPattern(pattern), Value: []byte(quoted(text))}); err == nil && got.Valid != (len(got.Errors) == 0) {
			t.Fatal(got)
		}
	})
}
