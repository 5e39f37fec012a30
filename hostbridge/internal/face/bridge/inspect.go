package bridge

import (
	"cmp"
	"fmt"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/workflow/library"
)

const (
	defaultListed  = 50
	overviewListed = 10
)

func (s *server) pause(x *exchange, in protocol.ProjectRun) (protocol.View, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return protocol.View{}, err
	}
	return s.settle(x, run.ID, s.runs.Pause(run.ID), nil)
}

func (s *server) stop(x *exchange, in protocol.ProjectRun) (protocol.View, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return protocol.View{}, err
	}
	return s.settle(x, run.ID, s.runs.Stop(run.ID), nil)
}

// own returns a run if it belongs to a project; "" is any.
func (s *server) own(id, dir string) (*runs.Run, error) {
	id, err := s.resolve(id, dir)
	if err != nil {
		return nil, err
	}
	run, _, err := s.runs.Get(id)
	if err != nil || dir == "" {
		return run, err
	}
	if dir, err = service.ProjectDir(dir); err == nil && run.Dir != dir {
		return nil, fmt.Errorf("%s belongs to the project in %s, so it can only be reached from there", id, run.Dir)
	}
	return run, err
}

// resolve never takes this process's folder for the project, since that is the host's choice.
func (s *server) resolve(id, dir string) (string, error) {
	if id == service.Last && dir == "" {
		return "", fmt.Errorf("the id %q needs cwd, the project's folder", id)
	}
	return s.runs.Resolve(id, dir)
}

func (s *server) answer(x *exchange, in protocol.AnswerRequest) (protocol.View, error) {
	return s.settle(x, in.ID, s.runs.Answer(in.ID, in.Question, in.Answer), service.Answered(in.Question))
}

// settle returns a run once it has obeyed a request, or as it stands if that takes long.
func (s *server) settle(x *exchange, id string, refusal error, obeyed func(*runs.Run) bool) (protocol.View, error) {
	if refusal != nil {
		return protocol.View{}, refusal
	}
	run, err := s.runs.Settle(x.ctx, id, obeyed)
	if err != nil {
		return protocol.View{}, err
	}
	return view(run), nil
}

func (s *server) list(_ *exchange, in protocol.ListRequest) ([]protocol.View, error) {
	listed, err := s.runs.List(in.Dir, in.Offset, cmp.Or(in.Limit, defaultListed))
	views := []protocol.View{}
	for _, run := range listed {
		views = append(views, view(run))
	}
	return views, err
}

func (s *server) get(_ *exchange, in protocol.RunID) (protocol.View, error) {
	run, err := s.withResult(in.ID)
	if err != nil {
		return protocol.View{}, err
	}
	return view(run), nil
}

func (s *server) withResult(id string) (*runs.Run, error) {
	run, db, err := s.runs.Get(id)
	if err != nil {
		return nil, err
	}
	return run, db.LoadResult(run)
}

func (s *server) follow(x *exchange, in protocol.FollowRequest) (protocol.Report, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return protocol.Report{}, err
	}
	if in.Wait {
		progress := &reporter{exchange: x}
		_, err := s.runs.Await(x.ctx, run.ID, func(run *runs.Run) bool {
			progress.offer(run)
			return false
		})
		if err != nil {
			return protocol.Report{}, err
		}
	}
	if run, err = s.withResult(run.ID); err != nil {
		return protocol.Report{}, err
	}
	return reportOn(run, in.Offset)
}

func (s *server) overview(x *exchange, in protocol.Project) (string, error) {
	saved, err := s.workflows(x, in)
	if err != nil {
		return "", err
	}
	recent, err := s.list(x, protocol.ListRequest{Dir: in.Dir, Limit: overviewListed})
	lines := []string{"Latest runs in this project:"}
	if len(recent) == 0 {
		lines = []string{"This project has no runs yet."}
	}
	for _, run := range recent {
		lines = append(lines, "- "+run.Headline)
	}
	lines = append(lines, "", "Saved workflows:")
	for _, workflow := range saved {
		lines = append(lines, service.Mention(workflow))
	}
	return strings.Join(lines, "\n"), err
}

func (s *server) workflows(_ *exchange, in protocol.Project) ([]library.Workflow, error) {
	project, err := service.ProjectDir(in.Dir)
	if err != nil {
		return nil, err
	}
	return library.Library{Project: project, Home: s.runs.Home}.Workflows(), nil
}

func (s *server) agents(_ *exchange, in protocol.RunID) ([]*runs.Call, error) {
	changes, err := s.runs.Changes(in.ID, 0)
	return changes.Agents, err
}

func (s *server) changes(_ *exchange, in protocol.EventsRequest) (service.Changes, error) {
	return s.runs.Changes(in.ID, in.After)
}

func (s *server) agent(_ *exchange, in protocol.AgentRequest) (service.Agent, error) {
	return s.runs.Agent(in.ID, in.Agent)
}

func (s *server) script(_ *exchange, in protocol.RunID) (string, error) {
	run, db, err := s.runs.Get(in.ID)
	if err != nil {
		return "", err
	}
	return db.Text(run, store.TextScript)
}
