package graph

import (
	"regexp/syntax"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	// Backtracking may take freeSteps, and stepsPerByte for each text. One match may have maxTrail entries.
	freeSteps    = 20_000_000
	stepsPerByte = 50
	maxTrail     = 4_000_000
)

// Effort bounds the backtracking of all a schema's patterns. The zero value is unspent.
type Effort struct {
	steps int
	// SpentOn is the pattern that was given up on, if any.
	SpentOn *Pattern
}

// A step returns the one after it, or nil to go back to the last choice. Steps do not call each other, so a long text needs no deep stack.
type step func(*machine) step

// program is a pattern as ECMAScript matches it.
type program struct {
	start step
	// Group n starts at register 2n and ends at 2n+1. Those after the groups' are for loops and open groups.
	registers int
}

type machine struct {
	*Effort
	text      string
	at        int
	registers []int
	trail     []entry
	matched   bool
}

// entry is a choice to come back to, with its place in value, or else a register's earlier value.
type entry struct {
	choice          step
	register, value int32
}

func (p *Pattern) backtrack(text string) bool {
	if p.effort.SpentOn != nil {
		return false
	}
	p.effort.steps += p.program.registers - stepsPerByte*len(text)
	m := machine{Effort: p.effort, text: text, registers: slices.Repeat([]int{-1}, p.program.registers)}
	for start := 0; start <= len(text) && m.steps <= freeSteps; start++ {
		if m.at = start; (start == len(text) || utf8.RuneStart(text[start])) && m.run(p.program.start) {
			return true
		}
	}
	if m.steps > freeSteps {
		m.SpentOn = p
	}
	return false
}

// run takes steps until one accepts. If none does, the registers are as they were.
func (m *machine) run(next step) bool {
	for base := len(m.trail); m.steps <= freeSteps; m.steps++ {
		if len(m.trail) > maxTrail {
			m.steps = freeSteps
		} else if next != nil {
			if next = next(m); m.matched {
				m.matched = false
				return true
			}
		} else if len(m.trail) > base {
			next = m.pop()
		} else {
			break
		}
	}
	return false
}

func accept(m *machine) step {
	m.matched = true
	return nil
}

func (m *machine) choose(later step) {
	m.trail = append(m.trail, entry{choice: later, value: int32(m.at)})
}

func (m *machine) set(register, value int) {
	if m.steps++; m.registers[register] != value {
		m.trail = append(m.trail, entry{register: int32(register), value: int32(m.registers[register])})
		m.registers[register] = value
	}
}

func (m *machine) pop() step {
	last := m.trail[len(m.trail)-1]
	if m.trail = m.trail[:len(m.trail)-1]; last.choice == nil {
		m.registers[last.register] = int(last.value)
	} else {
		m.at = int(last.value)
	}
	return last.choice
}

// peek returns the next character in a direction and the move past it, or -1 at the end.
func (m *machine) peek(backward bool) (r rune, move int) {
	if r, move = utf8.DecodeRuneInString(m.text[m.at:]); backward {
		r, move = utf8.DecodeLastRuneInString(m.text[:m.at])
		move = -move
	}
	if move == 0 {
		return -1, 0
	}
	return r, move
}

func newProgram(tree *syntax.Regexp) *program {
	p := &program{registers: 2 * (tree.MaxCap() + 1)}
	p.start = p.compile(tree, accept, false)
	return p
}

func (p *program) register() int {
	p.registers++
	return p.registers - 1
}

