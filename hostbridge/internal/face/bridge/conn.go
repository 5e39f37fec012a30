package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/sys/jsonrpc"
)

const (
	// codeFailed is the error code of a request that was understood, and failed.
	codeFailed = -32000
	// flushTimeout bounds the wait, on exit, for an adapter that has stopped reading.
	flushTimeout = time.Second
)

var errCancelled = errors.New("stopped by the user")

// nested is the params of a message that belongs to a request which is still open.
type nested[Value any] struct {
	During jsonrpc2.ID `json:"during"`
	Value  Value       `json:"value"`
}

// handler serves one method. A notification's handler holds up the connection, so it must not wait.
type handler func(*exchange, json.RawMessage) (any, error)

type handlers map[string]handler

// handle adds a method whose params may have only the fields of In.
func handle[In, Out any](table handlers, method string, serve func(*exchange, In) (Out, error)) {
	table[method] = func(x *exchange, params json.RawMessage) (any, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(params))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil && len(params) > 0 {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: fmt.Sprintf("the params of %s: %v", method, err)}
		}
		return serve(x, in)
	}
}

// exchange is a request from the adapter that is being served.
type exchange struct {
	// ctx ends with errCancelled if the adapter cancels, and otherwise when the connection does.
	ctx  context.Context
	conn *conn
	rpc  *jsonrpc2.Conn
	id   jsonrpc2.ID
}

// conn adds to JSON-RPC the bridge's nested messages and cancellation.
// It writes responses and notifications straight to the stream, so that they still go out after the input has ended.
type conn struct {
	calls  handlers
	stream *jsonrpc.Stream
	active sync.WaitGroup

	mu     sync.Mutex
	closed bool
	lastID uint64
	// callbacks has the handlers of each open callback's nested messages, and requests cancels each open request.
	callbacks map[jsonrpc2.ID]handlers
	requests  map[jsonrpc2.ID]context.CancelCauseFunc
}

func newConn(out io.Writer, calls handlers) *conn {
	return &conn{calls: calls, stream: jsonrpc.NewStream(out), callbacks: map[jsonrpc2.ID]handlers{}, requests: map[jsonrpc2.ID]context.CancelCauseFunc{}}
}

// read serves messages until in or ctx ends.
func (c *conn) read(ctx context.Context, in io.Reader) error {
	<-c.stream.Connect(ctx, in, func(rpc *jsonrpc2.Conn, request *jsonrpc2.Request) {
		c.receive(&exchange{ctx, c, rpc, request.ID}, request)
	}).DisconnectNotify()
	if ctx.Err() != nil {
		return nil
	}
	return c.stream.Err()
}

// close waits for the open requests, whose context must have ended, and for their responses to be written.
func (c *conn) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.active.Wait()
	select {
	case <-c.stream.Written():
	case <-time.After(flushTimeout):
	}
}

func (c *conn) receive(x *exchange, request *jsonrpc2.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	serve, params := c.calls[request.Method], *request.Params
	if inner := (nested[json.RawMessage]{}); serve == nil && json.Unmarshal(params, &inner) == nil {
		if cancel := c.requests[inner.During]; cancel != nil && request.Method == protocol.Cancel {
			cancel(errCancelled)
		}
		serve, params = c.callbacks[inner.During][request.Method], inner.Value
	}
	switch {
	case request.Notif:
		if serve != nil && c.calls[request.Method] == nil {
			_, _ = serve(x, params) // a notification has no response to carry an error
		}
	case serve == nil:
		x.respond(nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: fmt.Sprintf("there is no method %q, or the request that it belongs to has ended", request.Method)})
	default:
		ctx, cancel := context.WithCancelCause(x.ctx)
		x.ctx, c.requests[x.id] = ctx, cancel
		c.active.Go(func() {
			defer cancel(nil)
			result, err := serve(x, params)
			c.mu.Lock()
			delete(c.requests, x.id)
			c.mu.Unlock()
			x.respond(result, err)
		})
	}
}

func (x *exchange) respond(result any, err error) {
	response := jsonrpc2.Response{ID: x.id}
	if err == nil {
		err = response.SetResult(result)
	}
	if err != nil && !errors.As(err, &response.Error) {
		response.Error = &jsonrpc2.Error{Code: codeFailed, Message: err.Error()}
	}
	_ = x.conn.stream.WriteObject(response) // its result is already encoded
}

// notify queues a notification that belongs to an open request or callback. The channel closes once it is written.
func (c *conn) notify(method string, during jsonrpc2.ID, value any) <-chan struct{} {
	notification := jsonrpc2.Request{Method: method, Notif: true}
	_ = notification.SetParams(nested[any]{during, value}) // the protocol's types all encode
	_ = c.stream.WriteObject(notification)
	return c.stream.Written()
}

// callBack makes a request of the adapter. during serves the adapter's nested messages, and no notification is
// handled after callBack returns. If ctx ends, it cancels the request and waits up to grace for the answer.
func callBack[In, Out any](ctx context.Context, x *exchange, method protocol.Callback[In, Out], in In, during handlers, grace time.Duration) (out Out, err error) {
	c := x.conn
	c.mu.Lock()
	c.lastID++
	id := jsonrpc2.ID{Num: c.lastID}
	c.callbacks[id] = during
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.callbacks, id)
	}()

	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	call, err := x.rpc.DispatchCall(ctx, string(method), nested[In]{x.id, in}, jsonrpc2.PickID(id))
	if err == nil {
		defer context.AfterFunc(ctx, func() {
			c.notify(protocol.Cancel, id, nil)
			time.AfterFunc(grace, giveUp)
		})()
		err = call.Wait(waiting, &out)
	}
	if errors.Is(err, jsonrpc2.ErrClosed) || errors.Is(err, context.Canceled) {
		// A closed connection is about to interrupt the run. To fail sooner would blame the agent.
		<-ctx.Done()
		return out, context.Cause(ctx)
	}
	return out, jsonrpc.PlainError(err)
}
