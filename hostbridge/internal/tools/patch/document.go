package patch

import (
	"bytes"
	"slices"
	"strings"
)

const byteOrderMark = "\uFEFF"

// document is a text whose first and last lines are like any other, so that lines can be added around them.
type document struct {
	lines []line
	// marked says that a byte order mark was taken off the first line.
	marked bool
	// lent is the ending that was given to a last line without one.
	lent string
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
	content, d.marked = bytes.CutPrefix(content, []byte(byteOrderMark))
	if len(content) > 0 && content[len(content)-1] != '\n' {
		content, d.lent = append(slices.Clip(content), ending...), ending
	}
	d.lines = t.split(content)
	return d
}

func (t *table) format(d document) []byte {
	content := []byte{}
	if d.marked {
		content = append(content, byteOrderMark...)
	}
	for i, l := range d.lines {
		text := t.texts[l]
		if i == len(d.lines)-1 && text != d.lent { // a blank line is nothing but its ending
			text = strings.TrimSuffix(text, d.lent)
		}
		content = append(content, text...)
	}
	return content
}

func (d document) endsLike(other document) bool {
	last := func(lines []line) []line { return lines[max(len(lines)-1, 0):] }
	return d.lent == other.lent && slices.Equal(last(d.lines), last(other.lines))
}
