package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/sys/text"
)

// A rehearsal reads this much of a prompt, for this many ids.
const (
	rehearsedBytes = 64 << 10
	rehearsedIDs   = 100
)

// idPattern finds an id in JSON, or one that a rehearsal made up.
var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"id": ?"([^"\\]{1,80})"|(rehearsal-\d+)`) })

// rehearse makes up the answer.
func (a *agent) rehearse() error {
	if a.Schema == nil {
		a.outcome.Text = "[rehearsal] a made-up answer to: " + text.Line(a.Prompt, 60)
		return nil
	}
	prompt := a.Prompt[:min(len(a.Prompt), rehearsedBytes)]
	scene := abi.Scene{Round: a.Round, Commit: firstCommit(prompt), IDs: namedIDs(prompt)}
	sample, err := a.Module.SampleSchema(a.ctx, abi.SampleRequest{Schema: a.Schema, Seed: a.Seed, Scene: &scene})
	a.outcome.Text, a.outcome.IsJSON = string(sample.Value), true
	return asSchemaFailure(err)
}

// namedIDs searches only the lines that can hold an id, since the pattern is slow on a prompt full of files.
func namedIDs(prompt string) (ids []string) {
	left := rehearsedIDs
	for line := range strings.Lines(prompt) {
		if !strings.Contains(line, `"id":`) && !strings.Contains(line, "rehearsal-") {
			continue
		}
		for _, match := range idPattern().FindAllStringSubmatch(line, left) {
			left--
			if id := cmp.Or(match[1], match[2]); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// firstCommit returns the first word that is a git commit's full name, or "".
func firstCommit(prompt string) string {
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) == 40 && strings.Trim(word, "0123456789abcdef") == "" {
			return word
		}
	}
	return ""
}
