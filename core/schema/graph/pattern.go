package graph

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
)

// These extend syntax.Op with what only JavaScript has. A lookaround has one Sub, and a backreference names its group in Cap.
const (
	OpAhead syntax.Op = 64 + iota
	OpNotAhead
	OpBehind
	OpNotBehind
	OpBackreference
)

// Pattern is a JavaScript regular expression, as with the flag u.
type Pattern struct {
	Source string
	Tree   *syntax.Regexp
	// Advanced says that Source has lookaround, a backreference, \b or \p.
	Advanced bool
	// MaxCount is the largest number in a {n,m}.
	MaxCount int

	// linear is set wherever Go's matcher can stand in, and program elsewhere.
	linear  *regexp.Regexp
	program *program
	effort  *Effort
}

// Match reports whether the pattern is found in s. It means nothing once the schema's Effort is spent.
func (p *Pattern) Match(s string) bool {
	if p.linear != nil {
		return p.linear.MatchString(s)
	}
	return p.backtrack(s)
}

// compilePattern takes the pattern's length, with its classes written out, from room.
func compilePattern(source string, effort *Effort, room *int) (_ *Pattern, err error) {
	t := translate(source, *room)
	if *room -= t.counted.Len(); *room < 0 {
		return nil, errors.New("the schema's patterns are too large with their classes written out")
	}
	p := &Pattern{Source: source, Advanced: t.advanced, effort: effort}
	if p.Tree, err = t.tree(); err != nil {
		if failure, ok := errors.AsType[*syntax.Error](err); ok && strings.Contains(source, failure.Expr) {
			return nil, errors.New(failure.Code.String() + ": " + failure.Expr)
		} else if ok { // its text is the translation's
			return nil, errors.New(failure.Code.String())
		}
		return nil, err
	}
	for _, count := range t.counts {
		p.MaxCount = max(p.MaxCount, count.least, count.most)
	}
	if !t.backtracks {
		p.linear, _ = regexp.Compile(t.counted.String()) // Go takes no count above 1,000
	}
	if p.linear == nil {
		p.program = newProgram(p.Tree)
	}
	return p, nil
}

// Anchored reports whether the pattern must match a whole string.
func (p *Pattern) Anchored() bool {
	s := p.Source
	return strings.HasPrefix(s, "^") && strings.HasSuffix(s, "$") && !strings.HasSuffix(s, `\$`) && !hasTopAlternative(s)
}

// hasTopAlternative looks for a | outside every group and class.
func hasTopAlternative(s string) bool {
	depth, inClass := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '|' && depth == 0:
			return true
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return false
}
