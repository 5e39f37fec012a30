package wasm

import (
	"bytes"
	"encoding/binary"
)

// The parts of the WebAssembly binary format that [outline] and [kernel] write.
const (
	header = "\x00asm\x01\x00\x00\x00"

	sectionCustom, sectionType, sectionFunction, sectionMemory = 0, 1, 3, 5
	sectionExport, sectionCode, sectionData                    = 7, 10, 11

	i32, i64, typeFunction              = 0x7f, 0x7e, 0x60
	exportFunction, noLocals, noMaximum = 0, 0, 0

	opUnreachable, opEnd, opDrop, opLocalGet = 0x00, 0x0b, 0x1a, 0x20
	opLoad64, opLoad8, opStore64, opStore8   = 0x29, 0x2d, 0x37, 0x3a
	opMemorySize, opMemoryGrow               = 0x3f, 0x40
	opI32Const, opI64Const                   = 0x41, 0x42
	opAdd, opSubtract, opShiftRight, opWrap  = 0x6a, 0x6b, 0x76, 0xa7
)

func appendSection(module []byte, id byte, content []byte) []byte {
	return append(append(module, id), sized(content)...)
}

// sized puts its length before content.
func sized(content []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

// vector puts their count before items.
func vector(items ...[]byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(items))), bytes.Join(items, nil)...)
}

// number reads a LEB128 number that is not negative.
func number(in *bytes.Buffer) int {
	value, _ := binary.ReadUvarint(in)
	return int(value)
}
