// Package opencode is all that is particular to OpenCode: [Backend] runs agents in processes of it, [Child]
// supervises those that run in the user's own, [Rights] are a session's limits, and the rest installs its plugin.
package opencode

// Name is how the user knows the host.
const Name = "OpenCode"
