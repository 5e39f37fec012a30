package backend

import (
	"slices"

	"odw-wasm/hostbridge/internal/model/provider"
)

// Allows says whether the run has a permission.
func (j Job) Allows(permission string) bool { return slices.Contains(j.Allowed, permission) }

// Offers says whether the job leaves the agent any of these tools.
func (j Job) Offers(tools ...string) bool {
	return j.Tools == nil || slices.ContainsFunc(tools, func(tool string) bool { return slices.Contains(j.Tools, tool) })
}

// Refuse records that the agent needed a permission, and says whether the run lacks it.
func (a *Attempt) Refuse(permission string) bool {
	lacks := !a.Job.Allows(permission)
	if lacks && !slices.Contains(a.Outcome.Refused, permission) {
		a.Outcome.Refused = append(a.Outcome.Refused, permission)
	}
	return lacks
}

// Denied records an action that the host refused, under the first of these permissions that the run lacks.
// If it lacks none, the host's own rules or the job's list of tools stood in the way.
func (a *Attempt) Denied(permissions ...string) {
	if !slices.ContainsFunc(permissions, a.Refuse) && a.Job.Tools == nil {
		a.blocked = true
	}
}

// Conclude judges a turn that the host calls complete.
func (a *Attempt) Conclude() error {
	switch {
	case a.blocked:
		return &provider.Error{Kind: provider.Refused, Message: "its own rules refused an action that this run allows, so the work may be incomplete"}
	case a.Outcome.Text == "":
		return NoAnswer()
	}
	return nil
}
