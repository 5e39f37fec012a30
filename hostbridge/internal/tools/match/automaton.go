package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds an automaton's memory. At the bound it forgets its states and goes on.
const maxStates = 2048

// A state is named by the offset of its row in the table. These are not states.
const (
	unknown = -1
	matched = -2
)

// lineStart is the state at the start of a line.
const lineStart = 0

// edge stands for the character before a line's first, or after its last.
const edge = -1

// automaton is a deterministic automaton over lines, whose states are made on first use.
type automaton struct {
	program *syntax.Prog
	states  []state
	byKey   map[string]int32
	table   []int32            // 256 entries for each state; only ASCII other than CR is ever filled
	others  map[[2]int32]int32 // steps on the remaining characters
	visited []bool
}

// state is the instructions that wait for the next character, and the kind of the one before.
type state struct {
	waiting  []uint32
	previous rune
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, byKey: map[string]int32{}, others: map[[2]int32]int32{}, visited: make([]bool, len(program.Inst))}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.states, a.table = a.states[:0], a.table[:0]
	clear(a.byKey)
	clear(a.others)
	a.intern(state{previous: edge})
}

// find returns an offset in the first line of text that holds a match, or len(text).
func (a *automaton) find(text []byte) int {
	current := int32(lineStart)
	for at := 0; ; {
		table := a.table
		for ; at < len(text); at++ {
			next := table[int(current)+int(text[at])]
			if next < 0 {
				break
			}
			current = next
		}
		if at == len(text) {
			if current != lineStart && a.step(current, '\n') == matched {
				return at - 1
			}
			return at
		}
		r, size := utf8.DecodeRune(text[at:])
		if r == '\r' && at+1 < len(text) && text[at+1] == '\n' {
			r, size = '\n', 2
		}
		if current = a.step(current, r); current == matched {
			return at
		}
		at += size
	}
}

// step returns the state after a character, and remembers it.
func (a *automaton) step(current int32, r rune) int32 {
	inTable := r < utf8.RuneSelf && r != '\r'
	if inTable && a.table[current+r] != unknown {
		return a.table[current+r]
	} else if next, known := a.others[[2]int32{current, r}]; known {
		return next
	}
	from := a.states[current/256]
	if len(a.states) >= maxStates || len(a.others) >= 64*maxStates {
		a.forget()
		current = a.intern(from)
	}
	next := a.advance(from, r)
	if inTable {
		a.table[current+r] = next
	} else {
		a.others[[2]int32{current, r}] = next
	}
	return next
}

// advance runs the program from a state, and from its start, over one character.
func (a *automaton) advance(from state, r rune) int32 {
	if r == '\n' {
		r = edge
	}
	context := syntax.EmptyOpContext(from.previous, r)
	next := state{previous: ' '}
	if syntax.IsWordChar(r) {
		next.previous = 'w'
	}
	clear(a.visited)
	for stack := append(slices.Clone(from.waiting), uint32(a.program.Start)); len(stack) > 0; {
		index := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; a.visited[index] {
			continue
		}
		a.visited[index] = true
		switch instruction := &a.program.Inst[index]; instruction.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, instruction.Out, instruction.Arg)
		case syntax.InstNop, syntax.InstCapture:
			stack = append(stack, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				stack = append(stack, instruction.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if instruction.MatchRune(r) {
				next.waiting = append(next.waiting, instruction.Out)
			}
		}
	}
	if r == edge {
		return lineStart
	}
	slices.Sort(next.waiting)
	next.waiting = slices.Compact(next.waiting)
	return a.intern(next)
}

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.previous)}
	for _, index := range s.waiting {
		key = binary.LittleEndian.AppendUint16(key, uint16(index))
	}
	row, known := a.byKey[string(key)]
	if !known {
		row = int32(len(a.table))
		a.byKey[string(key)], a.states = row, append(a.states, s)
		for range 256 {
			a.table = append(a.table, unknown)
		}
	}
	return row
}
