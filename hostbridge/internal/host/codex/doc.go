// Package codex is all that is particular to Codex: [Backend] runs agents on it, [ChatOf] reads the limits
// of a chat that calls the MCP server, and the rest installs and checks its plugin.
package codex

// Name is how the user knows the host.
const Name = "Codex"

type object = map[string]any
