package agent

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
)

// Instructions returns a digest of all that a model is told for a task, beside its prompt and its schema.
// What the run allows is left out, since an answer that needed no permission holds for a run that has fewer.
func (r *Runtime) Instructions(task Task) string {
	if task.Briefing != nil {
		task.Briefing = new(*task.Briefing)
		task.Briefing.Allowed = ""
	}
	parts := []string{(&agent{Runtime: r, Task: task}).system()}
	for _, tool := range task.Tools {
		parts = append(parts, tool.Name, tool.Description, string(tool.Parameters))
	}
	if config := task.Workspace.Tools; !task.MCP.IsEmpty() {
		config.Selection = task.MCP
		parts = append(parts, config.SearchDefinition().Description)
	}
	return digest(parts...)
}

// Serves says whether the model with an identity, as in [Outcome], is one that would answer for a spec.
func (m *Models) Serves(ctx context.Context, spec Spec, identity string) bool {
	route, err := m.Route(ctx, spec.Model)
	return err == nil && slices.ContainsFunc(route.Targets, func(target abi.Target) bool {
		return m.identity(ctx, route, target, spec.Effort, "") == identity
	})
}

// noteModel keeps the identity of the model that gave a reply.
func (a *agent) noteModel(target abi.Target, reply *provider.Reply) {
	a.outcome.Model = a.Models.identity(a.ctx, a.route, target, a.Effort, reply.Model)
	if a.Answered != nil && a.Model != "" && !a.fellBack && target.Adapter != HostAdapter {
		if _, told := a.answered.LoadOrStore(a.Model, true); !told {
			a.Answered(a.Model, Describe(a.route))
		}
	}
}

// identity is a digest of a model's provider, address, id and effort, or "" if a program chooses the model and does not tell.
// answered is the id that a host gave with its reply, if any.
func (m *Models) identity(ctx context.Context, route abi.Route, target abi.Target, effort, answered string) string {
	id := target.Model
	if target.Adapter == HostAdapter {
		if id = answered; id == "" && m.hostModel.Identify != nil {
			id = m.hostModel.Identify(ctx, target.Model)
		}
	}
	if id == "" {
		return ""
	}
	return digest(target.Provider, target.Adapter, target.BaseURL, strings.Join(target.Command, " "), target.Model, id, router.Effort(route, target, effort))
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}
