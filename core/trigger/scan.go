package trigger

import (
	"strings"
	"unicode/utf8"
)

// token is a word in lower case or a punctuation mark, and where it stands in the prompt.
// A path or an identifier is one word, so it never equals a keyword.
type token struct {
	text       string
	start, end int
	// orders marks a colon that leads to an order, not to pasted text.
	orders bool
}

// quoted stands for a quotation or a piece of code inside a sentence.
const quoted = `""`

// maxTokens bounds a sentence. A longer one is data, and only its start is kept.
const maxTokens = 200

// The roles of a byte. One that is not listed belongs to a word.
const (
	inWord = iota
	space
	pause  // always a mark of its own
	joiner // a mark, unless it is part of a word
	bang
	// Those from here on can begin text that is not the writer's own.
	newline
	opener
	apostrophe
	wide // the first byte of a rune that may be a mark, a blank or a quotation mark
)

var roles = [256]uint8{
	' ': space, '\t': space, '\r': space, '\v': space, '\f': space,
	',': pause, ';': pause, '(': pause, ')': pause, '.': joiner, ':': joiner, '-': joiner, '?': joiner, '!': bang,
	'\n': newline, '"': opener, '`': opener, '<': opener, '\'': apostrophe,
	0xc2: wide, 0xe1: wide, 0xe2: wide, 0xe3: wide, 0xef: wide,
}

// scanner reads the sentences in which the writer speaks for themselves.
type scanner struct {
	text string
	at   int
	quotations
	// tokens counts those that have been read.
	tokens int
	// overlong says that the last sentence was cut at maxTokens.
	overlong bool
	// skimmed is how far [scanner.skim] has looked, so that it looks at no text twice.
	skimmed int
}

func newScanner(prompt string) *scanner {
	text := lowered(prompt)
	return &scanner{text: text, at: proseFrom(text, 0)}
}

// sentence reads on, into the space of an earlier sentence. What is left of an overlong one comes back empty.
func (s *scanner) sentence(space sentence) sentence {
	read, ends := space[:0], false
	for !ends && s.at < len(s.text) && len(read) < maxTokens {
		switch next := s.token(); next.text {
		case "":
		case "\n":
			s.at = proseFrom(s.text, s.at)
			ends = len(read) > 0 && !isDangling(read[len(read)-1].text) || len(read) == 0 && s.overlong
		case ".", "!", "?":
			read, ends = append(read, next), true
		default:
			read = append(read, next)
		}
	}
	if s.tokens += len(read); s.overlong {
		read = read[:0]
	}
	s.overlong = !ends
	return read
}

// token reads on. Its text is empty if it found only blanks.
func (s *scanner) token() token {
	text, start := s.text, s.at
	for start < len(text) && roles[text[start]] == space {
		start++
	}
	if s.at = start; start == len(text) {
		return token{}
	}
	role := roles[text[start]]
	if role == inWord || role == joiner && joins(text, start) {
		return s.word(1)
	}
	r, size := utf8.DecodeRuneInString(text[start:])
	if mark := markOf(r); mark != "" {
		for s.at += size; mark == "!" && s.at < len(text) && text[s.at] == '!'; {
			s.at++
		}
		return token{mark, start, s.at, mark == ":" && introducesOrder(text[:start])}
	}
	if length := s.length(text[start:], r, size); length > 0 {
		s.at += length
		return token{text: quoted, start: start, end: s.at}
	}
	if isBlank(r) {
		s.at += size
		return token{}
	}
	return s.word(size)
}

// word reads a word, given the size of its first rune.
func (s *scanner) word(size int) token {
	text, start, curly := s.text, s.at, false
	at := start + size
	for ; at < len(text); at++ {
		role := roles[text[at]]
		if role == inWord || role == apostrophe || role == wide && isKana(text, at) || role == joiner && joins(text, at) {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if role != wide || breaksWord(r) {
			break
		}
		at, curly = at+size-1, curly || r == '’'
	}
	word := token{text: text[start:at], start: start, end: at}
	if s.at = at; curly {
		word.text = strings.ReplaceAll(word.text, "’", "'")
	}
	return word
}

// isKana tells the commonest letters with a wide first byte, without decoding them.
func isKana(text string, at int) bool {
	return text[at] == 0xe3 && at+1 < len(text) && text[at+1] > 0x80
}

// breaksWord says whether a wide rune ends the word before it.
func breaksWord(r rune) bool { return quotesAnywhere(r) || markOf(r) != "" || isBlank(r) }

// quotesAnywhere holds the wide quotation marks that need no space before them.
func quotesAnywhere(r rune) bool { return r == '“' || r == '「' }

// joins says whether the joiner at an offset is part of a word, as in "a.md", "a-b" and "--flag".
func joins(text string, at int) bool {
	c, rest := text[at], text[at+1:]
	return rest != "" && rest[0] > ' ' && (rest[0] == '/' || rest[0] == c && (c == ':' || c == '-') || opensWord(rest))
}

// markOf returns the token of a punctuation mark, or nothing. All pauses are one mark.
func markOf(r rune) string {
	switch r {
	case '\n':
		return "\n"
	case '.', '。', '…':
		return "."
	case '!', '！':
		return "!"
	case '?', '？':
		return "?"
	case ':', '：':
		return ":"
	case ',', '，', ';', '-', '–', '—':
		return ","
	case '(':
		return "("
	case ')':
		return ")"
	}
	return ""
}
