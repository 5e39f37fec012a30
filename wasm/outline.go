package wasm

import (
	"bytes"
	"errors"
	"slices"
)

var errFormat = errors.New("the module is not laid out as Go's linker lays it out")

// outline returns the module with each function's body replaced by a trap, and its tens of
// thousands of data segments joined into one. Its types, imports, exports and memory are the
// module's own, so the module's native code runs on it. See [prime].
func outline(module []byte) ([]byte, error) {
	out := []byte(header)
	for in := bytes.NewBuffer(module[len(header):]); in.Len() > 0; {
		id, _ := in.ReadByte()
		section := bytes.NewBuffer(in.Next(number(in)))
		content := section.Bytes()
		switch id {
		case sectionCustom:
			continue
		case sectionCode:
			content = vector(slices.Repeat([][]byte{sized([]byte{noLocals, opUnreachable, opEnd})}, number(section))...)
		case sectionData:
			if content = joinSegments(section); content == nil {
				return nil, errFormat
			}
		}
		out = appendSection(out, id, content)
	}
	return out, nil
}

func joinSegments(section *bytes.Buffer) []byte {
	var memory []byte
	for range number(section) {
		if !bytes.Equal(section.Next(2), []byte{0, opI32Const}) {
			return nil
		}
		offset := number(section)
		section.Next(1) // the end of the offset's expression
		data := section.Next(number(section))
		memory = append(memory, make([]byte, max(offset+len(data)-len(memory), 0))...)
		copy(memory[offset:], data)
	}
	return vector(append([]byte{0, opI32Const, 0, opEnd}, sized(memory)...))
}
