package bridge

import (
	"odw-wasm/hostbridge/bridge/protocol"
	"odw-wasm/hostbridge/display"
	"odw-wasm/hostbridge/record"
	"odw-wasm/hostbridge/runs"
	"odw-wasm/hostbridge/store"
)

func (s *server) diff(x *exchange, in protocol.DiffRequest) (record.Diff, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return record.Diff{}, err
	}
	return s.runs.Diff(x.ctx, run.ID, in.Agent, runs.FileRules{})
}

func (s *server) undo(x *exchange, in protocol.UndoRequest) (record.Outcome, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return record.Outcome{}, err
	}
	return s.runs.Undo(x.ctx, run.ID, in.Paths, runs.FileRules{}, func(presumed []string) bool {
		answer, _ := x.approve(x.ctx, display.AskAboutPresumed(presumed))
		return answer == store.Once || answer == store.Always
	})
}

func (s *server) apply(x *exchange, in protocol.ApplyRequest) (record.Outcome, error) {
	run, err := s.own(in.ID, in.Dir)
	if err != nil {
		return record.Outcome{}, err
	}
	return s.runs.Apply(x.ctx, run.ID, in.Agents, runs.FileRules{})
}
