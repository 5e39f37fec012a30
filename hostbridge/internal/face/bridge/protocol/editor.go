package protocol

import "odw-wasm/hostbridge/internal/service"

// The calls that fill an editor's own places.
const (
	// Outline returns the runs of some folders and of those below them, for a list that a person watches.
	Outline Call[OutlineRequest, Outlined] = "outline"
	// Findings returns those of a run's findings that name a file of its project. The rejected ones are left out.
	Findings Call[RunID, Found] = "findings"
	// Sides returns one changed file before and after.
	Sides Call[SidesRequest, service.Sides] = "sides"
	// Locate finds the script that a person has named, and parts its name from its args.
	Locate Call[LocateRequest, Located] = "locate"
)

// OutlineRequest asks for the latest runs.
type OutlineRequest struct {
	Folders []string `json:"folders"`
	Limit   int      `json:"limit"`
	// Search holds words, each of which must be in a run's id, name or folder.
	Search string `json:"search,omitempty"`
}

// Outlined is a list of runs, newest first. Older ones that are active or have an open question come before those.
type Outlined struct {
	Runs []OutlinedRun `json:"runs"`
	// More says that the limit has left some out.
	More bool `json:"more"`
}

// OutlinedRun is a run with all that a list says of it.
type OutlinedRun struct {
	View
	// Subfolder is where it works, unless that is one of the folders themselves.
	Subfolder string `json:"subfolder,omitempty"`
	Facts     []Fact `json:"facts"`
	// Changed words the changes in the project, and Unapplied those that wait in worktrees.
	Changed   string `json:"changed,omitempty"`
	Unapplied string `json:"unapplied,omitempty"`
}

// FactKind is what a fact is about.
type FactKind string

// The kinds.
const (
	FactQuestion FactKind = "question"
	FactHoldup   FactKind = "holdup"
	FactProblem  FactKind = "problem"
	FactAgents   FactKind = "agents"
	FactUsage    FactKind = "usage"
	FactSaving   FactKind = "saving"
	FactForecast FactKind = "forecast"
)

// Fact is one line about a run.
type Fact struct {
	Kind FactKind `json:"kind"`
	Text string   `json:"text"`
}

// Found is a run's findings. Their files are named from its folder.
type Found struct {
	// Listed says that the run has a list of findings, though it may be empty.
	Listed   bool      `json:"listed"`
	Problems []Problem `json:"problems"`
	// Unplaced counts those that name no file of the project.
	Unplaced int `json:"unplaced"`
}

// SidesRequest names one of a run's changes.
type SidesRequest struct {
	RunID
	Path string `json:"path"`
	// Agent is the one in whose worktree the change is, if it is not in the project.
	Agent int `json:"agent,omitempty"`
}

// LocateRequest has a saved workflow's name or a script's path, in quotes or not, and then any args.
type LocateRequest struct {
	Dir   string `json:"cwd"`
	Typed string `json:"typed"`
}

// Located is the start of a [RunRequest].
type Located struct {
	Workflow  string `json:"workflow"`
	TypedArgs string `json:"typedArgs,omitempty"`
	// File is the script's absolute path, unless it is built in or cannot be found.
	File string `json:"file,omitempty"`
}
