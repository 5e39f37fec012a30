package agent

import (
	"context"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/tools"
)

// Home is the permission to use the home folder, or one above it, as a project.
const Home tools.Permission = "home"

// Place is where an agent works, and on what terms.
type Place struct {
	Dir string
	// Isolated says that Dir is a worktree of the agent's own.
	Isolated bool
	// Broad says that Dir holds the user's whole home.
	Broad bool
	Tools tools.Config
	// Allow asks for a permission, and Allowed lists those granted for the whole run.
	Allow   func(context.Context, tools.Request) (bool, error)
	Allowed func() []string
	Sandbox *Sandbox
	// Profile holds a Codex chat's rules on files. Tools heeds them.
	Profile *backend.CodexProfile
	// Withheld are permissions that the host denies to all but its own agents. Tools.Allow heeds them.
	Withheld []string
	// Started is told of each child process.
	Started func(pid int)
}

// Admit says whether tools may be used here at all. If not, the result says why.
func (p Place) Admit(ctx context.Context) (refusal tools.Result, ok bool, err error) {
	if !p.Broad {
		return refusal, true, nil
	}
	ok, err = p.Allow(ctx, tools.Request{Permission: Home, Action: "let agents read everything under " + p.Dir})
	return tools.Result{Failed: true, Refused: Home, Text: "Refused: the project holds the user's whole home folder, which needs --allow home."}, ok, err
}
