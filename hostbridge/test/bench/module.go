package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"odw-wasm/scripts/pinned"
	"odw-wasm/wasm"
)

// function is one of the module's, with its input. The module caches schemas and the config, so each round brings a new one.
type function struct {
	name string
	sizes
	input func(size int, round string) any
}

type object = map[string]any

func functions() []function {
	fields, models := sizes{50, 500, "fields"}, sizes{200, 2000, "models"}
	withForm := func(input func(schema, value json.RawMessage) any) func(int, string) any {
		return func(size int, round string) any {
			schema, value := form(size, round)
			return input([]byte(schema), []byte(value))
		}
	}
	withConfig := func(size int, round string) any { return object{"config": crowded(size) + "// " + round} }
	return []function{
		{"trigger_detect", sizes{10, 100, "KB"}, func(size int, _ string) any { return object{"prompt": prose(size)} }},
		{"schema_convert", fields, withForm(func(schema, _ json.RawMessage) any { return object{"schema": schema, "target": "openai-strict"} })},
		{"schema_decode", fields, withForm(func(schema, value json.RawMessage) any {
			return object{"schema": schema, "target": "openai-strict", "text": "Here it is:\n```json\n" + string(value) + "\n```"}
		})},
		{"schema_validate", fields, withForm(func(schema, value json.RawMessage) any { return object{"schema": schema, "value": value} })},
		{"schema_sample", fields, withForm(func(schema, _ json.RawMessage) any { return object{"schema": schema} })},
		{"config_admit", models, func(size int, round string) any { return object{"text": crowded(size) + "// " + round} }},
		{"catalog_sources", models, withConfig},
		{"catalog_route", models, withConfig},
		{"catalog_build", models, withConfig},
		{"catalog_discover", models, func(size int, _ string) any { return object{"body": listing(size)} }},
	}
}

// module times each function in a loaded module, under each runtime.
func module(b *bench) error {
	var calls [][2]string
	for _, f := range functions() {
		for round := range b.rounds + 1 {
			for _, size := range []int{f.small, f.large} {
				input, _ := json.Marshal(f.input(size, f.name+strconv.Itoa(round)))
				calls = append(calls, [2]string{f.name, string(input)})
			}
		}
	}
	for _, runtime := range []string{"wazero", "Node", "Bun"} {
		samples, err := b.callUnder(runtime, calls)
		if err != nil {
			return fmt.Errorf("%s: %w", runtime, err)
		}
		next := func() (s sample, err error) {
			if s, samples = samples[0], samples[1:]; bytes.HasPrefix(s.stdout, []byte(`{"error":`)) || bytes.HasPrefix(s.stdout, []byte(`{"valid":false`)) {
				err = fmt.Errorf("%s answered %.200s", runtime, s.stdout)
			}
			return s, err
		}
		for _, f := range functions() {
			if err := b.grow(f.sizes, func(int) ([]step, error) { return []step{{f.name + " under " + runtime, next}}, nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// callUnder makes the calls in turn. Each sample holds the start of its answer.
func (b *bench) callUnder(runtime string, calls [][2]string) (samples []sample, err error) {
	if runtime != "wazero" {
		return b.callInJavaScript(runtime, calls)
	}
	client := wasm.New(filepath.Join(b.scratch, "cache"))
	for _, call := range calls {
		s, err := within(os.Getpid(), func() ([]byte, error) { return client.CallRaw(context.Background(), call[0], []byte(call[1])) })
		if err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	return samples, nil
}

func (b *bench) callInJavaScript(runtime string, calls [][2]string) (samples []sample, err error) {
	program, err := exec.LookPath("node")
	if runtime == "Bun" {
		program, err = pinned.NPM("bun", []string{"bun@1.5.0"}, "bun")
		program = filepath.Join(program, "node_modules", "bun", "bin", "bun.exe") // so named on every system
	}
	if err != nil {
		return nil, err
	}
	home, err := b.home("")
	if err != nil {
		return nil, err
	}
	script := filepath.Join(home, "module.mjs")
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{peerFile("module.mjs")}, Outfile: script, Bundle: true, Write: true, Platform: api.PlatformNode, Format: api.FormatESModule,
	})
	if len(built.Errors) > 0 {
		return nil, fmt.Errorf("bundle: %s", built.Errors[0].Text)
	}
	input, _ := json.Marshal(calls)
	cmd := command(home, program, script, filepath.Join(filepath.Dir(b.binary), "..", "wasm", "built", "odw-core.wasm"))
	cmd.Stdin = bytes.NewReader(input)
	result, err := timed(cmd)
	for line := range strings.Lines(string(result.stdout)) {
		var s sample
		if _, err := fmt.Sscan(line, &s.milliseconds, &s.cpu, &s.stdout); err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	return samples, err
}
