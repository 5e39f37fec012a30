package trigger

import (
	"strings"
	"unicode/utf8"
)

// This file measures the text in which the writer does not speak for themselves.

// proseFrom returns the start of the next line of prose, given the start of a line.
// It passes blank lines, code blocks, quoted lines, comments, diffs, logs and list items.
func proseFrom(text string, at int) int {
	if at < len(text) && isLetter(text[at]) {
		return at
	}
	return skipForeignLines(text, at)
}

func skipForeignLines(text string, at int) int {
	fence, marked := "", false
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
		case text[at] == '\t' || indent-at >= 4:
		case marked && indent > at: // a diff's line of context, or the rest of a list item
		case isMarked(body):
			marked = true
		default:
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

// isMarked says whether a line opens as a quotation, comment, command, diff, log entry, table row or list item does.
func isMarked(line string) bool {
	switch line[0] {
	case '>', '#', '$', '|', '+', '-', '*', ';':
		return true
	case '/':
		return len(line) > 1 && (line[1] == '/' || line[1] == '*')
	case '@':
		return len(line) > 1 && line[1] == '@'
	case '[':
		return len(line) > 1 && line[1]-'0' <= 9
	case "•"[0]:
		return strings.HasPrefix(line, "•")
	}
	digits := 0
	for digits < len(line) && line[digits]-'0' <= 9 {
		digits++
	}
	if digits == 0 || digits+1 >= len(line) {
		return false
	}
	mark, next := line[digits], line[digits+1]
	dated := mark == ':' || digits == len("2006") && (mark == '-' || mark == '/')
	return (mark == '.' || mark == ')') && next == ' ' || dated && next-'0' <= 9
}

// quotations finds where quotations, code spans and tagged blocks end.
type quotations struct {
	marks, tags unclosed
	// closed holds, once tags is full, how far from the end of the text each name's last closing tag is.
	closed map[string]int
}

// unclosed holds the closers that do not occur again, so that none is sought twice. Once it is full, no more are sought.
type unclosed struct {
	closers [8]string
	count   int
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
	if q.marks.maySeek(closer) {
		if end := closingQuote(text[size:], closer); end >= 0 {
			return size + end
		}
		q.marks.giveUp(closer)
	}
	return lineEnd(text, size)
}

// tagLength is [quotations.length] for a tag. One that is never closed stands alone.
func (q *quotations) tagLength(text string) int {
	size := nameEnd(text, 1)
	if size == 1 {
		return 0
	}
	if name := text[1:size]; q.tags.maySeek(name) || q.closesLater(name, text) {
		for at := size; at < len(text); {
			at = indexFrom(text, at, '<') + len("</") + len(name) + len(">")
			if at <= len(text) && text[at-1] == '>' && text[at-size-1] == '/' && text[at-size:at-1] == name {
				return at
			}
			at -= size + 1
		}
		// Generic types look like tags, and source code has many.
		if q.tags.giveUp(name); q.tags.isFull() {
			q.closed = closingTags(text)
		}
	}
	return size
}

func (q *quotations) closesLater(name, rest string) bool {
	fromEnd, found := q.closed[name]
	return found && fromEnd < len(rest)
}

func closingTags(text string) map[string]int {
	closed := map[string]int{}
	for at := indexFrom(text, 0, '<'); at+1 < len(text); at = indexFrom(text, at+1, '<') {
		if text[at+1] != '/' {
			continue
		}
		if end := nameEnd(text, at+2); end < len(text) && text[end] == '>' {
			closed[text[at+2:end]] = len(text) - at
		}
	}
	return closed
}

func nameEnd(text string, at int) int {
	for at < len(text) && isNamePart(rune(text[at])) {
		at++
	}
	return at
}

func (u *unclosed) isFull() bool { return u.count == len(u.closers) }

func (u *unclosed) maySeek(closer string) bool {
	if u.isFull() {
		return false
	}
	for _, unclosed := range u.closers[:u.count] {
		if unclosed == closer {
			return false
		}
	}
	return true
}

func (u *unclosed) giveUp(closer string) {
	u.closers[u.count] = closer
	u.count++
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
			if closer[0] == '`' {
				at += runLength(text[at:]) - 1
			}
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
