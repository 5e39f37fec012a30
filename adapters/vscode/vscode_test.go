package vscode_test

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/adapters/vscode"
	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/version"
	"odw-wasm/scripts/stamp"
)

const command = `C:\Program Files\odw "1"\odw-wasm.exe`

func pack(t *testing.T) (vsix []byte, read func(name string) string) {
	t.Helper()
	if err := stamp.Check(stamp.Module, stamp.Bundles); err != nil {
		t.Fatal(err)
	}
	vsix, err := vscode.VSIX(command)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(vsix), int64(len(vsix)))
	if err != nil {
		t.Fatal(err)
	}
	return vsix, func(name string) string {
		content, err := fs.ReadFile(archive, name)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
}

func TestVSIX(t *testing.T) {
	vsix, read := pack(t)
	if again, _ := pack(t); !bytes.Equal(vsix, again) {
		t.Error("one command gave two different files")
	}
	var described struct {
		Identity struct {
			ID        string `xml:"Id,attr"`
			Publisher string `xml:",attr"`
			Version   string `xml:",attr"`
		} `xml:"Metadata>Identity"`
	}
	if err := xml.Unmarshal([]byte(read("extension.vsixmanifest")), &described); err != nil {
		t.Fatal(err)
	}
	if got := described.Identity; got.Publisher+"."+got.ID != vscode.ID || got.Version != version.Number {
		t.Errorf("the identity is %+v", got)
	}
	manifest := gjson.Parse(read("extension/package.json"))
	if !strings.Contains(read(path.Join("extension", manifest.Get("main").Str)), `"C:\\Program Files\\odw \"1\"\\odw-wasm.exe"`) {
		t.Error("the extension does not hold the command")
	}
	if !strings.HasPrefix(read("extension/odw-core.wasm"), "\x00asm") {
		t.Error("the extension does not hold the module")
	}
	if !manifest.Get(`contributes.languageModelTools.#(name=="odw_run").inputSchema.properties.prompt`).Exists() {
		t.Error("the manifest does not declare odw_run")
	}
}

// code-server lets any extension use proposed API, so only the type checker can show that this one does not.
func TestOnlyStableAPI(t *testing.T) {
	_, read := pack(t)
	manifest := gjson.Parse(read("extension/package.json"))
	tools, err := os.ReadFile(filepath.Join(hosttest.Root(), "adapters", "package.json"))
	if err != nil {
		t.Fatal(err)
	}
	typings := gjson.GetBytes(tools, "devDependencies").Map()["@types/vscode"].Str
	if oldest := manifest.Get("engines.vscode").Str; oldest != "^"+typings || manifest.Get("enabledApiProposals").Exists() {
		t.Errorf("the extension is for VS Code %s, and must need nothing beyond its typings, %s", oldest, typings)
	}
}

func TestNoWorkspaceCanChangeASetting(t *testing.T) {
	_, read := pack(t)
	settings := gjson.Get(read("extension/package.json"), "contributes.configuration.properties").Map()
	if !settings["odw.path"].Exists() {
		t.Fatal("there is no odw.path")
	}
	for name, setting := range settings {
		if scope := setting.Get("scope").Str; scope != "machine" {
			t.Errorf("%s has the scope %q", name, scope)
		}
	}
}
