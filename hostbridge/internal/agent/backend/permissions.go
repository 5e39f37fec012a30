package backend

import (
	"slices"

	"odw-wasm/hostbridge/internal/model/provider"
)

const (
	mayWrite = "write"
	mayShell = "shell"
	mayWeb   = "web"
)

// allows says whether the run has a permission.
func (j Job) allows(permission string) bool { return slices.Contains(j.Allowed, permission) }

// offers says whether the job leaves the agent any of these tools.
func (j Job) offers(tools ...string) bool {
	return j.Tools == nil || slices.ContainsFunc(tools, func(tool string) bool { return slices.Contains(j.Tools, tool) })
}

// refuse records that the agent needed a permission, and says whether the run lacks it.
func (a *attempt) refuse(permission string) bool {
	lacks := !a.job.allows(permission)
	if lacks && !slices.Contains(a.outcome.Refused, permission) {
		a.outcome.Refused = append(a.outcome.Refused, permission)
	}
	return lacks
}

// denied records an action that the host refused, under the first of these permissions that the run lacks.
// If it lacks none, the host's own rules or the job's list of tools stood in the way.
func (a *attempt) denied(permissions ...string) {
	if !slices.ContainsFunc(permissions, a.refuse) && a.job.Tools == nil {
		a.blocked = true
	}
}

// conclude judges a turn that the host calls complete.
func (a *attempt) conclude() error {
	switch {
	case a.blocked:
		return &provider.Error{Kind: provider.Refused, Message: "its own rules refused an action that this run allows, so the work may be incomplete"}
	case a.outcome.Text == "":
		return errNoAnswer()
	}
	return nil
}
