package jumps

import (
	"bytes"
	"fmt"

	"odw-wasm/wasm/format"
)

// instruction is an opcode and its operands.
type instruction []byte

func (i instruction) opcode() byte { return i[0] }

func (i instruction) is(opcode, operand byte) bool { return bytes.Equal(i, []byte{opcode, operand}) }

// numbers reads the operands as unsigned.
func (i instruction) numbers() (numbers []int) {
	for in := bytes.NewBuffer(i[1:]); in.Len() > 0; {
		numbers = append(numbers, format.Number(in))
	}
	return numbers
}

// isNegative reads the sign of a constant.
func (i instruction) isNegative() bool { return i[len(i)-1]&0x40 != 0 }

// decode splits a function's body into the declaration of its locals and its instructions.
func decode(body []byte) (locals []byte, code []instruction, err error) {
	in := bytes.NewBuffer(body)
	skipNumbers(in, 2*format.Number(in))
	locals = body[:len(body)-in.Len()]
	for in.Len() > 0 {
		rest := in.Bytes()
		if !skipInstruction(in) {
			return nil, nil, fmt.Errorf("the instruction that begins % x is unknown", rest[:min(len(rest), 2)])
		}
		code = append(code, rest[:len(rest)-in.Len()])
	}
	return locals, code, nil
}

// skipInstruction knows those that Go writes.
func skipInstruction(in *bytes.Buffer) (known bool) {
	switch op, _ := in.ReadByte(); {
	case op <= 0x01, op == 0x05, op == format.End, op == 0x0f, op == format.Drop, op == 0x1b, 0x45 <= op && op <= 0xc4:
		// unreachable, nop, else, return, select and arithmetic have no operand
	case op <= format.If, op == format.Branch, op == format.BranchIf, op == 0x10, format.LocalGet <= op && op <= 0x24, format.MemorySize <= op && op <= format.I64Const:
		skipNumbers(in, 1) // with call, and those on locals and globals
	case op == 0x11, 0x28 <= op && op <= 0x3e: // call_indirect, loads and stores
		skipNumbers(in, 2)
	case op == format.BranchTable:
		skipNumbers(in, format.Number(in)+1)
	case op == 0x43: // f32.const
		in.Next(4)
	case op == 0x44: // f64.const
		in.Next(8)
	case op == 0xfc:
		switch second := format.Number(in); second {
		case 10: // memory.copy
			skipNumbers(in, 2)
		case 11: // memory.fill
			skipNumbers(in, 1)
		default:
			return second <= 7 // saturating conversions
		}
	default:
		return false
	}
	return true
}

// skipNumbers passes LEB128 numbers, signed or not.
func skipNumbers(in *bytes.Buffer, count int) {
	for count > 0 && in.Len() > 0 {
		if b, _ := in.ReadByte(); b < 0x80 {
			count--
		}
	}
}
