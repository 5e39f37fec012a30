// Package planner turns a task in words into a checked workflow script, and estimates what it will cost.
package planner

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/runs"
)

// Guide tells a model, or a person, how to write a workflow. It is Markdown.
//
//go:embed guide.md
var Guide string

// Types declares the globals of a workflow, in TypeScript.
//
//go:embed workflow.d.ts
var Types string

// The modes of a task, which are those of a trigger.
const (
	ModeWorkflow = "workflow"
	ModeThorough = "ultracode"
	ModeResearch = "deep-research"
)

// Modes lists the modes. None is the same as the first.
func Modes() []string { return []string{ModeWorkflow, ModeThorough, ModeResearch} }

// Task is what a user wants done.
type Task struct {
	Prompt string `json:"prompt"`
	Mode   string `json:"mode,omitempty"`
}

// Check refuses a task that cannot be planned.
func (t Task) Check() error {
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New("the prompt is empty; say what the workflow should do")
	case len(t.Prompt) > abi.MaxTextBytes:
		return fmt.Errorf("the prompt is larger than the limit of %d MB", abi.MaxTextBytes>>20)
	case t.Mode != "" && !slices.Contains(Modes(), t.Mode):
		return fmt.Errorf("there is no mode %q; they are %s", t.Mode, strings.Join(Modes(), ", "))
	}
	return nil
}

// Tier is how a script came about.
type Tier string

// The tiers.
const (
	Written Tier = "script"   // the model wrote it
	Picked  Tier = "pattern"  // the model could not, so it picked a built-in workflow and filled in its arguments
	Given   Tier = "built-in" // no model was asked: the mode names the workflow, or the run is a rehearsal
)

// Plan is a task with the script for it.
type Plan struct {
	// ID is the run that made the plan.
	ID string `json:"id"`
	Task
	Name string `json:"name"`
	Tier Tier   `json:"tier"`
	// Pattern is the built-in workflow that the script calls, unless the model wrote it.
	Pattern  string   `json:"pattern,omitempty"`
	Estimate Estimate `json:"estimate"`
	// Notes are what to know before running it.
	Notes []string `json:"notes,omitempty"`
	// Reasons are the data behind the notes.
	Reasons runs.Reasons `json:"reasons,omitempty"`
	// Usage is what planning took.
	Usage  runs.Usage `json:"usage"`
	Script string     `json:"script"`
}
