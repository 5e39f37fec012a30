package match_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/tools/match"
)

// agree checks a pattern's lines against package regexp, twice, as a matcher remembers its steps.
func agree(t *testing.T, expression string, ignoreCase bool, text string) {
	pattern, err := match.Compile(expression, ignoreCase)
	reference, referenceErr := regexp.Compile(map[bool]string{true: "(?i)"}[ignoreCase] + expression)
	if err != nil || referenceErr != nil {
		return
	}
	var want []string
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			line = strings.TrimSuffix(line[:len(line)-1], "\r")
		}
		if reference.MatchString(line) {
			want = append(want, line)
		}
	}
	matcher := pattern.Matcher()
	for range 2 {
		var got []string
		for start, end := range matcher.Lines([]byte(text)) {
			got = append(got, text[start:end])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q (ignoring case: %v) in %.200q gives %.20q, want %.20q", expression, ignoreCase, text, got, want)
		}
	}
}

func compose(random *rand.Rand, count int, pieces ...string) (text string) {
	for range count {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestAgreesWithRegexp(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 {
		expression := compose(random, 1+random.IntN(5), "ab", "ab", "Ks", "ba", "a", "é", "É", "|", "|", ".", "*", "+", "?", "{2}", "{0,2}", "^", "$",
			`\b`, `\B`, `\s`, `\w`, "[^a]", "(ab|ks)", "(?-i:Ab)", "(?i:AB)", "(a|)", `\n`, `\r`, `\x{FFFD}`, "(?s:.)", "@[")
		text := compose(random, random.IntN(40), "ab", "AB", "a", "b", "ks", "Ks", "\u212A\u017F", "é", "É", " ", "\n", "\n", "\r\n", "\r", "\xFF", "`{")
		agree(t, expression, i%2 == 0, text)
	}
}

func TestAPatternWithMoreStatesThanAreKept(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for range 300 {
		text.WriteString(compose(random, 80, "a", "b") + "\n")
	}
	agree(t, "a[ab]{14}$", false, text.String())
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`^func \w+|todo`, true, "func a\r\n// TODO\n")
	f.Fuzz(agree)
}
