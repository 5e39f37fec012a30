package wasm

import (
	"bytes"
	"errors"

	"github.com/tetratelabs/wazero/api"

	"odw-wasm/wasm/format"
)

// The Extism ABI moves input and output a word at a time. A call from the module into Go costs many times
// a call into other WebAssembly, so, as in Extism's own hosts, a small second module serves those imports.
// Its memory holds one length and then the bytes: first the input's and later the output's.

const (
	kernelName = "extism:host/env"
	// payload is where the bytes begin. It is not zero, which the ABI reads as null.
	payload  = 8
	pageBits = 16
)

// kernel returns that module.
func kernel() []byte {
	address, value := []byte{format.LocalGet, 0, format.Wrap}, []byte{format.LocalGet, 1}
	length := []byte{format.I32Const, 0}
	// A request to grow by less than nothing fails, and does no harm.
	grow := []byte{
		format.LocalGet, 0, format.Wrap, format.I32Const, pageBits, format.ShiftRight, format.I32Const, 2, format.Add,
		format.MemorySize, 0, format.Subtract, format.MemoryGrow, 0, format.Drop,
	}
	var types, functions, exports, bodies [][]byte
	define := func(name string, params, results []byte, code ...[]byte) {
		index := byte(len(functions))
		types = append(types, bytes.Join([][]byte{{format.TypeFunction}, format.Sized(params), format.Sized(results)}, nil))
		functions = append(functions, []byte{index})
		exports = append(exports, append(format.Sized([]byte(name)), format.ExportFunction, index))
		bodies = append(bodies, format.Sized(append(append([]byte{format.NoLocals}, bytes.Join(code, nil)...), format.End)))
	}
	// A load or a store is followed by its alignment and its offset.
	define("input_length", nil, []byte{format.I64}, length, []byte{format.Load64, 0, 0})
	define("input_load_u8", []byte{format.I64}, []byte{format.I32}, address, []byte{format.Load8, 0, payload})
	define("input_load_u64", []byte{format.I64}, []byte{format.I64}, address, []byte{format.Load64, 0, payload})
	define("alloc", []byte{format.I64}, []byte{format.I64}, grow, []byte{format.I64Const, payload})
	define("store_u8", []byte{format.I64, format.I32}, nil, address, value, []byte{format.Store8, 0, 0})
	define("store_u64", []byte{format.I64, format.I64}, nil, address, value, []byte{format.Store64, 0, 0})
	define("output_set", []byte{format.I64, format.I64}, nil, length, value, []byte{format.Store64, 0, 0})

	module := format.AppendSection([]byte(format.Header), format.SectionType, format.Vector(types...))
	module = format.AppendSection(module, format.SectionFunction, format.Vector(functions...))
	module = format.AppendSection(module, format.SectionMemory, format.Vector([]byte{format.NoMaximum, 1}))
	module = format.AppendSection(module, format.SectionExport, format.Vector(exports...))
	return format.AppendSection(module, format.SectionCode, format.Vector(bodies...))
}

func setInput(kernel api.Memory, input []byte) error {
	if missing := payload + len(input) - int(kernel.Size()); missing > 0 {
		kernel.Grow(uint32(missing>>pageBits) + 1)
	}
	if !kernel.WriteUint64Le(0, uint64(len(input))) || !kernel.Write(payload, input) {
		return errors.New("the input is larger than the module's memory")
	}
	return nil
}

func output(kernel api.Memory) []byte {
	length, _ := kernel.ReadUint32Le(0)
	view, _ := kernel.Read(payload, length)
	return bytes.Clone(view)
}
