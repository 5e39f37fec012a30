package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/provider/intext"
)

// lender reaches the host's model by calling back during one of its calls.
type lender struct {
	*exchange
	protocol.Lend
	schemas intext.Schemas
}

func (s *server) lent(x *exchange, lend *protocol.Lend) (*agent.HostModel, error) {
	if lend == nil {
		return nil, nil
	}
	lent, host := &agent.HostModel{Name: lend.Name, Always: lend.Always}, &lender{exchange: x, Lend: *lend, schemas: intext.Schemas{Module: s.runs.Module}}
	switch lend.Kind {
	case protocol.LendAgents:
		lent.Backend = host
	case protocol.LendCompletions:
		lent.Model = intext.Schema(s.runs.Module, host)
	default:
		return nil, fmt.Errorf("a host lends %s or %s, not %q", protocol.LendAgents, protocol.LendCompletions, lend.Kind)
	}
	return lent, nil
}

// Complete implements [provider.Model]. A host enforces neither limit on tokens, so both are held here.
func (l *lender) Complete(ctx context.Context, target abi.Target, request *provider.Request, stream func(provider.Delta)) (*provider.Reply, error) {
	if input := budget.EstimateInput(request); l.MaxInputTokens > 0 && surely(input) > l.MaxInputTokens {
		return nil, &provider.Error{Kind: provider.Overflow, Message: fmt.Sprintf("%s takes at most %d tokens of input", l.Name, l.MaxInputTokens)}
	}
	turn := protocol.Turn{
		Model: target.Model, System: request.System, Messages: request.Messages, Tools: []protocol.Tool{},
		MaxTokens: request.MaxTokens, Temperature: request.Temperature,
	}
	for _, tool := range request.Tools {
		if !request.NoToolCalls {
			turn.Tools = append(turn.Tools, protocol.Tool(tool))
		}
	}
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	during, streamed := handlers{}, int64(0)
	update(during, protocol.Streamed, func(piece string) {
		stream(provider.Delta{Kind: provider.PartText, Text: piece})
		if streamed += budget.Estimate(piece); surely(streamed) > int64(request.MaxTokens) {
			cut(&provider.Error{Kind: provider.CutOff, Accepted: true, Message: fmt.Sprintf("the reply was cut off at its limit of %d tokens", request.MaxTokens)})
		}
	})
	reply, err := callBack(ctx, l.exchange, protocol.Complete, turn, during, 0)
	switch {
	case err != nil || reply.Fault != nil && ctx.Err() != nil:
		return nil, l.broken(cmp.Or(context.Cause(ctx), err))
	case reply.Fault != nil:
		return nil, l.failure(reply.Fault, streamed > 0)
	case len(reply.Parts) == 0:
		return nil, &provider.Error{Kind: provider.Transient, Accepted: true, Empty: true, Message: l.Name + ": the reply is empty"}
	}
	return &provider.Reply{Message: provider.Message{Role: provider.RoleAssistant, Parts: reply.Parts}}, nil
}

// surely takes the margin off an estimate, which errs high, so that only what is truly too long is refused.
func surely(estimate int64) int64 { return estimate * 2 / 3 }

// broken is a callback that ended with no word from the model, which may have been at work.
func (l *lender) broken(err error) error {
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		return failure
	}
	return l.failure(&protocol.Fault{Message: err.Error()}, true)
}

func (l *lender) failure(fault *protocol.Fault, accepted bool) error {
	kind := fault.Kind
	if kind == "" {
		// Without a status, only the words can show that another try is of no use.
		kind = provider.Classify(cmp.Or(fault.Status, http.StatusInternalServerError), fault.Message)
	}
	return &provider.Error{Kind: kind, Status: fault.Status, Message: l.Name + ": " + backend.WithoutKeys(fault.Message), Accepted: accepted || kind == provider.Cancelled}
}

func update[In any](table handlers, method protocol.Update[In], take func(In)) {
	handle(table, string(method), func(_ *exchange, in In) (any, error) {
		take(in)
		return nil, nil
	})
}
