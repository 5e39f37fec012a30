package bridge

import (
	"encoding/json"
	"io"
	"sync"
	"time"
)

// flushGrace bounds the wait, on leaving, for an adapter that has stopped reading.
const flushGrace = time.Second

// outbox writes messages in order without making their senders wait.
// It stays small, since every sender waits for its last message or for the answer to it.
type outbox struct {
	encoder *json.Encoder

	mu   sync.Mutex
	last chan struct{} // closes once the newest message is written
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{encoder: json.NewEncoder(out), last: make(chan struct{})}
	close(o.last)
	return o
}

func (o *outbox) send(m message) <-chan struct{} {
	m.JSONRPC = "2.0"
	o.mu.Lock()
	defer o.mu.Unlock()
	previous, written := o.last, make(chan struct{})
	o.last = written
	go func() {
		defer close(written)
		<-previous
		_ = o.encoder.Encode(m) // an adapter that is gone is noticed by the end of its input
	}()
	return written
}

func (o *outbox) flush() {
	o.mu.Lock()
	last := o.last
	o.mu.Unlock()
	select {
	case <-last:
	case <-time.After(flushGrace):
	}
}
