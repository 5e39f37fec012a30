package jumps

import (
	"bytes"
	"fmt"

	"odw-wasm/wasm/format"
)

type instruction struct {
	op byte
	// args holds the immediates that are numbers. Those of a branch table are its labels.
	args []int
	raw  []byte
	// to is where a branch that leaves its part goes. Its label is not known until it is written.
	to *part
}

// decode splits a function's body into the declarations of its locals and its instructions.
// It knows the instructions that Go emits, and refuses any other.
func decode(body []byte) (locals []byte, code []instruction, err error) {
	in := bytes.NewBuffer(body)
	for range format.Number(in) {
		format.Number(in)
		in.Next(1)
	}
	locals = body[:len(body)-in.Len()]
	for in.Len() > 0 {
		start := in.Bytes()
		op, _ := in.ReadByte()
		var args []int
		count := immediates(op, in)
		if count < 0 {
			return nil, nil, fmt.Errorf("the instruction % x is not known", start[:len(start)-in.Len()])
		}
		for range count {
			args = append(args, format.Number(in))
		}
		code = append(code, instruction{op: op, args: args, raw: start[:len(start)-in.Len()]})
	}
	return locals, code, nil
}

// immediates returns how many numbers are left to read after an opcode, or -1 if it is not known.
// It consumes what is not one of them: a float, a table's length, the rest of a prefixed opcode.
func immediates(op byte, in *bytes.Buffer) int {
	const nop, otherwise, choose = 0x01, 0x05, 0x1b
	switch {
	case op == format.F32Const:
		in.Next(4)
		return 0
	case op == format.F64Const:
		in.Next(8)
		return 0
	case op == format.BranchTable:
		return format.Number(in) + 1
	case op == format.Prefix:
		switch rest := format.Number(in); {
		case rest < 8: // the conversions that saturate
			return 0
		case rest == format.MemoryCopy:
			return 2
		case rest == format.MemoryFill:
			return 1
		}
	case op == format.CallIndirect, op >= format.Load32 && op < format.MemorySize:
		return 2
	case op >= format.Block && op <= format.If, op == format.Branch, op == format.BranchIf, op == format.Call,
		op >= format.LocalGet && op <= format.GlobalSet, op >= format.MemorySize && op <= format.I64Const:
		return 1
	case op == format.Unreachable, op == nop, op == otherwise, op == format.End, op == format.Return, op == format.Drop, op == choose,
		op >= format.IsZero && op <= format.LastNumeric:
		return 0
	}
	return -1
}

// is says whether the instruction has an opcode and, if one is given, that first immediate.
func (i instruction) is(op byte, arg ...int) bool {
	return i.op == op && (len(arg) == 0 || i.args[0] == arg[0])
}

// plain returns an instruction that has no immediates.
func plain(op byte) instruction { return instruction{op: op, raw: []byte{op}} }
