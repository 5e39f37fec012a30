// Package vscode packs the VS Code extension, out of files that the binary embeds.
// [VSIX] returns the file to install.
package vscode

import (
	"archive/zip"
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/adapters/shared"
	"odw-wasm/hostbridge/bundles"
	"odw-wasm/hostbridge/version"
	"odw-wasm/wasm"
)

// ID is the extension's name for --list-extensions and --uninstall-extension.
const ID = "odw-wasm.odw-wasm"

var (
	//go:embed manifest.json
	manifest []byte
	//go:embed icon.svg
	icon []byte
)

// VSIX returns the extension, as a file for the editor's --install-extension. It starts odw-wasm
// by a command: an absolute path, or a name on PATH. One command always gives the same bytes.
func VSIX(command string) ([]byte, error) {
	files := map[string][]byte{"icon.svg": icon}
	var failures [3]error
	files["package.json"], failures[0] = packageJSON()
	files["odw-core.wasm"], failures[1] = wasm.Module()
	files["extension.js"], failures[2] = bundles.Read("vscode.js", command)
	err := cmp.Or(failures[:]...)
	for _, page := range []string{"dashboard.js", "dashboard.css", "question.js", "question.css", "sidebar.js", "sidebar.css"} {
		if err == nil {
			files[page], err = bundles.Read("vscode-"+page, command)
		}
	}
	if err != nil {
		return nil, err
	}
	return Pack(files)
}

// packageJSON is the manifest, with what is written once elsewhere: the version and the tools.
func packageJSON() ([]byte, error) {
	var whole map[string]any
	if err := json.Unmarshal(manifest, &whole); err != nil {
		return nil, err
	}
	var tools []map[string]any
	for name, tool := range gjson.Parse(shared.Tools).ForEach {
		tools = append(tools, map[string]any{
			"name": name.Str, "toolReferenceName": name.Str, "canBeReferencedInPrompt": true, "icon": "$(type-hierarchy)",
			"displayName": tool.Get("title").Str, "userDescription": tool.Get("title").Str,
			"modelDescription": tool.Get("description").Str, "inputSchema": json.RawMessage(tool.Get("schema").Raw),
		})
	}
	whole["version"], whole["contributes"].(map[string]any)["languageModelTools"] = version.Number, tools
	return json.MarshalIndent(whole, "", "  ")
}

const contentTypes = `<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".css" ContentType="text/css"/>
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".svg" ContentType="image/svg+xml"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
  <Default Extension=".wasm" ContentType="application/wasm"/>
</Types>
`

const vsixManifest = `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="%s" Version="%s" Publisher="%s"/>
    <DisplayName>%s</DisplayName>
    <Description xml:space="preserve">%s</Description>
    <Properties><Property Id="Microsoft.VisualStudio.Code.Engine" Value="%s"/></Properties>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/></Assets>
</PackageManifest>
`

// Pack makes a .vsix of an extension's files, one of which is its package.json.
func Pack(files map[string][]byte) ([]byte, error) {
	var identity []any
	for _, field := range gjson.GetManyBytes(files["package.json"], "name", "version", "publisher", "displayName", "description", "engines.vscode") {
		identity = append(identity, html.EscapeString(field.Str))
	}
	entries := map[string][]byte{"[Content_Types].xml": []byte(contentTypes), "extension.vsixmanifest": fmt.Appendf(nil, vsixManifest, identity...)}
	for name, content := range files {
		entries["extension/"+name] = content
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(entries[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
