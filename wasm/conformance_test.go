package wasm_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/wasm"
)

// conformanceCase is a row of testdata/conformance.json.
type conformanceCase struct {
	Name, Function string
	// The request is Input, or Raw if it is not JSON.
	Input json.RawMessage
	Raw   string
	// Repeat makes a large request: each key in it is replaced by Text, Times over.
	Repeat map[string]struct {
		Text  string
		Times int
	}
	// Want holds values of the answer by their gjson paths.
	Want map[string]json.RawMessage
}

// call is a function's name and its input.
type call [2]string

func (c conformanceCase) call() call {
	input := cmp.Or(string(c.Input), c.Raw)
	for mark, filling := range c.Repeat {
		input = strings.ReplaceAll(input, mark, strings.Repeat(filling.Text, filling.Times))
	}
	return call{c.Function, input}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryEmbedderGivesTheSameAnswers(t *testing.T) {
	var cases []conformanceCase
	if err := json.Unmarshal(must(os.ReadFile("testdata/conformance.json")), &cases); err != nil {
		t.Fatal(err)
	}
	var calls []call
	var want []string
	for _, c := range cases {
		request := c.call()
		answer := string(must(hosttest.Module().CallRaw(t.Context(), c.Function, []byte(request[1]))))
		calls, want = append(calls, request), append(want, answer)
		if len(c.Want) == 0 {
			t.Errorf("%s wants nothing", c.Name)
		}
		for path, value := range c.Want {
			if got := gjson.Get(answer, path); !got.Exists() || got.String() != gjson.ParseBytes(value).String() {
				t.Errorf("%s: want %s at %s in %.400s", c.Name, value, path, answer)
			}
		}
	}
	for name, embedder := range map[string]func(*testing.T, []call) []string{
		"extism": underExtism,
		"node":   underJavaScript("node"),
		"bun":    underJavaScript(filepath.Join(hosttest.Root(), "adapters", "node_modules", ".bin", "bun")),
	} {
		t.Run(name, func(t *testing.T) {
			got := embedder(t, calls)
			for i, c := range cases {
				if got[i] != want[i] {
					t.Errorf("%s:\n got %.400s\nwant %.400s", c.Name, got[i], want[i])
				}
			}
		})
	}
}

// underExtism also checks that the calls leave out none of the module's functions.
func underExtism(t *testing.T, calls []call) (answers []string) {
	cache := must(wazero.NewCompilationCacheWithDir(filepath.Join(hosttest.Root(), ".cache", "extism")))
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: must(wasm.Module())}}}
	config := extism.PluginConfig{EnableWasi: true, RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(cache)}
	plugin := must(extism.NewPlugin(t.Context(), manifest, config, nil))
	defer plugin.Close(t.Context())
	for name := range plugin.Module().ExportedFunctions() {
		if name != "_initialize" && !slices.ContainsFunc(calls, func(c call) bool { return c[0] == name }) {
			t.Errorf("testdata/conformance.json has no case for %s", name)
		}
	}
	for _, c := range calls {
		status, answer, err := plugin.Call(c[0], []byte(c[1]))
		if status != 0 || err != nil {
			answer = fmt.Appendf(nil, "status %d: %v", status, err)
		}
		answers = append(answers, string(answer))
	}
	return answers
}

func underJavaScript(runtime string) func(*testing.T, []call) []string {
	return func(t *testing.T, calls []call) (answers []string) {
		program, err := exec.LookPath(runtime)
		if err != nil {
			t.Skipf("install Node, and Bun with `go run ./scripts test ./wasm`: %v", err)
		}
		script := filepath.Join(t.TempDir(), "embedder.mjs")
		built := api.Build(api.BuildOptions{
			EntryPoints: []string{filepath.Join(hosttest.Root(), "adapters", "shared", "test", "embedder.ts")},
			Outfile:     script, Bundle: true, Write: true, Platform: api.PlatformNode, Format: api.FormatESModule,
		})
		if len(built.Errors) > 0 {
			t.Fatal(built.Errors)
		}
		command := exec.CommandContext(t.Context(), program, script)
		command.Stdin, command.Stderr = bytes.NewReader(must(json.Marshal(calls))), os.Stderr
		if err := json.Unmarshal(must(command.Output()), &answers); err != nil {
			t.Fatal(err)
		}
		return answers
	}
}
