//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"odw-wasm/adapters/vscode"
)

func TestVSCodeAgreesWithTheDoctorAndTheUninstaller(t *testing.T) {
	h := VSCode(t, "http://127.0.0.1:0/v1", "")
	h.Integrate("vscode")
	succeeds(t, h.Command("doctor", "vscode"), `ok +files`, `ok +server`, `ok +extension`)
	succeeds(t, h.Command("uninstall", "vscode"))
	if listed := succeeds(t, h.Program("--list-extensions"), "fake"); strings.Contains(listed, vscode.ID) {
		t.Errorf("the editor still has\n%s", listed)
	}
}
