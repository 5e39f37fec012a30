package jsonw_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"odw-wasm/wasm/jsonw"
)

func FuzzQuoteReadsBack(f *testing.F) {
	for _, special := range []string{"", `"`, `\`, "\n", "\t", "\x00", "\x1f", "\x7f", "é", "日", "\xff", "\xe6\x97"} {
		for n := range 10 {
			f.Add(strings.Repeat("a", n) + special + "0123456789")
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		var back string
		quoted := jsonw.Quote(text)
		if err := json.Unmarshal([]byte(quoted), &back); err != nil || back != string([]rune(text)) || !utf8.ValidString(quoted) {
			t.Fatalf("%q became %s: %v", text, quoted, err)
		}
	})
}

func FuzzReaderAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` {"a": [1, -2.5e3, true, null, {}], "b\n": []} `, `"0123456789\t\u00e9\ud83d\ude00\ud800 x"`, `"é0123456789\\"`,
		``, `[1,]`, `{"a":1,}`, `{1:2}`, `{"a" 1}`, `[1 2]`, `[}`, `01`, `"\x"`, `"\u12g4"`, "\"0123456789\n\"", `"open`, `1 1`, "1\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if jsonw.Valid(text) != json.Valid([]byte(text)) {
			t.Fatalf("%q: valid is %t", text, jsonw.Valid(text))
		}
		var want string
		if json.Unmarshal([]byte(text), &want) == nil && utf8.ValidString(text) && jsonw.NewReader(text).Text() != want {
			t.Fatalf("%q reads as %q", text, jsonw.NewReader(text).Text())
		}
	})
}

func TestValidSurvivesAnyDepth(t *testing.T) {
	if jsonw.Valid(strings.Repeat("[", 32<<20)) || !jsonw.Valid("["+strings.Repeat("{},", 60_000)+"1]") {
		t.Fatal("deep text must be refused, and wide text taken")
	}
}

func TestAStringEndsWhereItShouldWhereverItsEscapesFall(t *testing.T) {
	usual, rare := []string{"a", "n", "é", "abcdefghi", `\n`, `\t`, `\"`}, []string{`\\`, `\r`, `\u00e9`, `\`, `\x`, `"`, `","`, "\n", "\x7f"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := `["`
		for range random.IntN(30) {
			if random.IntN(15) == 0 {
				text += rare[random.IntN(len(rare))]
			} else {
				text += usual[random.IntN(len(usual))]
			}
		}
		text += `","and some more text"]`
		if got, want := jsonw.Valid(text), json.Valid([]byte(text)); got != want {
			t.Fatalf("Valid(%q) is %v", text, got)
		}
	}
}
