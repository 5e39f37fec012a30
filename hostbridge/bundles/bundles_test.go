package bundles_test

import (
	"regexp"
	"strings"
	"testing"

	"odw-wasm/hostbridge/bundles"
	"odw-wasm/scripts/stamp"
)

func TestThePluginNamesItsCommandAndNeedsOnlyNode(t *testing.T) {
	if err := stamp.Check(stamp.Module, stamp.Bundles); err != nil {
		t.Fatal(err)
	}
	files, err := bundles.OpenCode(`C:\Users\"Zoë"\odw-wasm.exe`)
	if err != nil {
		t.Fatal(err)
	}
	plugin := string(files["odw-wasm.js"])
	if !strings.Contains(plugin, `= "C:\\Users\\\"Zoë\"\\odw-wasm.exe";`) || !strings.HasPrefix(string(files["odw-core.wasm"]), "\x00asm") {
		t.Error("the command or the module is missing")
	}
	for _, imported := range regexp.MustCompile(`(?m)^import .* from "(.*)";$`).FindAllStringSubmatch(plugin, -1) {
		if !strings.HasPrefix(imported[1], "node:") {
			t.Errorf("the plugin imports %s", imported[1])
		}
	}
	if use := regexp.MustCompile(`\bBun\.|console\.`).FindString(plugin); use != "" {
		t.Errorf("the plugin uses %s, which the desktop app lacks or which draws over the terminal", use)
	}
}
