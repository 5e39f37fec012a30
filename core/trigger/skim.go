package trigger

import (
	"strings"
	"unicode/utf8"
)

// skim moves towards limit without reading words, which would take several times as long. It stops where
// reading can begin: outside any quotation or block, and early enough to meet the sentence before one.
// It returns the end of the last line that it passed whose colon introduces pasted text, or zero.
func (s *scanner) skim(limit int) (colon int) {
	if s.at >= limit || s.at < s.skimmed {
		return 0
	}
	text, at := s.text, s.at
	line, plain := at, at // where a recent line starts, and the text since that holds no quotation
	for next := at; next <= limit; {
		if at = nextOpener(text, next, limit); at == limit {
			break
		}
		if text[at] == '\n' {
			if next = proseFrom(text, at+1); next <= limit {
				if introducesPaste(text[:at]) {
					colon = at
				}
				line, plain = next, next
			}
		} else if next = s.quotationEnd(at, at == plain); next == at {
			next++
		} else if next <= limit {
			plain = next
		}
	}
	near := max(at-reach, plain)
	if found := strings.LastIndexByte(text[near:at], '\n'); found >= 0 {
		line = near + found + 1
	} else if at-line > reach {
		line = plain + strings.LastIndexAny(text[plain:max(at-maxTokens, plain)], " ,") + 1
	}
	s.at, s.skimmed, s.overlong = line, at, s.overlong && line == s.at
	return colon
}

// nextOpener returns where text that is not the writer's own might next begin, or limit.
func nextOpener(text string, at, limit int) int {
	for ; at < limit; at++ {
		switch role := roles[text[at]]; {
		case role < newline:
		case role == newline && at > 0 && isLetter(text[at-1]) && isLetter(text[at+1]):
		case role == wide && isKana(text, at):
		default:
			return at
		}
	}
	return at
}

// quotationEnd returns the end of the quotation that opens at an offset, or the offset if none does.
func (s *scanner) quotationEnd(at int, afterQuotation bool) int {
	r, size := utf8.DecodeRuneInString(s.text[at:])
	if roles[s.text[at]] != opener && !quotesAnywhere(r) && !afterQuotation && !s.startsToken(at) {
		return at
	}
	return at + s.length(s.text[at:], r, size)
}

// startsToken says whether a quotation mark at an offset is outside any word.
func (s *scanner) startsToken(at int) bool {
	if before := s.text[at-1]; before < utf8.RuneSelf {
		return roles[before] >= space && roles[before] <= bang
	}
	before, _ := utf8.DecodeLastRuneInString(s.text[:at])
	return breaksWord(before)
}

// introducesPaste says whether a line ends in a colon that leads to pasted text.
func introducesPaste(line string) bool {
	end := len(line)
	for end > 0 && roles[line[end-1]] == space {
		end--
	}
	last, size := utf8.DecodeLastRuneInString(line[:end])
	return (last == ':' || last == '：') && !introducesOrder(line[:end-size])
}

// introducesOrder says whether a colon after text leads to an order, not to pasted text.
func introducesOrder(text string) bool {
	text, word := cutLastWord(text)
	switch word {
	case "task", "goal", "request", "job", "next", "now", "please":
		return true
	case "following":
		text, _ = cutLastWord(text)
		fallthrough
	case "this":
		_, word = cutLastWord(text)
		return word == "do"
	}
	return false
}

func cutLastWord(text string) (before, word string) {
	end := len(text)
	for end > 0 && text[end-1] == ' ' {
		end--
	}
	start := end
	for start > 0 && end-start <= len("following") && (isLetter(text[start-1]) || text[start-1] == '-' || text[start-1] == '_') {
		start--
	}
	return text[:start], text[start:end]
}
