package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/textcache"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
	"odw-wasm/hostbridge/internal/tools/record"
)

// openRecord reads a run's record of changes, under some settings. Given the run's journal, it can add to it.
func (s *Service) openRecord(db *store.Store, run *runs.Run, journal *store.Journal, config tools.Config, limits policy.Policy) (_ *record.Record, done func(), err error) {
	events, err := db.ChangeEvents(run)
	if err != nil {
		return nil, nil, err
	}
	limits.Project = run.Dir
	texts := &textcache.Cache{Dir: string(s.Home)}
	config.Private, config.Tracked = []string{string(s.Home)}, &git.Tracked{}
	proc.Distrust(run.Dir)
	return record.Open(record.Config{
		Run: run, Store: db, Journal: journal, Cache: texts,
		Project: func(dir string) (*files.Project, error) {
			own := config
			own.Root = dir
			return own.Project()
		},
		Writable: limits.Writes,
	}, events), texts.Close, nil
}

func (s *Service) listChanges(db *store.Store, run *runs.Run) error {
	changes, done, err := s.openRecord(db, run, nil, tools.Config{}, policy.Policy{})
	if err == nil {
		defer done()
		run.Changes = changes.List()
	}
	return err
}

// fileSettings returns the user's rules on files. To read the config also has its keys redacted.
// A broken config must not prevent an undo, so it counts as an empty one.
func (s *Service) fileSettings(ctx context.Context) (config tools.Config) {
	if models, err := s.Catalog(ctx); err == nil {
		config.Safety = models.Config.Safety
	}
	return config
}

// getRecorded is get for a run whose changes were recorded.
func (s *Service) getRecorded(id string) (*runs.Run, *store.Store, error) {
	run, db, err := s.get(id)
	if err != nil {
		return nil, nil, err
	}
	history, err := db.History(run, false)
	if err == nil && history.Format1 && !slices.ContainsFunc(history.Changes, func(event runs.Event) bool { return event.Change != nil }) && slices.ContainsFunc(history.Calls, func(call *runs.Call) bool { return call.Wrote }) {
		err = fmt.Errorf("%w: run %s was made by an older odw-wasm, which kept no record of its changes", ErrState, id)
	}
	return run, db, err
}

// Diff returns the changes of a run or, given its number or label, of one agent. The patch's paths start from the
// top of the repository, as `git apply` wants them, and secrets are redacted.
func (s *Service) Diff(ctx context.Context, id, agent string, limits policy.Policy) (runs.Diff, error) {
	run, db, err := s.getRecorded(id)
	var numbers []int
	if err == nil && agent != "" {
		numbers, err = s.agentNumbers(id, []string{agent})
	}
	if err != nil {
		return runs.Diff{}, err
	}
	changes, done, err := s.openRecord(db, run, nil, s.fileSettings(ctx), limits)
	if err != nil {
		return runs.Diff{}, err
	}
	defer done()
	var prefix string
	if repo, err := git.Open(ctx, command.NewRunner(run.Dir, nil)); err == nil {
		prefix = repo.Prefix
	}
	limits.Project = run.Dir
	return changes.Diff(append(numbers, 0)[0], prefix, limits.Reads), nil
}

// AgentName is an agent's number or label. JSON may give it as a number or a string.
type AgentName string

// UnmarshalJSON implements [json.Unmarshaler].
func (n *AgentName) UnmarshalJSON(encoded []byte) error {
	if gjson.ParseBytes(encoded).Type == gjson.Number {
		*n = AgentName(encoded)
		return nil
	}
	return json.Unmarshal(encoded, (*string)(n))
}

// Names returns them as text.
func Names(agents []AgentName) (names []string) {
	for _, agent := range agents {
		names = append(names, string(agent))
	}
	return names
}

// agentNumbers returns the agents with some numbers or labels.
func (s *Service) agentNumbers(id string, names []string) (numbers []int, err error) {
	_, calls, err := s.Agents(id)
	for i := 0; i < len(names) && err == nil; i++ {
		var found *runs.Call
		if found, err = findAgent(id, calls, names[i]); err != nil {
			break
		}
		// An agent whose prompt changed on a resume has left its label to a later one.
		for _, later := range calls {
			if found.Label == names[i] && later.Label == names[i] && later.StartedAt > found.EndedAt && found.EndedAt > 0 {
				found = later
			}
		}
		numbers = append(numbers, found.Number)
	}
	return numbers, err
}

// Undo takes back a run's changes to some paths, which are absolute or start from its project, or to all.
// agree is asked about the files whose changes are only presumed to be the run's. Its answer must be a person's; nil is no.
func (s *Service) Undo(ctx context.Context, id string, paths []string, limits policy.Policy, agree func(presumed []string) bool) (runs.Merged, error) {
	return s.changeFiles(ctx, id, limits, func(run *runs.Run, changes *record.Record) (outcome runs.Merged, err error) {
		project, err := files.Open(run.Dir, nil, nil)
		names := make([]string, len(paths))
		for i := 0; i < len(paths) && err == nil; i++ {
			names[i], err = project.Relative(paths[i])
		}
		var presumed []string
		if err == nil {
			presumed, err = changes.Presumed(names)
		}
		if err != nil {
			return outcome, fmt.Errorf("%w: %w", ErrState, err)
		}
		return changes.Undo(names, len(presumed) > 0 && agree != nil && agree(presumed)), nil
	})
}

// Apply brings some agents' work into the project, from their worktrees or from what was undone. With none named,
// it redoes all that was undone, and takes the work of each isolated agent that finished.
func (s *Service) Apply(ctx context.Context, id string, agents []string, limits policy.Policy) (runs.Merged, error) {
	return s.changeFiles(ctx, id, limits, func(_ *runs.Run, changes *record.Record) (runs.Merged, error) {
		if len(agents) > 0 {
			numbers, err := s.agentNumbers(id, agents)
			if err != nil {
				return runs.Merged{}, err
			}
			return changes.Apply(numbers, false), nil
		}
		_, calls, err := s.Agents(id)
		var finished, unfinished []int
		for _, call := range calls {
			if call.Status == runs.CallCompleted {
				finished = append(finished, call.Number)
			} else {
				unfinished = append(unfinished, call.Number)
			}
		}
		if err != nil {
			return runs.Merged{}, err
		}
		outcome := changes.Apply(finished, true)
		for _, file := range changes.List() {
			if slices.Contains(unfinished, file.Agent) {
				outcome.Left = append(outcome.Left, runs.Left{Path: file.Path, Reason: fmt.Sprintf("agent %d did not finish; name it to apply its work as it stands", file.Agent)})
			}
		}
		return outcome, nil
	})
}

// changeFiles locks a run while its record changes the project.
func (s *Service) changeFiles(ctx context.Context, id string, limits policy.Policy, change func(*runs.Run, *record.Record) (runs.Merged, error)) (outcome runs.Merged, err error) {
	if Nested() {
		return outcome, errors.New("an agent of a workflow cannot undo or apply a run's changes")
	}
	run, db, err := s.getRecorded(id)
	if err == nil && run.Status.Active() {
		err = fmt.Errorf("%w: run %s is %s; pause or stop it first", ErrState, id, run.Status)
	}
	if err != nil {
		return outcome, err
	}
	config := s.fileSettings(ctx)
	run, journal, err := db.Acquire(id)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()
	changes, done, err := s.openRecord(db, run, journal, config, limits)
	if err != nil {
		return outcome, err
	}
	defer done()
	if outcome, err = change(run, changes); err != nil {
		return outcome, err
	}
	run.Changes = changes.List()
	return outcome, journal.Save(run, nil).Wait()
}
