package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
)

const maxMessageBytes = 64 << 20

// Error codes of JSON-RPC.
const (
	codeUnreadable = -32700
	codeNoMethod   = -32601
	codeBadParams  = -32602
	codeFailed     = -32000
)

var errCancelled = errors.New("stopped by the user")

// message is a request, a notification or a response.
type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

// nested is the params of a message that belongs to a request which is still open.
type nested[Value any] struct {
	During json.RawMessage `json:"during"`
	Value  Value           `json:"value"`
}

// handler serves one method. A notification's handler holds up the connection, so it must not wait.
type handler func(*exchange, json.RawMessage) (any, error)

type handlers map[string]handler

// handle adds a method whose params must have exactly the fields of In.
func handle[In, Out any](table handlers, method string, serve func(*exchange, In) (Out, error)) {
	table[method] = func(x *exchange, params json.RawMessage) (any, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(params))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil && len(params) > 0 {
			return nil, &rpcError{codeBadParams, fmt.Sprintf("the params of %s: %v", method, err)}
		}
		return serve(x, in)
	}
}

// exchange is a request from the adapter that is being served.
type exchange struct {
	// ctx ends with errCancelled if the adapter cancels, and otherwise when the connection does.
	ctx  context.Context
	conn *conn
	id   json.RawMessage
}

// pending is a callback that the adapter has not answered.
type pending struct {
	during   handlers
	response chan message
}

// conn is JSON-RPC 2.0 with one message a line.
type conn struct {
	calls  handlers
	out    *outbox
	closed chan struct{}
	active sync.WaitGroup

	mu      sync.Mutex
	lastID  int
	waiting map[string]pending
	serving map[string]context.CancelCauseFunc
}

func newConn(out io.Writer, calls handlers) *conn {
	return &conn{
		calls: calls, out: newOutbox(out), closed: make(chan struct{}),
		waiting: map[string]pending{}, serving: map[string]context.CancelCauseFunc{},
	}
}

// read serves messages until in ends.
func (c *conn) read(ctx context.Context, in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err == nil {
			c.receive(ctx, m)
		} else if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			c.respond(json.RawMessage("null"), nil, &rpcError{codeUnreadable, err.Error()})
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is larger than the limit of %d MB", maxMessageBytes>>20)
	}
	return lines.Err()
}

// close fails the open callbacks, and waits for the requests being served, whose context must have ended.
func (c *conn) close() {
	c.mu.Lock()
	close(c.closed)
	c.mu.Unlock()
	c.active.Wait()
	c.out.flush()
}

func (c *conn) receive(ctx context.Context, m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.closed:
		return
	default:
	}
	if m.Method == "" {
		if callback, ok := c.waiting[string(m.ID)]; ok {
			delete(c.waiting, string(m.ID))
			callback.response <- m
		}
		return
	}
	serve, params := c.calls[m.Method], m.Params
	if inner := (nested[json.RawMessage]{}); serve == nil && json.Unmarshal(params, &inner) == nil {
		if cancel := c.serving[string(inner.During)]; cancel != nil && m.Method == protocol.Cancel {
			cancel(errCancelled)
		}
		serve, params = c.waiting[string(inner.During)].during[m.Method], inner.Value
	}
	switch {
	case m.ID != nil && serve == nil:
		c.respond(m.ID, nil, &rpcError{codeNoMethod, fmt.Sprintf("there is no method %q, or the request that it belongs to has ended", m.Method)})
	case m.ID != nil:
		c.serve(ctx, m.ID, serve, params)
	case serve != nil && c.calls[m.Method] == nil:
		_, _ = serve(&exchange{ctx: ctx, conn: c}, params) // a notification has nobody to hear of a failure
	}
}

func (c *conn) serve(ctx context.Context, id json.RawMessage, serve handler, params json.RawMessage) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.serving[string(id)] = cancel
	c.active.Go(func() {
		defer cancel(nil)
		result, err := serve(&exchange{ctx, c, id}, params)
		c.mu.Lock()
		delete(c.serving, string(id))
		c.mu.Unlock()
		c.respond(id, result, err)
	})
}

func (c *conn) respond(id json.RawMessage, result any, err error) {
	response := message{ID: id}
	if err == nil {
		response.Result, err = json.Marshal(result)
	}
	if err != nil && !errors.As(err, &response.Error) {
		response.Error = &rpcError{codeFailed, err.Error()}
	}
	c.out.send(response)
}

// send queues a message that belongs to a request. The channel closes once it is written.
func (c *conn) send(id json.RawMessage, method string, during json.RawMessage, value any) <-chan struct{} {
	params, _ := json.Marshal(nested[any]{during, value}) // the protocol's types all encode
	return c.out.send(message{ID: id, Method: method, Params: params})
}

// callBack makes a request of the adapter. If ctx ends, it cancels the request and gives the answer grace to come.
// No notification is handled after it returns.
func callBack[In, Out any](ctx context.Context, x *exchange, method protocol.Callback[In, Out], in In, during handlers, grace time.Duration) (out Out, err error) {
	c, callback := x.conn, pending{during, make(chan message, 1)}
	c.mu.Lock()
	c.lastID++
	id := json.RawMessage(strconv.Itoa(c.lastID))
	c.waiting[string(id)] = callback
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, string(id))
	}()
	c.send(id, string(method), x.id, in)

	var tooLate <-chan time.Time
	for ended := ctx.Done(); ; {
		select {
		case response := <-callback.response:
			if response.Error != nil {
				return out, response.Error
			}
			err = json.Unmarshal(response.Result, &out)
			return out, err
		case <-ended:
			c.send(nil, protocol.Cancel, id, nil)
			ended, tooLate = nil, time.After(grace)
		case <-tooLate:
			return out, context.Cause(ctx)
		case <-c.closed:
			// The run is being interrupted. To fail sooner would blame the agent.
			<-ctx.Done()
			return out, context.Cause(ctx)
		}
	}
}
