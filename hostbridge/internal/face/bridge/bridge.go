// Package bridge serves an editor's adapter over standard input and output: it holds the
// adapter's runs, and calls back for the host's model and for a person's approval.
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
	runs    *service.Service
	calls   handlers
	greeted atomic.Bool
}

// Serve speaks the protocol until in or ctx ends. The runs that it then holds are left interrupted.
func Serve(ctx context.Context, svc *service.Service, in io.Reader, out io.Writer) (err error) {
	s := &server{runs: svc, calls: handlers{}}
	handle(s.calls, string(protocol.Initialize), s.initialize)
	offer(s, protocol.Run, s.run)
	offer(s, protocol.Plan, s.plan)
	offerOnRun(s, protocol.Pause, s.pause)
	offerOnRun(s, protocol.Stop, s.stop)
	offer(s, protocol.Answer, s.answer)
	offer(s, protocol.List, s.list)
	offer(s, protocol.Get, s.get)
	offerOnRun(s, protocol.Follow, s.follow)
	offer(s, protocol.Overview, s.overview)
	offer(s, protocol.Agents, s.agents)
	offer(s, protocol.Changes, s.changes)
	offer(s, protocol.Agent, s.agent)
	offerOnRun(s, protocol.Diff, s.diff)
	offerOnRun(s, protocol.Undo, s.undo)
	offerOnRun(s, protocol.Apply, s.apply)
	offer(s, protocol.Script, s.script)
	offer(s, protocol.Check, check)
	offer(s, protocol.Workflows, s.workflows)
	offer(s, protocol.Guide, func(*exchange, protocol.Nothing) (string, error) { return planner.Guide, nil })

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

func offer[In, Out any](s *server, call protocol.Call[In, Out], serve func(*exchange, In) (Out, error)) {
	handle(s.calls, string(call), func(x *exchange, in In) (out Out, err error) {
		if !s.greeted.Load() {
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
	s.greeted.Store(true)
	return own, nil
}
