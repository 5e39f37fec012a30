package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// SandboxState is the capability for which Codex describes its sandbox in each call, under the same key.
const SandboxState = "codex/sandbox-state-meta"

// Chat is the turn from which Codex calls.
type Chat struct {
	model, project, program string
	// sandbox is nil if it has full access.
	sandbox *Sandbox
	// permissions is its permission profile, as Codex sent it.
	permissions gjson.Result
}

// ChatOf returns nil if a call is not from Codex.
func ChatOf(clientName string, given map[string]any) *Chat {
	encoded, _ := json.Marshal(given) // it was just decoded
	meta := gjson.ParseBytes(encoded).Map()
	turn, state := meta["x-codex-turn-metadata"], meta[SandboxState]
	if !turn.Exists() && clientName != "codex-mcp-client" {
		return nil
	}
	c := &Chat{
		model: turn.Get("model").Str, project: paths.OfURI(state.Get("sandboxCwd").Str),
		program: meta["codex/sandbox-launcher"].Get("codexExecutable").Str, permissions: state.Get("permissionProfile"),
	}
	// A mode that is missing or unknown counts as the strictest. Codex also calls it full access
	// if a profile lets it write everywhere, though that may deny the network or some files.
	mode, network := turn.Get("sandbox_mode").Str, c.permissions.Get("network").Str
	full := mode == "danger-full-access"
	if !full || network == "restricted" || c.permissions.Get(`file_system.entries.#(access!="write")`).Exists() {
		c.sandbox = &Sandbox{ReadOnly: !full && mode != "workspace-write", Offline: network != "enabled"}
	}
	return c
}

// Model is the catalog's name for the turn's model on the codex backend. A model that our gateway
// serves is reached directly, since an agent's Codex gets neither the chat's profile nor the gateway's token.
func (c *Chat) Model(settings abi.Config) string {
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

// Project is the chat's working folder.
func (c *Chat) Project() string { return c.project }

// Limit is what the chat keeps from a run in a folder. Outside its own, a sandbox only reads.
func (c *Chat) Limit(dir string) (policy.Limit, error) {
	mode := c.sandbox
	if mode != nil && !paths.Holds(c.project, dir) {
		mode = &Sandbox{ReadOnly: true, Offline: mode.Offline}
	}
	profile, err := c.profile()
	limit := LimitOf(mode, profile)
	if own, missing := home.Find(); missing == nil && mode != nil && !mode.ReadOnly && profile.namesPathsOnly() {
		limit.Replaceable = sandbox.CanStandIn(own)
	}
	return limit, err
}

// Env puts the chat's own Codex on PATH, where an editor's or an app's is not.
func (c *Chat) Env() []string {
	if filepath.IsAbs(c.program) && strings.TrimSuffix(filepath.Base(c.program), ".exe") == "codex" {
		return []string{"PATH=" + filepath.Dir(c.program) + string(os.PathListSeparator) + os.Getenv("PATH")}
	}
	return nil
}
