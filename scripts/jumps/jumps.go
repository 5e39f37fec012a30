// Package jumps makes the forward jumps of a Go WebAssembly module direct.
//
// Go lays a function out as a row of parts, so that a goroutine can resume in the middle of it:
//
//	loop
//	  block … block
//	    br_table by pc
//	  end  part 0
//	  end  part 1 …
//	end
//
// Each jump sets pc and goes round the loop. That costs an indirect branch, and keeps every local alive everywhere.
// A later part is also the end of an enclosing block, which a plain branch reaches.
package jumps

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"odw-wasm/wasm/format"
)

// The locals that hold the place to go on from, and the stack pointer. Those after them are registers.
const pc, sp = 0, 1

// Straighten returns the module with direct jumps. It opens with a section that holds a hash of
// the rest, in place of the custom sections, of which Go's build id no longer names this code.
func Straighten(module []byte) ([]byte, error) {
	var sections []byte
	for id, content := range format.Sections(module) {
		if id == format.SectionCode {
			in := bytes.NewBuffer(content)
			bodies := make([][]byte, format.Number(in))
			for i := range bodies {
				body, err := rewrite(in.Next(format.Number(in)))
				if err != nil {
					return nil, err
				}
				bodies[i] = format.Sized(body)
			}
			content = format.Vector(bodies...)
		}
		if id != format.SectionCustom {
			sections = format.AppendSection(sections, id, content)
		}
	}
	hash := sha256.Sum256(sections)
	name := append(format.Sized([]byte("sha256")), hash[:]...)
	return append(format.AppendSection([]byte(format.Header), format.SectionCustom, name), sections...), nil
}

// function is one that is laid out in parts.
type function struct {
	// partOf is the branch table: the part that each value of pc goes to.
	partOf []int
	// entered marks the parts that the table must still reach.
	entered []bool
	loops   bool
}

func rewrite(body []byte) ([]byte, error) {
	locals, code, err := decode(body)
	table := slices.IndexFunc(code, func(i instruction) bool { return i.is(format.BranchTable) })
	if err != nil || table < 1 || !code[table-1].is(format.LocalGet, pc) {
		return body, err
	}
	partOf := code[table].args
	f := function{partOf: partOf, entered: make([]bool, partOf[len(partOf)-1]+1)}
	f.loops = code[table-2-len(f.entered)].is(format.Loop)
	parts := f.parts(code[table+1:])

	out := slices.Clone(locals)
	for _, i := range code[:table-1] {
		out = append(out, i.raw...)
	}
	return append(f.appendTable(out), parts...), nil
}

// parts rewrites the code after the table, which opens with the end that begins part 0.
func (f *function) parts(code []instruction) (out []byte) {
	f.entered[0] = true
	part, start, depth := -1, 0, 0
	for at := 0; at < len(code); at++ {
		rest := code[at:]
		loop := depth + len(f.entered) - 1 - part
		if to := f.target(rest[1:], loop+1); to > part && rest[0].is(format.If) && rest[4].is(format.End) {
			out, at = format.AppendNumber(append(out, format.BranchIf), depth+to-part-1), at+4
			continue
		}
		switch to := f.target(rest, loop); {
		case to > part:
			out, at = format.AppendNumber(append(out, format.Branch), depth+to-part-1), at+2
			continue
		case to >= 0:
			f.entered[to] = true
		case rest[0].op >= format.Block && rest[0].op <= format.If:
			depth++
		case rest[0].is(format.End) && depth > 0:
			depth--
		case rest[0].is(format.End) && part+1 < len(f.entered):
			// A call ends its part with a test for unwinding. A goroutine resumes after it, and a recovered
			// panic at the call that runs the deferred functions, which has no use for a register.
			if part++; part > 0 && code[at-1].is(format.BranchIf) {
				f.entered[part] = true
				f.entered[part-1] = f.entered[part-1] || !slices.ContainsFunc(code[start:at], readsRegister)
			}
			start = at
		}
		out = append(out, rest[0].raw...)
	}
	return out
}

// target returns the part that code opens by jumping to, given the label of the loop, or -1.
func (f *function) target(code []instruction, loop int) int {
	if f.loops && len(code) > 3 && code[0].is(format.I32Const) && code[1].is(format.LocalSet, pc) && code[2].is(format.Branch, loop) {
		return f.partOf[code[0].args[0]]
	}
	return -1
}

func readsRegister(i instruction) bool { return i.is(format.LocalGet) && i.args[0] > sp }

// appendTable writes the table, which an ordinary call skips. A part that it no longer reaches has a trap in its place.
func (f *function) appendTable(out []byte) []byte {
	out = append(out, format.LocalGet, pc, format.IsZero, format.BranchIf, 0)
	out = append(out, format.Block, format.NoResult, format.LocalGet, pc, format.BranchTable)
	out = format.AppendNumber(out, len(f.partOf)-1)
	for _, part := range f.partOf {
		label := 0
		if f.entered[part] {
			label = part + 1
		}
		out = format.AppendNumber(out, label)
	}
	return append(out, format.End, format.Unreachable)
}
