// Package format holds the parts of the WebAssembly binary format that the build and the client read and write.
package format

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Header opens every module.
const Header = "\x00asm\x01\x00\x00\x00"

// The ids of sections.
const (
	SectionCustom, SectionType, SectionFunction, SectionMemory = 0, 1, 3, 5
	SectionExport, SectionCode, SectionData                    = 7, 10, 11
)

// The bytes of types and declarations.
const (
	I32, I64, NoResult, TypeFunction    = 0x7f, 0x7e, 0x40, 0x60
	ExportFunction, NoLocals, NoMaximum = 0, 0, 0
)

// The opcodes of instructions.
const (
	Unreachable, Block, Loop, If, End           = 0x00, 0x02, 0x03, 0x04, 0x0b
	Branch, BranchIf, BranchTable               = 0x0c, 0x0d, 0x0e
	Return, Call, CallIndirect, Drop            = 0x0f, 0x10, 0x11, 0x1a
	LocalGet, LocalSet, GlobalSet               = 0x20, 0x21, 0x24
	Load32, Load64, Load8, Store64, Store8      = 0x28, 0x29, 0x2d, 0x37, 0x3a
	MemorySize, MemoryGrow                      = 0x3f, 0x40
	I32Const, I64Const, F32Const, F64Const      = 0x41, 0x42, 0x43, 0x44
	IsZero64, Extend                            = 0x50, 0xad
	IsZero, Add, Subtract, ShiftRight, Wrap     = 0x45, 0x6a, 0x6b, 0x76, 0xa7
	LastNumeric, Prefix, MemoryCopy, MemoryFill = 0xc4, 0xfc, 10, 11
)

// Sections yields the id and the content of each section of a module.
func Sections(module []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for in := bytes.NewBuffer(module[len(Header):]); in.Len() > 0; {
			if id, _ := in.ReadByte(); !yield(id, in.Next(Number(in))) {
				return
			}
		}
	}
}

// AppendSection adds a section to a module.
func AppendSection(module []byte, id byte, content []byte) []byte {
	return append(append(module, id), Sized(content)...)
}

// Sized puts its length before content.
func Sized(content []byte) []byte { return append(AppendNumber(nil, len(content)), content...) }

// Vector puts their count before items.
func Vector(items ...[]byte) []byte {
	return append(AppendNumber(nil, len(items)), bytes.Join(items, nil)...)
}

// Number reads a LEB128 number. It passes a negative one whole, and its value is then of no use.
func Number(in *bytes.Buffer) int {
	value, _ := binary.ReadUvarint(in)
	return int(value)
}

// AppendNumber writes an unsigned LEB128 number.
func AppendNumber(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }
