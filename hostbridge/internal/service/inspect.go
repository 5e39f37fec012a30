package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/workflow/library"
)

// List returns some of a project's runs, newest first and without their results. With no project, it lists them all.
func (s *Service) List(project string, offset, limit int) ([]*runs.Run, error) {
	if offset < 0 || limit < 0 {
		return nil, errors.New("offset and limit cannot be negative")
	}
	db, err := s.Store()
	if err != nil {
		return nil, err
	}
	if project == "" {
		return db.List(offset, limit)
	}
	if project, err = ProjectDir(project); err != nil {
		return nil, err
	}
	return db.ListIn(project, offset, limit)
}

// Mention is a saved workflow as an item of a list for a model.
func Mention(workflow library.Workflow) string {
	return text.Line(fmt.Sprintf("- %s (%s): %s", workflow.Name, workflow.Scope, cmp.Or(workflow.Error, workflow.Description)), 240)
}

// Agents returns a run and the agents that it has started, over all its resumes.
func (s *Service) Agents(id string) (*runs.Run, []*runs.Call, error) {
	changes, err := s.changes(id, 0)
	return changes.Run, changes.Agents, err
}

// Agent is one agent with all that it was told and said.
type Agent struct {
	*runs.Call
	Transcript []display.Entry `json:"transcript"`
}

// Agent returns the agent of a run that has a number, or else the first with a label.
func (s *Service) Agent(id, name string) (Agent, error) {
	run, calls, err := s.Agents(id)
	if err != nil {
		return Agent{}, err
	}
	found, err := findAgent(id, calls, name)
	if err != nil {
		return Agent{}, err
	}
	var agent Agent
	err = s.Describe(run, []*runs.Call{found}, func(described Agent) { agent = described })
	return agent, err
}

func findAgent(id string, calls []*runs.Call, name string) (*runs.Call, error) {
	index := slices.IndexFunc(calls, func(call *runs.Call) bool { return strconv.Itoa(call.Number) == name })
	if index < 0 {
		index = slices.IndexFunc(calls, func(call *runs.Call) bool { return call.Label == name })
	}
	if index < 0 {
		return nil, fmt.Errorf("%w %s with an agent %q; `odw-wasm show %[2]s` lists its agents", store.ErrNotFound, id, name)
	}
	return calls[index], nil
}

// Describe passes on each of a run's agents with its transcript. It holds only a few transcripts at a time.
func (s *Service) Describe(run *runs.Run, calls []*runs.Call, each func(Agent)) error {
	db, err := s.Store()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(calls, 64) {
		var seqs []int64
		for _, call := range batch {
			seqs = append(seqs, call.Seqs...)
		}
		events, err := db.EventsAt(run, seqs)
		if err != nil {
			return err
		}
		byCall := map[int][]runs.Event{}
		for _, event := range events {
			byCall[event.Call] = append(byCall[event.Call], event)
		}
		for _, call := range batch {
			each(Agent{call, display.Transcript(byCall[call.Number])})
		}
	}
	return nil
}
