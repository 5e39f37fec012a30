// Package bridge serves an editor's adapter over standard input and output. It executes the adapter's runs, and
// calls back for the host model and for a person's approval. [Serve] enters it, and lists the calls of package protocol.
package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/workflow/planner"
	"odw-wasm/hostbridge/version"
)

var errHostGone = errors.New("the program that started the run has closed")

type server struct {
	service     *service.Service
	calls       handlers
	initialized atomic.Bool
}

// Serve speaks the protocol until in or ctx ends. The runs that it is then executing are left interrupted.
func Serve(ctx context.Context, svc *service.Service, in io.Reader, out io.Writer) (err error) {
	s := &server{service: svc, calls: handlers{}}
	handle(s.calls, string(protocol.Initialize), s.initialize)
	register(s, protocol.Run, s.run)
	register(s, protocol.Plan, s.plan)
	registerOnRun(s, protocol.Pause, s.pause)
	registerOnRun(s, protocol.Stop, s.stop)
	registerOnRun(s, protocol.Skip, s.skip)
	register(s, protocol.Answer, s.answer)
	register(s, protocol.AnswerAsk, s.answerAsk)
	register(s, protocol.List, s.list)
	register(s, protocol.Get, s.get)
	registerOnRun(s, protocol.Follow, s.follow)
	register(s, protocol.Overview, s.overview)
	register(s, protocol.Agents, s.agents)
	register(s, protocol.Changes, s.changes)
	register(s, protocol.Agent, s.agent)
	registerOnRun(s, protocol.Diff, s.diff)
	register(s, protocol.Review, s.review)
	register(s, protocol.Layout, s.layout)
	registerOnRun(s, protocol.Undo, s.undo)
	registerOnRun(s, protocol.Apply, s.apply)
	register(s, protocol.FileTool, s.fileTool)
	register(s, protocol.Script, s.script)
	register(s, protocol.Outline, s.outline)
	register(s, protocol.Findings, s.findings)
	register(s, protocol.Sides, s.sides)
	register(s, protocol.Locate, s.locate)
	register(s, protocol.Check, check)
	register(s, protocol.Workflows, s.workflows)
	register(s, protocol.Guide, func(*exchange, protocol.Nothing) (string, error) { return planner.Guide, nil })

	serving, leave := context.WithCancelCause(context.WithoutCancel(ctx))
	c, ended := newConn(out, s.calls), make(chan error, 1)
	go func() { ended <- c.read(serving, in) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	leave(errHostGone)
	c.close()
	return err
}

func register[In, Out any](s *server, call protocol.Call[In, Out], serve func(*exchange, In) (Out, error)) {
	handle(s.calls, string(call), func(x *exchange, in In) (out Out, err error) {
		if !s.initialized.Load() {
			return out, fmt.Errorf("%s must come first", protocol.Initialize)
		}
		return serve(x, in)
	})
}

func (s *server) initialize(_ *exchange, adapter protocol.Hello) (protocol.Hello, error) {
	own := protocol.Hello{Protocol: protocol.Version, Version: version.Number}
	if adapter.Protocol != own.Protocol {
		return own, fmt.Errorf("it is version %s and speaks protocol %d, but the adapter is version %s and speaks protocol %d",
			own.Version, own.Protocol, adapter.Version, adapter.Protocol)
	}
	s.initialized.Store(true)
	return own, nil
}
