// Package service starts, resumes and steers runs. The command line, the MCP server,
// the HTTP API and the editors' bridge are all faces over it.
package service

import (
	"sync"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/workflow/engine"
	"odw-wasm/wasm"
)

// Service is one user's runs. It is safe for concurrent use, and opens nothing until it must.
type Service struct {
	Home   home.Dir
	Module *wasm.Client

	mu    sync.Mutex
	store *store.Store
	// followed holds the journals that were last asked for, the latest at the end.
	followed []*followed
}

// Store returns the store, for reading runs.
func (s *Service) Store() (_ *store.Store, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		s.store, err = store.Open(s.Home)
	}
	return s.store, err
}

// Get returns a run, without its result, and the store that holds it.
func (s *Service) Get(id string) (*runs.Run, *store.Store, error) {
	db, err := s.Store()
	if err != nil {
		return nil, nil, err
	}
	run, err := db.Get(id)
	if err == nil && run.Status == runs.Interrupted {
		err = s.listChanges(db, run) // its process died between two saves
	}
	return run, db, err
}

// Request asks for a new run, or for more of an old one. On a resume, what is left out stays as it was.
type Request struct {
	// Resume is the id of a run that no process holds.
	Resume string `json:"resume,omitempty"`
	// Workflow is a script's file or a saved workflow's name. Script is a script's text.
	Workflow string `json:"workflow,omitempty"`
	Script   string `json:"script,omitempty"`
	// Prompt is a task in words, which the run plans and then, once confirmed, does. Mode is its trigger's, if any.
	Prompt string `json:"prompt,omitempty"`
	Mode   string `json:"mode,omitempty"`
	// Plan is the id of a plan to run, from [Service.Plan]. It is not confirmed again.
	Plan string `json:"plan,omitempty"`
	// Args is JSON; see [ParseArgs].
	Args string `json:"args,omitempty"`
	// Dir is the project. It defaults to this process's folder.
	Dir string `json:"cwd,omitempty"`
	// Options.Allow must come from the user, never from a model or a remote caller. On a resume it lifts a host's limit.
	Options runs.Options `json:"options"`
	// Yes answers confirmations.
	Yes bool `json:"yes,omitempty"`
	// These are set by [Request.Bound]. Saved says that Workflow is no file's name.
	Saved        bool `json:"saved,omitempty"`
	AgentCap     int  `json:"agentCap,omitempty"`
	ConfirmAbove int  `json:"confirmAbove,omitempty"`
	// Watched says that the host can put a question to a person, so that one may be asked about the forecast.
	Watched bool `json:"watched,omitempty"`
	// Limit is what the host that asks keeps from the run. It holds until that host next resumes the run.
	Limit *policy.Limit `json:"limit,omitempty"`
}

// Frontend is the face that holds a run.
type Frontend struct {
	engine.Frontend
	// Model is the host's own, if it offers one.
	Model *agent.HostModel
}
