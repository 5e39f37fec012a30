package report

import (
	"math"
	"regexp"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/sys/text"
)

// verbatim matches a writer's own `code`, and what a renderer or a forge would turn into a link or a
// notification whatever is escaped in it: an address, a mention or an issue's number.
var verbatim = sync.OnceValue(func() *regexp.Regexp {
	const address = "(?:[a-z][a-z0-9+.-]*://|www\\.)(?:[^\\s`<>\"]*[^\\s`<>\"'.,;:!?)\\]])?"
	return regexp.MustCompile("(?i)`[^`]*[^`\\s][^`]*`|" + address + `|[\w.+-]*@[\w./-]*[\w-]|(?:#|\bgh-)\d+`)
})

// Escape makes one line of Markdown that shows plain text as it is, wherever in a line it is put.
// Only code in backticks keeps its meaning. An address or a mention is set as code too, where it leads nowhere.
func Escape(plain string) string {
	plain = text.Line(plain, math.MaxInt)
	var out strings.Builder
	var code string
	at := 0
	// Two spans that touch are written as one, since their backticks would run together.
	writeUpTo := func(end int) {
		if end == at && end < len(plain) {
			return
		}
		// Some renderers read a word, a backtick and an address as one address. Padding, which is not shown, parts them.
		if strings.Contains(code, "@") && out.Len() > 0 && !strings.HasSuffix(out.String(), " ") {
			code = " " + code + " "
		}
		out.WriteString(span(code))
		code = ""
		for ; at < end; at++ {
			if strings.IndexByte("\\`*_[]<>~&#|$", plain[at]) >= 0 || beginsBlock(plain, at) {
				out.WriteByte('\\')
			}
			out.WriteByte(plain[at])
		}
	}
	for _, match := range verbatim().FindAllStringIndex(plain, -1) {
		writeUpTo(match[0])
		code, at = code+strings.Trim(plain[match[0]:match[1]], "`"), match[1]
	}
	writeUpTo(len(plain))
	return out.String()
}

// beginsBlock says whether a character would begin a list, or make a heading or a table of the line above.
func beginsBlock(line string, at int) bool {
	switch line[at] {
	case '-', '+', '=', ':':
		return at == 0
	case '.', ')':
		return at > 0 && at < 10 && strings.Trim(line[:at], "0123456789") == "" && (at+1 == len(line) || line[at+1] == ' ')
	}
	return false
}

// span sets one printable line as code.
func span(code string) string {
	if code == "" {
		return ""
	}
	ticks := backticks(code, 1)
	if len(ticks) > 1 {
		code = " " + code + " "
	}
	return ticks + code + ticks
}

// Fence sets text as a block of code, which nothing in it can close.
func Fence(language, code string) string {
	ticks := backticks(code, 3)
	return ticks + language + "\n" + text.Printable(code) + "\n" + ticks
}

// backticks returns a run of at least so many, and longer than any in the code.
func backticks(code string, least int) string {
	run := 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// paragraphs is [Escape] for text of many lines. It keeps their breaks, and blocks of code between fences.
func paragraphs(plain string) (blocks []string) {
	var lines []string
	fenced := false
	endBlock := func() {
		if fenced && lines != nil {
			blocks = append(blocks, Fence("", strings.Join(lines, "\n")))
		} else if lines != nil {
			blocks = append(blocks, strings.Join(lines, "  \n"))
		}
		lines = nil
	}
	for line := range strings.SplitSeq(text.Printable(plain), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && isWord(language):
			endBlock()
			fenced = !fenced
		case fenced:
			lines = append(lines, line)
		case strings.TrimSpace(line) == "":
			endBlock()
		default:
			lines = append(lines, Escape(line))
		}
	}
	endBlock()
	return blocks
}

func isWord(s string) bool { return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789") == "" }
