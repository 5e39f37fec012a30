package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"odw-wasm/scripts/stamp"
)

func test(args []string) error {
	if err := build(); err != nil {
		return err
	}
	switch {
	case len(args) == 0:
		if err := testAdapters(); err != nil {
			return err
		}
		args = []string{"./..."}
	case slices.Equal(args, []string{adaptersOnly}):
		return testAdapters()
	case slices.ContainsFunc(args, func(arg string) bool { return arg == "./..." || strings.HasPrefix(arg, "./wasm") }):
		// The module's conformance test runs Bun.
		if err := installNodeTools(); err != nil {
			return err
		}
	}
	if slices.Contains(args, "-race") {
		return testForRaces(args)
	}
	return command("go", append([]string{"test"}, args...)...).Run()
}

// testForRaces also builds the binary with the detector, since most tests drive that, and reads its reports.
func testForRaces(args []string) error {
	// The libraries that were translated from C do pointer arithmetic that the detector's pointer check refuses.
	const translated = "-gcflags=modernc.org/...=-d=checkptr=0"
	if err := stamp.BuildBinary("-race", translated); err != nil {
		return err
	}
	reports, err := os.MkdirTemp("", "odw-races-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(reports)
	tests := command("go", append([]string{"test", translated, "-count=1", "-timeout=60m"}, args...)...)
	err = withEnv(tests, "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(reports, "race")).Run()
	found, _ := os.ReadDir(reports)
	for _, report := range found {
		text, _ := os.ReadFile(filepath.Join(reports, report.Name()))
		err = errors.Join(err, errors.New(string(text)))
	}
	return errors.Join(err, build())
}

// testAdapters runs adapters/*/test/*.test.ts on Node, and on Bun too for what OpenCode loads.
func testAdapters() error {
	if err := installNodeTools(); err != nil {
		return err
	}
	sources, err := filepath.Glob("adapters/*/test/*.test.ts")
	if err != nil {
		return err
	}
	bundles, err := bundle(api.BuildOptions{
		EntryPoints:  sources,
		Outbase:      "adapters",
		Outdir:       filepath.Join(".cache", "tests"),
		OutExtension: map[string]string{".js": ".mjs"},
		Format:       api.FormatESModule,
		Sourcemap:    api.SourceMapInline,
	})
	if err != nil {
		return err
	}
	onNode := []string{"--enable-source-maps", "--test", "--test-reporter=spec"}
	for _, file := range bundles {
		onNode = append(onNode, file.Path)
	}
	if err := command("node", onNode...).Run(); err != nil {
		return err
	}
	return nodeTool("bun", "test", "--timeout=120000", "adapters/shared/test/", "adapters/opencode/test/").Run()
}
