package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// codexState is the capability for which Codex describes its sandbox in each call, under the same key.
const codexState = "codex/sandbox-state-meta"

// codex is the turn from which Codex calls.
type codex struct {
	model, project, program string
	// sandbox is nil if it has full access.
	sandbox *agent.Sandbox
	// permissions is its permission profile, as Codex sent it.
	permissions gjson.Result
}

// codexOf returns nil if a call is not from Codex.
func codexOf(clientName string, given sdk.Meta) *codex {
	encoded, _ := json.Marshal(given) // it was just decoded
	meta := gjson.ParseBytes(encoded).Map()
	turn, state := meta["x-codex-turn-metadata"], meta[codexState]
	if !turn.Exists() && clientName != "codex-mcp-client" {
		return nil
	}
	c := &codex{
		model: turn.Get("model").Str, project: pathOf(state.Get("sandboxCwd").Str),
		program: meta["codex/sandbox-launcher"].Get("codexExecutable").Str, permissions: state.Get("permissionProfile"),
	}
	// A mode that is missing or unknown counts as the strictest. Codex also calls it full access
	// if a profile lets it write everywhere, though that may deny the network or some files.
	mode, network := turn.Get("sandbox_mode").Str, c.permissions.Get("network").Str
	full := mode == "danger-full-access"
	if !full || network == "restricted" || c.permissions.Get(`file_system.entries.#(access!="write")`).Exists() {
		c.sandbox = &agent.Sandbox{ReadOnly: !full && mode != "workspace-write", Offline: network != "enabled"}
	}
	return c
}

// route is the catalog's name for the turn's model on the codex backend. A model that our gateway
// serves is reached directly, since an agent's Codex gets neither the chat's profile nor the gateway's token.
func (c *codex) route(settings abi.Config) string {
	prefix, _, hasPrefix := strings.Cut(c.model, "/")
	_, isProvider := settings.Providers.Get(prefix)
	isCombo := slices.ContainsFunc(settings.Combos, func(combo abi.Entry[abi.Combo]) bool {
		return c.model == "combo/"+combo.Key || c.model == combo.Value.Alias && !combo.Value.NativeAlias
	})
	if hasPrefix && isProvider || isCombo && c.model != "" {
		return c.model
	}
	return strings.TrimSuffix("codex/"+c.model, "/")
}

// confine puts a run's agents on the turn's model and inside its sandbox. It returns the worker's variables.
func (c *codex) confine(request *service.Request, settings abi.Config) (env []string, err error) {
	if request.InCodex = true; request.Resume == "" {
		request.Options.Model = c.route(settings)
	}
	if request.Sandbox = c.sandbox; c.sandbox != nil && !paths.Holds(c.project, request.Dir) {
		outside := *c.sandbox
		outside.ReadOnly, request.Sandbox = true, &outside
	}
	if request.Profile, err = c.profile(); err != nil {
		return nil, err
	}
	if !request.Profile.Reads(request.Dir) {
		return nil, fmt.Errorf("nothing was started: Codex's permission profile denies reading %s", request.Dir)
	}
	for _, permission := range request.Options.Allow {
		if !request.Sandbox.Permits(permission, true) {
			return nil, fmt.Errorf("nothing was started: Codex's sandbox rules out the %s permission here. "+
				"Call without it, or tell the user that this needs a wider sandbox (/permissions, or --sandbox)", permission)
		}
	}
	// An editor's or an app's own Codex is not on PATH.
	if filepath.IsAbs(c.program) && strings.TrimSuffix(filepath.Base(c.program), ".exe") == "codex" {
		env = []string{"PATH=" + filepath.Dir(c.program) + string(os.PathListSeparator) + os.Getenv("PATH")}
	}
	return env, nil
}
