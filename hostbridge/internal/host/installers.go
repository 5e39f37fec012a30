package host

import (
	plugin "odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/internal/host/codex"
	"odw-wasm/hostbridge/internal/host/mcpclient"
	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/host/vscode"
	"odw-wasm/hostbridge/internal/setup/install"
)

// Installer returns an installer that knows every host, in the order in which they are shown. The caller sets its scope.
func Installer() install.Installer {
	hosts := []install.Host{opencode.Installer(), vscode.Installer(), codex.Installer()}
	// Every host gets the skill that the Codex plugin ships.
	return install.Installer{Hosts: append(hosts, mcpclient.Installers()...), Skill: plugin.Skill}
}
