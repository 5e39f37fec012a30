package bridge

import (
	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
)

func (s *server) diff(x *exchange, in protocol.DiffRequest) (runs.Diff, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return runs.Diff{}, err
	}
	return s.runs.Diff(x.ctx, run.ID, in.Agent, policy.Policy{})
}

func (s *server) undo(x *exchange, in protocol.UndoRequest) (runs.Merged, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return runs.Merged{}, err
	}
	return s.runs.Undo(x.ctx, run.ID, in.Paths, policy.Policy{}, func(presumed []string) bool {
		answer, _ := x.approve(x.ctx, display.AskAboutPresumed(presumed))
		return answer == runs.Once || answer == runs.Always
	})
}

func (s *server) apply(x *exchange, in protocol.ApplyRequest) (runs.Merged, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return runs.Merged{}, err
	}
	return s.runs.Apply(x.ctx, run.ID, in.Agents, policy.Policy{})
}
