// Package patch compares files by their lines: it merges two revisions of one, and prints
// a change as a patch for git. It keeps every byte as it is, in any encoding.
package patch

import (
	"bytes"
	"slices"
	"unicode"
)

// A line is the number that a table gives to its text.
type line = rune

// table numbers lines, so that equal ones compare at once.
type table struct {
	numbers map[string]line
	texts   []string
}

// split numbers each line of content, its ending included.
func (t *table) split(content []byte) []line {
	count := bytes.Count(content, []byte("\n")) + 1
	if t.numbers == nil {
		t.numbers = make(map[string]line, min(count, 1<<18))
	}
	lines := make([]line, 0, count)
	for text := range bytes.Lines(content) {
		number, known := t.numbers[string(text)]
		if !known {
			number = line(len(t.texts))
			t.texts = append(t.texts, string(text))
			t.numbers[t.texts[number]] = number
		}
		lines = append(lines, number)
	}
	return lines
}

// worded returns the lines that hold a letter or digit. Blank lines and brackets are alike by chance.
func (t *table) worded(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		for _, r := range t.texts[l] {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return false
			}
		}
		return true
	})
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }
