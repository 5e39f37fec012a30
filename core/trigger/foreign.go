package trigger

import (
	"strings"
	"unicode/utf8"
)

// This file measures the text in which the writer does not speak for themselves.

// proseFrom returns the start of the next line of prose, given the start of a line.
// It passes blank lines, code blocks, quoted lines, comments and list items.
func proseFrom(text string, at int) int {
	if at < len(text) && isLetter(text[at]) {
		return at
	}
	return skipForeignLines(text, at)
}

func skipForeignLines(text string, at int) int {
	fence := ""
	for ; at < len(text); at = lineEnd(text, at) + 1 {
		indent := at
		for indent < len(text) && roles[text[indent]] == space {
			indent++
		}
		switch body := text[indent:]; {
		case body == "" || body[0] == '\n':
		case fence != "":
			if body[0] == fence[0] && runLength(body) >= len(fence) {
				fence = ""
			}
		case (body[0] == '`' || body[0] == '~') && opensFence(body):
			fence = body[:runLength(body)]
		case text[at] != '\t' && indent-at < 4 && !isMarked(body):
			return at
		}
	}
	return len(text)
}

// opensFence tells the marks that open a code block from those of a code span.
func opensFence(text string) bool {
	marks := runLength(text)
	return marks >= len("```") && (text[0] == '~' || !strings.Contains(text[marks:lineEnd(text, marks)], "`"))
}

// isMarked says whether a line opens as a quotation, comment, command, diff, table row or list item does.
func isMarked(line string) bool {
	switch line[0] {
	case '>', '#', '$', '|', '+', '-', '*', ';':
		return true
	case '/':
		return len(line) > 1 && (line[1] == '/' || line[1] == '*')
	case "•"[0]:
		return strings.HasPrefix(line, "•")
	}
	digits := 0
	for digits < len(line) && line[digits]-'0' <= 9 {
		digits++
	}
	return digits > 0 && digits+1 < len(line) && (line[digits] == '.' || line[digits] == ')') && line[digits+1] == ' '
}

// quotations finds where quotations, code spans and tagged blocks end.
type quotations struct {
	// unclosed holds the closing marks that do not occur again, so that none is sought twice.
	// Once it is full, no more are sought.
	unclosed [8]string
	count    int
}

// length returns that of the quotation that text opens with the rune first, or zero if it opens none.
// One that is never closed runs to the end of its line.
func (q *quotations) length(text string, first rune, size int) int {
	var closer string
	switch first {
	case '"', '\'':
		closer = text[:1]
	case '“':
		closer = "”"
	case '„':
		closer = "“"
	case '‘':
		closer = "’"
	case '«':
		closer = "»"
	case '「':
		closer = "」"
	case '`':
		size = runLength(text)
		closer = text[:size]
	case '<':
		if len(text) < len("<!--") || text[1] != '!' || text[2] != '-' || text[3] != '-' {
			return q.tagLength(text)
		}
		closer, size = "-->", len("<!--")
	default:
		return 0
	}
	if q.maySeek(closer) {
		if end := closingQuote(text[size:], closer); end >= 0 {
			return size + end
		}
		q.giveUp(closer)
	}
	return lineEnd(text, size)
}

// tagLength is [quotations.length] for a tag. One that is never closed stands alone.
func (q *quotations) tagLength(text string) int {
	size := 1
	for size < len(text) && isNamePart(rune(text[size])) {
		size++
	}
	if size == 1 {
		return 0
	}
	if name := text[1:size]; q.maySeek(name) {
		for at := size; at < len(text); {
			at = indexFrom(text, at, '<') + len("</") + len(name) + len(">")
			if at <= len(text) && text[at-1] == '>' && text[at-size-1] == '/' && text[at-size:at-1] == name {
				return at
			}
			at -= size + 1
		}
		q.giveUp(name)
	}
	return size
}

func (q *quotations) maySeek(closer string) bool {
	if q.count == len(q.unclosed) {
		return false
	}
	for _, unclosed := range q.unclosed[:q.count] {
		if unclosed == closer {
			return false
		}
	}
	return true
}

func (q *quotations) giveUp(closer string) {
	q.unclosed[q.count] = closer
	q.count++
}

// closingQuote returns the offset just past the mark that closes a quotation, or -1.
// An escaped mark does not close it, and nor does an apostrophe.
func closingQuote(text, closer string) int {
	for at := 0; ; at++ {
		at = indexFrom(text, at, closer[0])
		end := at + len(closer)
		switch {
		case end > len(text):
			return -1
		case len(closer) > 1 && text[at:end] != closer:
		case closer == `"` && at > 0 && text[at-1] == '\\':
		case (closer == "'" || closer == "’") && opensWord(text[end:]):
		default:
			return end
		}
	}
}

// opensWord says whether text opens with a letter or a digit.
func opensWord(text string) bool {
	if text == "" || text[0] < utf8.RuneSelf {
		return text != "" && (isLetter(text[0]) || text[0]-'0' <= 9)
	}
	first, _ := utf8.DecodeRuneInString(text)
	return isAlphanumeric(first)
}
