package graph

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Pattern is a JavaScript regular expression, carried over to Go's, which match in linear time.
type Pattern struct {
	Source string
	Main   *regexp.Regexp
	// Must and MustNot are the lookaheads at the start of an anchored pattern.
	Must, MustNot []*regexp.Regexp
	// Loose says that another lookaround, a backreference, a huge count or a Unicode property was
	// left out, so that some strings match that should not.
	Loose bool
	// Advanced says that Source has lookaround, a backreference, \b or \p.
	Advanced bool
	// MaxCount is the largest number in a {n,m}.
	MaxCount int
}

// Match reports whether the pattern is found in s.
func (p *Pattern) Match(s string) bool {
	for _, must := range p.Must {
		if !must.MatchString(s) {
			return false
		}
	}
	for _, mustNot := range p.MustNot {
		if mustNot.MatchString(s) {
			return false
		}
	}
	return p.Main.MatchString(s)
}

func compilePattern(source string) (*Pattern, error) {
	p := &Pattern{Source: source}
	rest := source
	if anchored, ok := strings.CutPrefix(source, "^"); ok && groupEnd(source, '|') == len(source) {
		for strings.HasPrefix(anchored, "(?=") || strings.HasPrefix(anchored, "(?!") {
			end := 3 + groupEnd(anchored[3:], ')')
			if end == len(anchored) {
				break
			}
			var inner Pattern
			look, err := regexp.Compile("^(?:" + inner.translate(anchored[3:end], true) + ")")
			switch p.Advanced = true; {
			case err != nil || inner.Loose:
				p.Loose = true
			case anchored[2] == '=':
				p.Must = append(p.Must, look)
			default:
				p.MustNot = append(p.MustNot, look)
			}
			anchored = anchored[end+1:]
		}
		rest = "^" + anchored
	}
	var err error
	p.Main, err = regexp.Compile(p.translate(rest, true))
	if failure, ok := errors.AsType[*syntax.Error](err); ok && failure.Code == syntax.ErrInvalidRepeatSize {
		p.Main, err = regexp.Compile(p.translate(rest, false))
	}
	// Go lacks most of Unicode's binary properties, such as \p{Emoji}.
	if failure, ok := errors.AsType[*syntax.Error](err); ok && strings.HasPrefix(strings.ToLower(failure.Expr), `\p{`) && strings.HasSuffix(failure.Expr, "}") {
		p.Main, err = regexp.Compile("")
		p.Loose = true
	}
	return p, err
}

// groupEnd returns the place of the first stop outside every group and class, or the length.
func groupEnd(s string, stop byte) int {
	depth, inClass := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == stop && depth == 0:
			return i
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return len(s)
}

// translate respells s for Go. Without keepCounts, every {n,m} becomes a star.
func (p *Pattern) translate(s string, keepCounts bool) string {
	var out strings.Builder
	inClass := false
	for s != "" {
		text, used := s[:1], 1
		switch {
		case s[0] == '\\' && len(s) > 1:
			text, used = p.escape(s, inClass)
		case inClass:
			inClass = s[0] != ']'
		case strings.HasPrefix(s, "[^]"):
			text, used = `(?s:.)`, 3
		case s[0] == '[':
			inClass = true
		case strings.HasPrefix(s, "(?=") || strings.HasPrefix(s, "(?!") || strings.HasPrefix(s, "(?<=") || strings.HasPrefix(s, "(?<!"):
			p.Loose, p.Advanced = true, true
			if text, used = "(?:)", groupEnd(s[1:], ')')+2; used > len(s) {
				text, used = s, len(s)
			}
		case s[0] == '{':
			if counts, _, closed := strings.Cut(s[1:min(len(s), 24)], "}"); closed && counts != "" && strings.Trim(counts, "0123456789,") == "" {
				for count := range strings.SplitSeq(counts, ",") {
					n, _ := strconv.Atoi(count)
					p.MaxCount = max(p.MaxCount, n)
				}
				if !keepCounts {
					text, used, p.Loose = "*", len(counts)+2, true
				}
			}
		}
		out.WriteString(text)
		s = s[used:]
	}
	return out.String()
}

// escape translates the escape at the start of s and says how many bytes it took.
func (p *Pattern) escape(s string, inClass bool) (string, int) {
	const spaces = `\s\v\p{Z}\x{FEFF}`
	switch c := s[1]; {
	case c == 'u' && strings.HasPrefix(s[2:], "{"):
		return `\x`, 2
	case c == 'u' && len(s) >= 6:
		if len(s) >= 12 && s[6:8] == `\u` {
			high, _ := strconv.ParseUint(s[2:6], 16, 16)
			low, _ := strconv.ParseUint(s[8:12], 16, 16)
			if r := utf16.DecodeRune(rune(high), rune(low)); r > 0xFFFF {
				return string(r), 12
			}
		}
		return `\x{` + s[2:6] + `}`, 6
	case c == 'c' && len(s) >= 3:
		return `\x{` + strconv.FormatInt(int64(s[2]%32), 16) + `}`, 3
	case c == 's' && inClass:
		return spaces, 2
	case c == 's':
		return "[" + spaces + "]", 2
	case c == 'S' && !inClass:
		return "[^" + spaces + "]", 2
	case c == 'b' && inClass:
		return `\x08`, 2
	case c == 'Z':
		return `\z`, 2
	case !inClass && (c >= '1' && c <= '9' || c == 'k'):
		p.Loose, p.Advanced = true, true
		if c == 'k' {
			return `(?s:.*)`, max(2, strings.IndexByte(s[:min(len(s), 64)], '>')+1)
		}
		return `(?s:.*)`, 2
	case c == 'p' || c == 'P':
		p.Advanced = true
		for _, prefix := range []string{"{Script=", "{sc=", "{General_Category=", "{gc="} {
			if strings.HasPrefix(s[2:], prefix) {
				return s[:3], 2 + len(prefix)
			}
		}
	case c == 'b' || c == 'B':
		p.Advanced = true
	case c >= 0x80:
		return "", 1
	}
	return s[:2], 2
}

// Anchored reports whether the pattern must match a whole string.
func (p *Pattern) Anchored() bool {
	s := p.Source
	return strings.HasPrefix(s, "^") && strings.HasSuffix(s, "$") && !strings.HasSuffix(s, `\$`) && groupEnd(s, '|') == len(s)
}
