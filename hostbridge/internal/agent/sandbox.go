package agent

import "odw-wasm/hostbridge/internal/tools"

// Sandbox is what confines the Codex that started a run. It only takes permissions away. Nil confines nothing.
type Sandbox struct {
	ReadOnly bool `json:"readOnly,omitempty"`
	// Offline keeps commands from the network.
	Offline bool `json:"offline,omitempty"`
}

// Permits says whether a permission may be used. inside is for an agent on the codex backend,
// which has a like sandbox of its own; our tools and the other backends have none.
func (s *Sandbox) Permits(permission string, inside bool) bool {
	if s == nil {
		return true
	}
	switch tools.Permission(permission) {
	case tools.Write:
		return !s.ReadOnly
	case tools.Shell:
		return inside && !s.ReadOnly
	case tools.Git:
		return false // Codex keeps .git read-only
	case tools.Web:
		return inside || !s.Offline // Codex's own search is no command
	}
	return true
}
