package jumps_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"odw-wasm/scripts/jumps"
	"odw-wasm/wasm/format"
)

const blocks = 12

// program returns a code section with one function in Go's shape, which returns a hash of the path that it took.
// Each basic block jumps to its target, as long as the second parameter lasts.
func program(target func(from int) int) []byte {
	const fuel, path, multiply = 1, 2, 0x6c
	body := []byte{1, 1, format.I32, format.Loop, format.NoResult}
	body = append(body, bytes.Repeat([]byte{format.Block, format.NoResult}, blocks+1)...)
	body = append(body, format.LocalGet, 0, format.BranchTable, blocks)
	for i := range byte(blocks + 1) {
		body = append(body, i)
	}
	for i := range blocks {
		body = append(body, format.End,
			format.LocalGet, path, format.I32Const, 31, multiply, format.I32Const, byte(i+1), format.Add, format.LocalSet, path,
			format.LocalGet, fuel, format.If, format.NoResult,
			format.LocalGet, fuel, format.I32Const, 1, format.Subtract, format.LocalSet, fuel,
			format.I32Const, byte(target(i))&0x7f, format.LocalSet, 0, format.Branch, byte(blocks-i+1),
			format.End)
	}
	return format.Vector(format.Sized(append(body, format.End, format.End, format.LocalGet, path, format.End)))
}

// paths runs a program from each of the first so many basic blocks.
func paths(t *testing.T, code []byte, entries uint64) (hashes []uint64) {
	t.Helper()
	module := format.AppendSection([]byte(format.Header), format.SectionType, format.Vector([]byte{format.TypeFunction, 2, format.I32, format.I32, 1, format.I32}))
	module = format.AppendSection(module, format.SectionFunction, format.Vector([]byte{0}))
	module = format.AppendSection(module, format.SectionExport, format.Vector([]byte{1, 'f', format.ExportFunction, 0}))
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	instance, err := runtime.Instantiate(t.Context(), format.AppendSection(module, format.SectionCode, code))
	if err != nil {
		t.Fatal(err)
	}
	for entry := range entries {
		results, err := instance.ExportedFunction("f").Call(t.Context(), entry, 9)
		if err != nil {
			t.Fatal(err)
		}
		hashes = append(hashes, results...)
	}
	return hashes
}

func direct(t *testing.T, code []byte) []byte {
	t.Helper()
	rewritten, err := jumps.Direct(code)
	if err != nil {
		t.Fatal(err)
	}
	return rewritten
}

func TestAnyProgramTakesTheSamePathFromAnyEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		code := program(func(int) int { return random.IntN(blocks+4) - 1 }) // some are outside the table
		if got, want := paths(t, direct(t, code), blocks+2), paths(t, code, blocks+2); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v, of % x", got, want, code)
		}
	}
}

func TestACallAndForwardJumpsNeverReachTheTable(t *testing.T) {
	code := program(func(from int) int { return from + 2 })
	before, after, found := bytes.Cut(direct(t, code), []byte{format.LocalGet, 0, format.BranchTable})
	if !found {
		t.Fatal("the table is gone")
	}
	trapping := slices.Concat(before, []byte{format.Unreachable, format.Unreachable, format.BranchTable}, after)
	if got, want := paths(t, trapping, 1), paths(t, code, 1); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnUnknownInstructionIsRefused(t *testing.T) {
	_, err := jumps.Direct(format.Vector(format.Sized([]byte{format.NoLocals, 0xfd, 0x0c, format.End})))
	if err == nil || !strings.Contains(err.Error(), "function 0: the instruction that begins fd 0c") {
		t.Errorf("got %v", err)
	}
}
