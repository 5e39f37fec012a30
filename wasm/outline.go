package wasm

import (
	"bytes"
	"errors"
	"slices"

	"odw-wasm/wasm/format"
)

var errFormat = errors.New("the module is not laid out as Go's linker lays it out")

// outline returns the module with each function's body replaced by a trap, and its tens of
// thousands of data segments joined into one. Its types, imports, exports and memory are the
// module's own, so the module's native code runs on it. See [fillCache].
func outline(module []byte) ([]byte, error) {
	out := []byte(format.Header)
	for id, content := range format.Sections(module) {
		section := bytes.NewBuffer(content)
		switch id {
		case format.SectionCustom:
			continue
		case format.SectionCode:
			trap := format.Sized([]byte{format.NoLocals, format.Unreachable, format.End})
			content = format.Vector(slices.Repeat([][]byte{trap}, format.Number(section))...)
		case format.SectionData:
			if content = joinSegments(section); content == nil {
				return nil, errFormat
			}
		}
		out = format.AppendSection(out, id, content)
	}
	return out, nil
}

func joinSegments(section *bytes.Buffer) []byte {
	var memory []byte
	for range format.Number(section) {
		if !bytes.Equal(section.Next(2), []byte{0, format.I32Const}) {
			return nil
		}
		offset := format.Number(section)
		section.Next(1) // the end of the offset's expression
		data := section.Next(format.Number(section))
		memory = append(memory, make([]byte, max(offset+len(data)-len(memory), 0))...)
		copy(memory[offset:], data)
	}
	return format.Vector(append([]byte{0, format.I32Const, 0, format.End}, format.Sized(memory)...))
}
