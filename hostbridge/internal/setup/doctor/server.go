package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/setup/install"
	"odw-wasm/hostbridge/version"
)

// basicVariables are what the strictest hosts hand to an MCP server, on any system.
const basicVariables = "HOME LOGNAME PATH SHELL TERM TMPDIR USER APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"

// server starts odw-wasm as the host would, and talks to it.
func (v *visit) server(launch install.Launch) {
	argv := append([]string{launch.Command}, launch.Args...)
	shown := "`" + strings.Join(argv[:min(len(argv), 2)], " ") + "`"
	if launch.Disabled {
		v.add("server", Warning, "its entry is switched off", "switch it on in "+v.host.Title)
		return
	}
	// A cloned project's config may name anything, and unlike a host, the doctor has not asked for the user's trust.
	if v.scope.Project != "" && (launch.Command != install.Program || len(launch.Env) > 0 || !launch.Bridge && !slices.Equal(launch.Args, []string{"mcp"})) {
		v.add("server", Warning, "the project's entry is more than `odw-wasm mcp`, so it was not started", "try it in "+v.host.Title+", if you trust the project")
		return
	}
	var env []string
	greet := greetBridge
	if !launch.Bridge {
		env, greet = []string{}, greetMCP
		for _, name := range append(strings.Fields(basicVariables), launch.Passed...) {
			if value, ok := os.LookupEnv(name); ok {
				env = append(env, name+"="+value)
			}
		}
		env = append(env, launch.Env...)
	}
	var release string
	err := talk(v.ctx, v.dir, env, argv, func(p peer) (err error) {
		release, err = greet(p)
		return err
	})
	fix := v.again()
	if v.scope.Project != "" {
		fix = "put this odw-wasm first on the PATH that " + v.host.Title + " has"
	}
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		v.add("server", Failed, launch.Command+" is not found", fix)
	case err != nil:
		v.add("server", Failed, fmt.Sprintf("%s: %v", shown, err), "undo any change of yours to its entry, then "+fix)
	case release != version.Number:
		v.add("server", Failed, fmt.Sprintf("%s is version %s, and this is %s", shown, release, version.Number), fix)
	default:
		v.add("server", OK, fmt.Sprintf("%s answers as version %s", shown, release), "")
	}
}

func greetBridge(p peer) (release string, err error) {
	hello, err := p.call(string(protocol.Initialize), protocol.Hello{Protocol: protocol.Version, Version: version.Number})
	return hello.Get("version").Str, err
}

func greetMCP(p peer) (release string, err error) {
	hello, err := p.call("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": clientInfo()})
	if err != nil {
		return "", err
	}
	p.send(object{"method": "notifications/initialized"})
	listed, err := p.call("tools/list", object{})
	if err == nil && !listed.Get(`tools.#(name=="odw_run")`).Exists() {
		err = errors.New("it does not offer odw_run")
	}
	return hello.Get("serverInfo.version").Str, err
}

func clientInfo() object { return object{"name": "odw-wasm-doctor", "version": version.Number} }
