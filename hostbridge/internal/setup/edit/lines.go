package edit

import "strings"

const bom = "\uFEFF"

// span is a range of bytes.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) replace(text, with string) string { return text[:s.start] + with + text[s.end:] }

func insert(text string, at int, addition string) string { return span{at, at}.replace(text, addition) }

// textStart is the offset after a byte order mark.
func textStart(text string) int { return len(text) - len(strings.TrimPrefix(text, bom)) }

// lineEnd returns the line end that a text uses last.
func lineEnd(text string) string {
	if last := strings.LastIndexByte(text, '\n'); last > 0 && text[last-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, at int) int {
	return max(strings.LastIndexByte(text[:at], '\n')+1, textStart(text))
}

// endOfLine is the offset of the line end that follows at, or of the end of the text.
func endOfLine(text string, at int) int {
	line, _, found := strings.Cut(text[at:], "\n")
	if found {
		line = strings.TrimSuffix(line, "\r")
	}
	return at + len(line)
}

func isBlank(text string) bool { return strings.Trim(text, " \t") == "" }

func startsLine(text string, at int) bool { return isBlank(text[lineStart(text, at):at]) }

// indentAt returns the indentation of the line that holds an offset.
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// appendParagraph adds lines at the end, after a blank line. A text that had no last line end still has none.
func appendParagraph(text, paragraph string) string {
	end := lineEnd(text)
	paragraph = strings.ReplaceAll(paragraph, "\n", end)
	if len(text) == textStart(text) {
		return text + paragraph + end
	}
	return insert(text, len(strings.TrimSuffix(text, end)), end+end+paragraph)
}

// cutParagraph is the inverse of [appendParagraph]. It leaves the paragraphs on either side apart.
func cutParagraph(text string, paragraph span) string {
	before, after := text[:paragraph.start], text[paragraph.end:]
	endsParagraph := after == "" || after == "\n" || after == "\r\n" || strings.HasPrefix(after, "\n\n") || strings.HasPrefix(after, "\r\n\r\n")
	for _, gap := range []string{"\r\n\r\n", "\n\n"} {
		if rest, ok := strings.CutSuffix(before, gap); ok && endsParagraph {
			return rest + after
		} else if rest, ok := strings.CutPrefix(after, gap); ok && paragraph.start == textStart(text) {
			return before + rest
		}
	}
	return cutLines(text, paragraph)
}

// cutLines removes whole lines, with one line end.
func cutLines(text string, lines span) string {
	before, after := text[:lines.start], text[lines.end:]
	if after == "" {
		return strings.TrimSuffix(before, lineEnd(before))
	}
	return before + strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
}