// compile returns the step that matches re and goes on to next. Inside a lookbehind, text is read backward.
func (p *program) compile(re *syntax.Regexp, next step, backward bool) step {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return next
	case syntax.OpNoMatch:
		return func(*machine) step { return nil }
	case syntax.OpLiteral:
		literal := string(re.Rune)
		return func(m *machine) step { return when(m.take(literal, re.Flags, backward), next) }
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return func(m *machine) step {
			r, move := m.peek(backward)
			m.at += move
			return when(r >= 0 && holds(re, r), next)
		}
	case syntax.OpConcat:
		subs := slices.Clone(re.Sub)
		if !backward {
			slices.Reverse(subs)
		}
		for _, sub := range subs {
			next = p.compile(sub, next, backward)
		}
		return next
	case syntax.OpAlternate:
		var start step
		for _, sub := range slices.Backward(re.Sub) {
			first, rest := p.compile(sub, next, backward), start
			if start = first; rest != nil {
				start = func(m *machine) step { m.choose(rest); return first }
			}
		}
		return start
	case syntax.OpStar:
		return p.repeat(re, 0, -1, next, backward)
	case syntax.OpPlus:
		return p.repeat(re, 1, -1, next, backward)
	case syntax.OpQuest:
		return p.repeat(re, 0, 1, next, backward)
	case syntax.OpRepeat:
		return p.repeat(re, re.Min, re.Max, next, backward)
	case syntax.OpCapture:
		opened := p.register()
		body := p.compile(re.Sub[0], func(m *machine) step {
			m.set(2*re.Cap, min(m.registers[opened], m.at))
			m.set(2*re.Cap+1, max(m.registers[opened], m.at))
			return next
		}, backward)
		return func(m *machine) step { m.set(opened, m.at); return body }
	case OpBackreference:
		return func(m *machine) step {
			from, to := m.registers[2*re.Cap], m.registers[2*re.Cap+1]
			return when(from < 0 || m.take(m.text[from:to], re.Flags, backward), next)
		}
	case OpAhead, OpNotAhead, OpBehind, OpNotBehind:
		body := p.compile(re.Sub[0], accept, re.Op == OpBehind || re.Op == OpNotBehind)
		return func(m *machine) step {
			at, base := m.at, len(m.trail)
			found := m.run(body)
			// A lookaround is never gone back into, but what it captured stays.
			kept := slices.DeleteFunc(m.trail[base:], func(e entry) bool { return e.choice != nil })
			m.at, m.trail = at, m.trail[:base+len(kept)]
			return when(found == (re.Op == OpAhead || re.Op == OpBehind), next)
		}
	}
	wanted := map[syntax.Op]syntax.EmptyOp{
		syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
		syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
		syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
	}[re.Op]
	return func(m *machine) step {
		before, _ := m.peek(true)
		after, _ := m.peek(false)
		return when(syntax.EmptyOpContext(before, after)&wanted != 0, next)
	}
}

// repeat forgets the groups inside at each round, and takes no empty round beyond the least number.
func (p *program) repeat(re *syntax.Regexp, least, most int, next step, backward bool) step {
	rounds, began, inside := p.register(), p.register(), groupsIn(re)
	var loop step
	body := p.compile(re.Sub[0], func(m *machine) step {
		done := m.registers[rounds]
		if done < least || most >= 0 {
			m.set(rounds, done+1)
		}
		return when(done < least || m.at != m.registers[began], loop)
	}, backward)
	round := func(m *machine) step {
		m.set(began, m.at)
		for _, group := range inside {
			m.set(2*group, -1)
		}
		return body
	}
	loop = func(m *machine) step {
		switch done := m.registers[rounds]; {
		case done < least:
			return round
		case done == most:
			return next
		case re.Flags&syntax.NonGreedy != 0:
			m.choose(round)
			return next
		}
		m.choose(next)
		return round
	}
	return func(m *machine) step { m.set(rounds, 0); return loop }
}

func groupsIn(re *syntax.Regexp) (numbers []int) {
	if re.Op == syntax.OpCapture {
		numbers = append(numbers, re.Cap)
	}
	for _, sub := range re.Sub {
		numbers = append(numbers, groupsIn(sub)...)
	}
	return numbers
}

func when(holds bool, next step) step {
	if holds {
		return next
	}
	return nil
}

// take moves past a text, if it comes next.
func (m *machine) take(text string, flags syntax.Flags, backward bool) bool {
	want := machine{text: text}
	if backward {
		want.at = len(text)
	}
	for ; ; m.steps++ {
		wanted, skip := want.peek(backward)
		r, move := m.peek(backward)
		if wanted < 0 || r != wanted && (r < 0 || flags&syntax.FoldCase == 0 || !strings.EqualFold(string(r), string(wanted))) {
			return wanted < 0
		}
		want.at, m.at = want.at+skip, m.at+move
	}
}

func holds(class *syntax.Regexp, r rune) bool {
	if class.Op != syntax.OpCharClass {
		return class.Op == syntax.OpAnyChar || r != '\n'
	}
	i := sort.Search(len(class.Rune), func(i int) bool { return class.Rune[i] >= r }) // the ranges are sorted pairs
	return i%2 == 1 || i < len(class.Rune) && class.Rune[i] == r
}
