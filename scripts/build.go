package main

import (
	"crypto/sha256"
	"errors"
	"os"
	"slices"

	"odw-wasm/scripts/jumps"
	"odw-wasm/scripts/stamp"
	"odw-wasm/wasm/format"
)

const linkedPath, modulePath = ".cache/linked.wasm", "wasm/built/odw-core.wasm"

func build() error {
	if err := errors.Join(buildModule(), buildAdapters()); err != nil {
		return err
	}
	return stamp.BuildBinary()
}

// notInlined are the module's packages in which inlining buys less speed than its code costs at every load.
var notInlined = []string{
	"odw-wasm/core/catalog", "odw-wasm/core/config", "odw-wasm/core/schema/dialect", "odw-wasm/core/schema/extract",
	"odw-wasm/core/schema/sample", "odw-wasm/core/schema/shorthand",
	"encoding/json", "fmt", "math/big", "reflect", "regexp/...",
}

func buildModule() error {
	args := []string{"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", linkedPath}
	for _, pattern := range notInlined {
		args = append(args, "-gcflags="+pattern+"=-l")
	}
	target := []string{"GOOS=wasip1", "GOARCH=wasm"}
	sources, err := stamp.GoSources("./plugin", target...)
	if err != nil {
		return err
	}
	rewriter, err := stamp.GoSources("./scripts/jumps")
	if err != nil {
		return err
	}
	return stamp.Record(stamp.Module, slices.Concat(sources, rewriter, []string{"scripts/build.go"}), []string{modulePath}, func() error {
		if err := withEnv(command("go", append(args, "./plugin")...), target...).Run(); err != nil {
			return err
		}
		linked, err := os.ReadFile(linkedPath)
		if err != nil {
			return err
		}
		module, err := finish(linked)
		if err != nil {
			return err
		}
		return os.WriteFile(modulePath, module, 0o644)
	})
}

// finish makes a module's jumps direct, and replaces its custom sections with a first one that holds a hash of the rest.
// The cache of native code tells builds apart by it, without reading the whole module.
func finish(module []byte) (_ []byte, err error) {
	var sections []byte
	for id, content := range format.Sections(module) {
		if id == format.SectionCode {
			if content, err = jumps.Direct(content); err != nil {
				return nil, err
			}
		}
		if id != format.SectionCustom {
			sections = format.AppendSection(sections, id, content)
		}
	}
	hash := sha256.Sum256(sections)
	named := append(format.Sized([]byte("sha256")), hash[:]...)
	return append(format.AppendSection([]byte(format.Header), format.SectionCustom, named), sections...), nil
}
