// Package jumps speeds up a WebAssembly module that Go has built. Enter it at [Direct].
//
// Go wraps a function in a loop that begins with a table of its basic blocks:
//
//	loop  block block …  local.get 0  br_table  end ⟨first⟩  end ⟨second⟩ …  end
//
// Every jump sets local 0 and goes back to that table, which costs an indirect branch. But while
// a later basic block has not begun, the WebAssembly block that ends there is open, and br can reach it.
package jumps

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"odw-wasm/wasm/format"
)

// Direct returns a code section that does the same, but whose calls and forward jumps go round the table.
func Direct(code []byte) ([]byte, error) {
	in := bytes.NewBuffer(code)
	bodies := make([][]byte, format.Number(in))
	for i := range bodies {
		body := in.Next(format.Number(in))
		locals, instructions, err := decode(body)
		if err != nil {
			return nil, fmt.Errorf("function %d: %w", i, err)
		}
		bodies[i] = format.Sized(rewrite(bytes.Clone(locals), instructions))
	}
	return format.Vector(bodies...), nil
}

// label is a block, a loop or an if.
type label struct {
	// depth is its place among the labels that are open.
	depth int
	ended bool
	// table is where each value of local 0 leads, for a loop that begins with the table. The last is for all higher ones.
	table []*label
}

// rewrite appends a function's instructions to out.
func rewrite(out []byte, code []instruction) []byte {
	open := []*label{{}} // the function is one too
	outward := func(steps int) *label { return open[len(open)-1-steps] }
	branch := func(opcode byte, to *label) []byte {
		return binary.AppendUvarint([]byte{opcode}, uint64(len(open)-1-to.depth))
	}
	for i, next := range code {
		switch next.opcode() {
		case format.Block, format.Loop, format.If:
			open = append(open, &label{depth: len(open)})
		case format.End:
			outward(0).ended, open = true, open[:len(open)-1]
		case format.LocalGet:
			if !next.is(format.LocalGet, 0) || code[i+1].opcode() != format.BranchTable {
				break
			}
			var table []*label
			for _, steps := range code[i+1].numbers()[1:] {
				table = append(table, outward(steps))
			}
			blocks := 0
			for blocks < i && code[i-1-blocks].is(format.Block, format.NoResult) {
				blocks++
			}
			if blocks < i && code[i-1-blocks].is(format.Loop, format.NoResult) {
				outward(blocks).table = table
			}
			// A call begins with zero there.
			out = append(append(out, format.LocalGet, 0, format.IsZero), branch(format.BranchIf, table[0])...)
		case format.Branch:
			table := outward(next.numbers()[0]).table
			if table == nil || !code[i-1].is(format.LocalSet, 0) || code[i-2].opcode() != format.I32Const || code[i-2].isNegative() {
				break
			}
			if to := table[min(code[i-2].numbers()[0], len(table)-1)]; !to.ended {
				next = branch(format.Branch, to)
			}
		}
		out = append(out, next...)
	}
	return out
}
