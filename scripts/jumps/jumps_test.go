package jumps_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"odw-wasm/scripts/jumps"
	"odw-wasm/wasm/format"
)

func TestAProgramShrinksAndStillResumesEverywhere(t *testing.T) {
	exercise(t)
}

// This flag of the compiler moves the stack check out of a function's first part, and makes each check stop the goroutine.
func TestAProgramResumesAtAStackCheckThatIsNotAtTheStart(t *testing.T) {
	exercise(t, "-gcflags=-d=maymorestack=runtime.mayMoreStackPreempt")
}

func exercise(t *testing.T, flags ...string) {
	path := filepath.Join(t.TempDir(), "exercise.wasm")
	build := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", path}, flags, []string{"./testdata/exercise"})...)
	build.Env = append(build.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	linked, _ := os.ReadFile(path)
	module, err := jumps.Straighten(linked)
	if err != nil || len(module) > len(linked)*99/100 {
		t.Fatalf("%d bytes became %d: %v", len(linked), len(module), err)
	}

	var out strings.Builder
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	_, err = runtime.InstantiateWithConfig(t.Context(), module, wazero.NewModuleConfig().WithStdout(&out).WithStderr(&out))
	const want = `deep stack 1250025000
goroutines 3267
recovered true true true
deferred [2 1 0] true
coroutine 56
collected 29945
loops 595 7 8
numbers 4.5 6 -4611686018427387904
`
	if err != nil || out.String() != want {
		t.Fatalf("%v\n%s", err, out.String())
	}
}

func moduleOf(code ...byte) []byte {
	body := append(append([]byte{format.NoLocals}, code...), format.End)
	return format.AppendSection([]byte(format.Header), format.SectionCode, format.Vector(format.Sized(body)))
}

func TestAnUnknownInstructionIsRefused(t *testing.T) {
	const vector = 0xfd
	if _, err := jumps.Straighten(moduleOf(vector, 0)); err == nil || !strings.Contains(err.Error(), "fd is not known") {
		t.Fatal(err)
	}
}

// The client names its cache of native code by a module's start.
func TestTheStartOfAModuleDependsOnAllOfIt(t *testing.T) {
	filler := make([]byte, 10_000)
	one, _ := jumps.Straighten(moduleOf(append(filler, format.I32Const, 1)...))
	other, _ := jumps.Straighten(moduleOf(append(filler, format.I32Const, 2)...))
	if string(one[:100]) == string(other[:100]) {
		t.Fatal("two modules start alike")
	}
}
