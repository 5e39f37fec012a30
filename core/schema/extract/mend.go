package extract

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/tree"
)

// mender rewrites nearly-JSON as JSON. It forgives the slips that have one
// reading: comments, trailing commas, a comma lost at the end of a line, other
// quotes, bare keys, raw line breaks, stray backslashes and Python's literals.
// It never supplies a closing quote or bracket.
type mender struct {
	text string
	at   int
	out  []byte

	// begun says that a string or a key was read, which a bracket in prose lacks.
	begun, tooDeep bool
	// stray and control say that the current string has a backslash that starts no escape,
	// and an escape such as \t. With both, as in C:\temp\dir, it has two readings.
	stray, control bool
}

func (m *mender) failure() error {
	if m.tooDeep {
		return unreadable(tree.ErrTooDeep)
	}
	near := strings.ToValidUTF8(m.text[max(0, m.at-30):min(len(m.text), m.at+20)], "")
	return fmt.Errorf("the reply's JSON has a syntax error near %s; send valid JSON, with quotes and backslashes inside strings escaped", tree.NewString(near))
}

// skipSpace passes spaces and comments, and reports whether any text is left.
func (m *mender) skipSpace() bool {
	for m.at < len(m.text) {
		switch rest := m.text[m.at:]; {
		case rest[0] <= ' ':
			m.at++
		case strings.HasPrefix(rest, "\u00A0"):
			m.at += 2
		case strings.HasPrefix(rest, "//"):
			m.skipPast("\n")
		case strings.HasPrefix(rest, "/*"):
			m.skipPast("*/")
		default:
			return true
		}
	}
	return false
}

func (m *mender) skipPast(end string) {
	_, rest, _ := strings.Cut(m.text[m.at+2:], end)
	m.at = len(m.text) - len(rest)
}

func (m *mender) take(c byte) bool {
	if !m.skipSpace() || m.text[m.at] != c {
		return false
	}
	m.at++
	return true
}

func (m *mender) value(depth int) bool {
	switch {
	case m.take('{'):
		return m.container('{', '}', depth+1)
	case m.take('['):
		return m.container('[', ']', depth+1)
	case m.closingQuote() != "":
		return m.quoted()
	}
	word := m.word()
	switch word {
	case "True", "False":
		word = strings.ToLower(word)
	case "None":
		word = "null"
	}
	m.out = append(m.out, word...)
	return word != "" && gjson.Valid(word)
}

func (m *mender) container(opening, closing byte, depth int) bool {
	if m.tooDeep = depth > abi.MaxSchemaDepth; m.tooDeep {
		return false
	}
	m.out = append(m.out, opening)
	for first := true; !m.take(closing); first = false {
		if !first {
			m.out = append(m.out, ',')
		}
		if opening == '{' && !m.key() || !m.value(depth) {
			return false
		}
		end := m.at
		if !m.take(',') && (m.at == len(m.text) || m.text[m.at] != closing && !strings.Contains(m.text[end:m.at], "\n")) {
			return false
		}
	}
	m.out = append(m.out, closing)
	return true
}

func (m *mender) key() bool {
	if m.closingQuote() != "" {
		if !m.quoted() {
			return false
		}
	} else if word := m.word(); word != "" {
		m.out = strconv.AppendQuote(m.out, word)
	} else {
		return false
	}
	m.out = append(m.out, ':')
	found := m.take(':')
	m.begun = m.begun || found
	return found
}

func (m *mender) word() string {
	start := m.at
	for ; m.at < len(m.text); m.at++ {
		c := m.text[m.at]
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') && strings.IndexByte("_$+-.", c) < 0 {
			break
		}
	}
	return m.text[start:m.at]
}

// closingQuote returns what ends the string that starts here, or "" if none does.
func (m *mender) closingQuote() string {
	switch rest := m.text[m.at:]; {
	case strings.HasPrefix(rest, `"`), strings.HasPrefix(rest, "'"):
		return rest[:1]
	case strings.HasPrefix(rest, "“"):
		return "”"
	}
	return ""
}

func (m *mender) quoted() bool {
	closing := m.closingQuote()
	m.begun, m.stray, m.control = true, false, false
	m.out = append(m.out, '"')
	for m.at += len(closing); m.at < len(m.text); m.at++ {
		switch c := m.text[m.at]; {
		case c == closing[0] && strings.HasPrefix(m.text[m.at:], closing):
			if m.stray && m.control {
				return false
			}
			m.at += len(closing)
			m.out = append(m.out, '"')
			return true
		case c == '\\':
			m.escape()
		case c == '"':
			m.out = append(m.out, `\"`...)
		case c < ' ':
			m.out = fmt.Appendf(m.out, `\u%04x`, c)
		default:
			m.out = append(m.out, c)
		}
	}
	return false
}

// escape keeps a backslash that starts no escape, as in a pattern's \d.
func (m *mender) escape() {
	rest := m.text[m.at+1:]
	switch {
	case strings.HasPrefix(rest, "'"):
		m.out = append(m.out, '\'')
		m.at++
	case rest != "" && strings.IndexByte(`"\/bfnrt`, rest[0]) >= 0,
		len(rest) >= 5 && rest[0] == 'u' && strings.Trim(rest[1:5], "0123456789abcdefABCDEF") == "":
		m.out = append(m.out, '\\', rest[0])
		m.control = m.control || startsWithAny(rest, "bfnrt")
		m.at++
	default:
		m.stray = true
		m.out = append(m.out, `\\`...)
	}
}
