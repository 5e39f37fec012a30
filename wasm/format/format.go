// Package format holds the parts of the WebAssembly binary format that the build and the client read and write.
// [Sections] reads a module, and [AppendSection] writes one.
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
	I32, I64, TypeFunction, NoResult    = 0x7f, 0x7e, 0x60, 0x40
	ExportFunction, NoLocals, NoMaximum = 0, 0, 0
)

// The opcodes of instructions.
const (
	Unreachable, Block, Loop, If, End = 0x00, 0x02, 0x03, 0x04, 0x0b
	Branch, BranchIf, BranchTable     = 0x0c, 0x0d, 0x0e
	Drop, LocalGet, LocalSet          = 0x1a, 0x20, 0x21
	Load64, Load8, Store64, Store8    = 0x29, 0x2d, 0x37, 0x3a
	MemorySize, MemoryGrow            = 0x3f, 0x40
	I32Const, I64Const, IsZero        = 0x41, 0x42, 0x45
	Add, Subtract, ShiftRight, Wrap   = 0x6a, 0x6b, 0x76, 0xa7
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
func Sized(content []byte) []byte { return append(leb128(len(content)), content...) }

// Vector puts their count before items.
func Vector(items ...[]byte) []byte {
	return append(leb128(len(items)), bytes.Join(items, nil)...)
}

// Number reads an unsigned LEB128 number.
func Number(in *bytes.Buffer) int {
	value, _ := binary.ReadUvarint(in)
	return int(value)
}

func leb128(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }
