package wasm

import (
	"bytes"
	"errors"

	"github.com/tetratelabs/wazero/api"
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
	address, value := []byte{opLocalGet, 0, opWrap}, []byte{opLocalGet, 1}
	length := []byte{opI32Const, 0}
	// A request to grow by less than nothing fails, and does no harm.
	grow := []byte{opLocalGet, 0, opWrap, opI32Const, pageBits, opShiftRight, opI32Const, 2, opAdd, opMemorySize, 0, opSubtract, opMemoryGrow, 0, opDrop}
	var types, functions, exports, bodies [][]byte
	define := func(name string, params, results []byte, code ...[]byte) {
		index := byte(len(functions))
		types = append(types, bytes.Join([][]byte{{typeFunction}, sized(params), sized(results)}, nil))
		functions = append(functions, []byte{index})
		exports = append(exports, append(sized([]byte(name)), exportFunction, index))
		bodies = append(bodies, sized(append(append([]byte{noLocals}, bytes.Join(code, nil)...), opEnd)))
	}
	// A load or a store is followed by its alignment and its offset.
	define("input_length", nil, []byte{i64}, length, []byte{opLoad64, 0, 0})
	define("input_load_u8", []byte{i64}, []byte{i32}, address, []byte{opLoad8, 0, payload})
	define("input_load_u64", []byte{i64}, []byte{i64}, address, []byte{opLoad64, 0, payload})
	define("alloc", []byte{i64}, []byte{i64}, grow, []byte{opI64Const, payload})
	define("store_u8", []byte{i64, i32}, nil, address, value, []byte{opStore8, 0, 0})
	define("store_u64", []byte{i64, i64}, nil, address, value, []byte{opStore64, 0, 0})
	define("output_set", []byte{i64, i64}, nil, length, value, []byte{opStore64, 0, 0})

	module := appendSection([]byte(header), sectionType, vector(types...))
	module = appendSection(module, sectionFunction, vector(functions...))
	module = appendSection(module, sectionMemory, vector([]byte{noMaximum, 1}))
	module = appendSection(module, sectionExport, vector(exports...))
	return appendSection(module, sectionCode, vector(bodies...))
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
