package jumps

import (
	"errors"
	"slices"

	"odw-wasm/wasm/format"
)

// The locals that hold the place to go on from, and the stack pointer. Those after them are registers.
const pc, sp = 0, 1

// function is a Go function that is laid out in parts.
type function struct {
	// opening and closing are the code before and after the parts, which is kept.
	opening, closing []instruction
	// parts are in Go's order, and order holds those that can be reached, in ours.
	parts, order []*part
	// partOf is Go's table: the part that each value of pc goes to.
	partOf []int
}

// part is code that is entered only at its start. It never runs past its end.
type part struct {
	code []instruction
	// pc is the first value that leads here, and position is the index in order.
	pc, position int
	// entered says that the tables must reach it, and labelled that a branch other than a fall-through does.
	entered, labelled bool
	// loopEnd is the position of the last part of the loop that this one opens, or -1.
	loopEnd int
}

// unwind stands for the way out that a function takes when its goroutine stops.
var unwind = &part{position: -1}

// split reads a function, given the index of its table.
func split(code []instruction, table int) (*function, error) {
	f := &function{partOf: code[table].args}
	for value, index := range f.partOf {
		if index == len(f.parts) {
			f.parts = append(f.parts, &part{pc: value, entered: index == 0, loopEnd: -1})
		}
	}
	// Outside the parts' blocks there may be the loop, and outside that a block whose end unwinds.
	opening, loops := table-1-len(f.parts), 0
	if code[opening-1].is(format.Loop) {
		loops = 1
	}
	f.opening, code = code[:opening-loops], code[table+2:]
	for index := range f.parts {
		blocks := len(f.parts) - 1 - index
		length, err := f.read(index, code, blocks, blocks+loops)
		if err != nil {
			return nil, err
		}
		f.closing, code = code[length+loops:], code[length+1:]
	}
	f.closing = append([]instruction{plain(format.Unreachable)}, f.closing...)
	return f, nil
}

// read fills a part from the start of code, and returns how many instructions it took.
// loop and exit are the labels of Go's loop and of unwinding, as seen from outside any block of the part's own.
func (f *function) read(index int, code []instruction, loop, exit int) (int, error) {
	p, at := f.parts[index], 0
	for depth := 0; depth > 0 || !code[at].is(format.End); at++ {
		next := code[at]
		if to := f.target(code[at+1:], depth+1+loop); to != nil && next.is(format.If) && code[at+4].is(format.End) {
			next, at = instruction{op: format.BranchIf, to: to}, at+4
		} else if to := f.target(code[at:], depth+loop); to != nil {
			next, at = instruction{op: format.Branch, to: to}, at+2
		} else if next.is(format.BranchIf, depth+exit) {
			next.to = unwind
		} else if next.op >= format.Branch && next.op <= format.BranchTable && slices.Max(next.args) >= depth {
			return 0, errors.New("a function has a branch that Go does not write")
		}
		depth += nesting(next)
		p.code = appendFolded(p.code, next)
	}
	p.entered = p.entered || checksStack(p.code)
	last := plain(format.End)
	if len(p.code) > 0 {
		last = p.code[len(p.code)-1]
	}
	switch {
	case last.is(format.Branch), last.is(format.Return), last.is(format.Unreachable):
	case index+1 == len(f.parts):
		p.code = append(p.code, plain(format.Unreachable))
	default:
		p.code = append(p.code, instruction{op: format.Branch, to: f.parts[index+1]})
		// A call ends its part with a test for unwinding, and a goroutine resumes in the next part. A recovered panic
		// resumes at the call of deferreturn. That call has no name here, so any whose part reads no register may be it.
		if last.to == unwind {
			f.parts[index+1].entered = true
			p.entered = p.entered || !slices.ContainsFunc(p.code, readsRegister)
		}
	}
	return at, nil
}

// target returns the part that a jump at the start of code goes to, or nil if there is none. loop is the label of Go's loop.
func (f *function) target(code []instruction, loop int) *part {
	if len(code) > 3 && code[0].is(format.I32Const) && code[1].is(format.LocalSet, pc) && code[2].is(format.Branch, loop) {
		return f.parts[f.partOf[code[0].args[0]]]
	}
	return nil
}

// checksStack says whether code opens by comparing sp with its goroutine's limit. A goroutine resumes there once its
// stack has grown. That is the first part, unless the compiler's maymorestack flag puts a call before it.
func checksStack(code []instruction) bool {
	return len(code) > 3 && code[0].is(format.LocalGet, sp) && code[2].is(format.Wrap) && code[3].is(format.Load32)
}

func readsRegister(i instruction) bool { return i.is(format.LocalGet) && i.args[0] > sp }

// nesting returns how many labels an instruction opens.
func nesting(i instruction) int {
	switch i.op {
	case format.Block, format.Loop, format.If:
		return 1
	case format.End:
		return -1
	}
	return 0
}

// opposites pairs the comparisons of integers. Those of 64 bits are eleven codes further on.
var opposites = [][2]byte{{0x46, 0x47}, {0x48, 0x4e}, {0x49, 0x4f}, {0x4a, 0x4c}, {0x4b, 0x4d}}

// appendFolded adds an instruction, and shortens the negations by which Go arrives at a jump's condition.
func appendFolded(code []instruction, next instruction) []instruction {
	n := len(code)
	switch {
	case n == 0:
	case next.is(format.Wrap) && code[n-1].is(format.Extend):
		return code[:n-1]
	case next.is(format.IsZero64) && code[n-1].is(format.Extend):
		return appendFolded(code[:n-1], plain(format.IsZero))
	case next.is(format.BranchIf) && n > 1 && code[n-1].is(format.IsZero) && code[n-2].is(format.IsZero):
		return appendFolded(code[:n-2], next)
	case next.is(format.IsZero):
		for _, pair := range opposites {
			for _, width := range []byte{0, 11} {
				if side := slices.Index(pair[:], code[n-1].op-width); side >= 0 {
					return append(code[:n-1], plain(pair[1-side]+width))
				}
			}
		}
	}
	return append(code, next)
}
