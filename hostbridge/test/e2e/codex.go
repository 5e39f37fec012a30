//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

const codexConfig = `model = "m"
model_provider = "mock"
model_catalog_json = %q
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
mcp_oauth_credentials_store = "file"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
trace_exporter = "none"
metrics_exporter = "none"

[features]
remote_plugin = false
plugin_sharing = false
apps = false
tool_suggest = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
skill_mcp_dependency_install = false
unbounded_connection_retries = false

[model_providers.mock]
name = "mock"
base_url = %q
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

const codexCatalog = `{"models": [{
  "slug": "m", "display_name": "m", "supported_reasoning_levels": [], "shell_type": "unified_exec",
  "visibility": "list", "supported_in_api": true, "priority": 1, "support_verbosity": false,
  "truncation_policy": {"mode": "tokens", "limit": 10000}, "experimental_supported_tools": [],
  "base_instructions": "You are a coding agent."
}]}`

// Codex installs the real Codex, whose model "m" is the Responses API at baseURL. Plugins are on.
func Codex(t testing.TB, baseURL string) *Host {
	t.Helper()
	h := newHost(t, "codex")
	h.ConfigDir = filepath.Join(h.UserHome, ".codex")
	catalog := h.Write(filepath.Join(h.ConfigDir, "mock-catalog.json"), codexCatalog)
	h.ConfigFile = h.Write(filepath.Join(h.ConfigDir, "config.toml"), fmt.Sprintf(codexConfig, catalog, baseURL))
	return h
}
