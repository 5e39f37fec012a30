package main

import (
	"path/filepath"

	"github.com/evanw/esbuild/pkg/api"

	"odw-wasm/scripts/stamp"
)

const bundlesDir = "hostbridge/bundles/built"

// adapterBundles are embedded by hostbridge/bundles. None may import an npm package, so that Go alone builds them.
var adapterBundles = []struct {
	name, entry string
	format      api.Format
	// external are the modules that the host provides.
	external []string
}{
	{"opencode.js", "adapters/opencode/src/index.ts", api.FormatESModule, nil},
	{"opencode-terminal.js", "adapters/opencode/src/v2-terminal.ts", api.FormatESModule, nil},
	{"vscode.js", "adapters/vscode/src/extension.ts", api.FormatCommonJS, []string{"vscode"}},
	{"vscode-dashboard.js", "adapters/vscode/src/pages/dashboard.ts", api.FormatIIFE, nil},
	{"vscode-question.js", "adapters/vscode/src/pages/question.ts", api.FormatIIFE, nil},
	{"vscode-sidebar.js", "adapters/vscode/src/pages/sidebar.ts", api.FormatIIFE, nil},
	{"dashboard.js", "adapters/shared/src/page/main.ts", api.FormatIIFE, nil},
}

func buildAdapters() error {
	sources, outputs := []string{"scripts/adapters.go", "scripts/bundles.go"}, []string{}
	for pattern := "adapters/*/src/*"; ; pattern += "/*" {
		found, _ := filepath.Glob(pattern)
		if found == nil {
			break
		}
		sources = append(sources, found...)
	}
	for _, adapter := range adapterBundles {
		outputs = append(outputs, filepath.Join(bundlesDir, adapter.name))
	}
	return stamp.Record(stamp.Bundles, sources, outputs, bundleAdapters)
}

func bundleAdapters() error {
	shared, err := filepath.Abs("adapters/shared/src")
	if err != nil {
		return err
	}
	for _, adapter := range adapterBundles {
		_, err := bundle(api.BuildOptions{
			EntryPoints: []string{adapter.entry},
			Outfile:     filepath.Join(bundlesDir, adapter.name),
			Format:      adapter.format,
			External:    adapter.external,
			Alias: map[string]string{
				"@odw-wasm/shared": filepath.Join(shared, "index.ts"), "@odw-wasm/shared/view": filepath.Join(shared, "view", "index.ts"),
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}
