package agent

import (
	"context"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools"
)

// Place is where an agent works, and on what terms.
type Place struct {
	Dir string
	// Isolated says that Dir is a worktree of the agent's own.
	Isolated bool
	// Broad says that Dir holds the user's whole home.
	Broad bool
	Tools tools.Config
	// Allow asks the user for a permission, whatever the policy says, and Allowed lists those granted for the whole run.
	Allow   func(context.Context, tools.Request) (bool, error)
	Allowed func() []string
	// Started is told of each child process.
	Started func(pid int)
}

// Admit says whether tools may be used here at all. If not, the result says why.
func (p Place) Admit(ctx context.Context) (refusal tools.Result, ok bool, err error) {
	if !p.Broad {
		return refusal, true, nil
	}
	ok, err = p.Allow(ctx, tools.Request{Permission: policy.Home, Action: "let agents read everything under " + p.Dir})
	return tools.Result{Failed: true, Refused: policy.Home, Text: "Refused: the project holds the user's whole home folder, which needs the home permission."}, ok, err
}
