// Package patch compares files by their lines: it merges two revisions of one, and prints
// a change as a patch for git. It keeps every byte as it is, in any encoding.
// Enter it at [Merge] or [Write].
package patch

import (
	"bytes"
	"slices"
	"strings"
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

// significant returns the lines that hold a letter or digit. Blank lines and brackets are alike by chance.
func (t *table) significant(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		return !strings.ContainsFunc(t.texts[l], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	})
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

const byteOrderMark = "\uFEFF"

// document is a text whose first and last lines are like any other, so that lines can be added around them.
type document struct {
	lines []line
	// hasBOM says that a byte order mark was taken off the first line.
	hasBOM bool
	// addedEnding is the ending that was given to a last line without one.
	addedEnding string
}

// lineEnding returns the last line ending of the first version that has any.
func lineEnding(versions ...[]byte) string {
	for _, version := range versions {
		if at := bytes.LastIndexByte(version, '\n'); at > 0 && version[at-1] == '\r' {
			return "\r\n"
		} else if at >= 0 {
			break
		}
	}
	return "\n"
}

func (t *table) parse(content []byte, ending string) (d document) {
	content, d.hasBOM = bytes.CutPrefix(content, []byte(byteOrderMark))
	if len(content) > 0 && content[len(content)-1] != '\n' {
		content, d.addedEnding = append(slices.Clip(content), ending...), ending
	}
	d.lines = t.split(content)
	return d
}

func (t *table) format(d document) []byte {
	content := []byte{}
	if d.hasBOM {
		content = append(content, byteOrderMark...)
	}
	for i, l := range d.lines {
		text := t.texts[l]
		if i == len(d.lines)-1 && text != d.addedEnding { // a blank line is nothing but its ending
			text = strings.TrimSuffix(text, d.addedEnding)
		}
		content = append(content, text...)
	}
	return content
}

func (d document) endsLike(other document) bool {
	last := func(lines []line) []line { return lines[max(len(lines)-1, 0):] }
	return d.addedEnding == other.addedEnding && slices.Equal(last(d.lines), last(other.lines))
}
