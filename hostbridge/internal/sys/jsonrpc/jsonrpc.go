// Package jsonrpc runs github.com/sourcegraph/jsonrpc2 over a process's pipes, with one message a line.
// Make a [Stream], and call [Stream.Connect].
//
// Unlike the library's own streams, this one answers a bad line and goes on, limits a message's size,
// and never makes a sender wait for a peer that has stopped reading.
package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"reflect"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"
)

const maxMessageBytes = 64 << 20

// Stream is a [jsonrpc2.ObjectStream] for one connection.
type Stream struct {
	lines  *bufio.Scanner
	handle func(*jsonrpc2.Conn, *jsonrpc2.Request)
	out    io.Writer

	mu      sync.Mutex
	written chan struct{}
}

// NewStream returns a stream that writes to out.
func NewStream(out io.Writer) *Stream {
	s := &Stream{out: out, written: make(chan struct{})}
	close(s.written)
	return s
}

// Connect reads from in until it or ctx ends. It calls handle for each request and notification in order,
// and reads nothing more until that returns.
func (s *Stream) Connect(ctx context.Context, in io.Reader, handle func(*jsonrpc2.Conn, *jsonrpc2.Request)) *jsonrpc2.Conn {
	s.lines, s.handle = bufio.NewScanner(in), handle
	s.lines.Buffer(nil, maxMessageBytes)
	return jsonrpc2.NewConn(ctx, s, s, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
}

// Handle gives the handler the params as they were sent, and never nil.
// The library sorts their keys, which would reorder the properties of a schema.
func (s *Stream) Handle(_ context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	request.Params = new(json.RawMessage(gjson.GetBytes(s.lines.Bytes(), "params").Raw))
	s.handle(conn, request)
}

// ReadObject reads the next line that is a message.
func (s *Stream) ReadObject(message any) error {
	for s.lines.Scan() {
		line := s.lines.Bytes()
		err := json.Unmarshal(line, message)
		if err == nil {
			return nil
		}
		reflect.ValueOf(message).Elem().SetZero() // it may be half filled
		if id := gjson.GetBytes(line, "id"); id.Type == gjson.Number && json.Valid(line) && !gjson.GetBytes(line, "method").Exists() {
			// The call must fail, or it would wait for ever.
			return json.Unmarshal(fmt.Appendf(nil, `{"id":%d,"error":{"message":"the response is malformed"}}`, id.Uint()), message)
		}
		if len(bytes.TrimSpace(line)) > 0 {
			// A [jsonrpc2.Response] cannot have a null id.
			_ = s.WriteObject(map[string]any{"jsonrpc": "2.0", "id": nil, "error": jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: err.Error()}})
		}
	}
	return io.EOF
}

// Err says why the input ended, once it has. It is nil for a normal end.
func (s *Stream) Err() error {
	if errors.Is(s.lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is larger than the limit of %d MB", maxMessageBytes>>20)
	}
	return s.lines.Err()
}

// WriteObject queues a message, and fails only if that cannot be encoded. It also works after the input has ended.
// The queue has no limit, so a sender should wait for an answer or for [Stream.Written] before it sends more.
func (s *Stream) WriteObject(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, written := s.written, make(chan struct{})
	s.written = written
	go func() {
		defer close(written)
		<-previous
		_, _ = s.out.Write(append(line, '\n')) // a peer that is gone is noticed when the input ends
	}()
	return nil
}

// Written returns a channel that closes once every message queued so far is written.
func (s *Stream) Written() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

// Close does nothing: the pipes are the caller's to close.
func (s *Stream) Close() error { return nil }

// PlainError reduces a peer's error to its message, which is fit to show. It returns any other error as it is.
func PlainError(err error) error {
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}
