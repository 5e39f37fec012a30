package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// fingerprints gives each finding an identity that holds from run to run. Findings that
// would share one are told apart by their order in the file.
func fingerprints(findings []finding) []string {
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(findings[a].line, findings[b].line) })
	prints, seen := make([]string, len(findings)), map[string]int{}
	for _, i := range order {
		key := findings[i].file + "\x00" + findings[i].anchor()
		seen[key]++
		digest := sha256.Sum256([]byte(key))
		prints[i] = fmt.Sprintf("%x:%d", digest[:8], seen[key])
	}
	return prints
}

// anchor is what stays the same about a finding: the first line of its code, since a model quotes
// more lines one day and fewer the next, or else the words of its title.
func (f finding) anchor() string {
	if code := f.code(); code != nil {
		return "code " + strings.Join(strings.Fields(code[0]), "")
	}
	words := strings.FieldsFunc(strings.ToLower(f.title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "title " + strings.Join(words, " ")
}
