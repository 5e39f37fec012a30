package wasm

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/segmentio/encoding/json"

	"odw-wasm/core/abi"
)

// An instance's memory never shrinks, so one that grew past this is not kept.
const keptMemory = 128 << 20

// Client calls the module. It loads it on first use and is safe for concurrent use.
type Client struct {
	load  func() (*program, error)
	slots chan struct{}

	mu   sync.Mutex
	idle []*instance
}

// New returns a client that keeps compiled code in cacheDir, or nowhere if that is empty.
func New(cacheDir string) *Client {
	// Calls are short and an instance holds about 12 MB, so half the processors are enough.
	c := &Client{slots: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), 4))}
	c.load = sync.OnceValues(func() (*program, error) {
		loaded, err := load(cacheDir)
		if err == nil {
			c.put(loaded.first)
		}
		return loaded, err
	})
	return c
}

// CallRaw runs a function on JSON and returns its JSON, which may be an [abi.Failure].
func (c *Client) CallRaw(ctx context.Context, name string, input []byte) ([]byte, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	guest, err := c.take()
	if err != nil {
		return nil, err
	}
	function := guest.function(name)
	if function == nil {
		c.put(guest)
		return nil, fmt.Errorf("the module has no function %q", name)
	}
	var status [1]uint64
	if err = setInput(guest.kernel.Memory(), input); err != nil {
		guest.close(ctx)
		return nil, err
	}
	if err = function.CallWithStack(ctx, status[:]); err != nil {
		guest.close(ctx)
		return nil, fmt.Errorf("the module trapped in %s: %w", name, err)
	}
	answer := output(guest.kernel.Memory())
	if guest.module.Memory().Size() <= keptMemory {
		c.put(guest)
	} else {
		guest.close(ctx)
	}
	return answer, nil
}

// Call runs a function on typed values. The function's own failure is an [*abi.Error].
func Call[Out any](ctx context.Context, c *Client, name string, in any) (Out, error) {
	var out Out
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(in); err != nil {
		return out, err
	}
	return read[Out](c.CallRaw(ctx, name, input.Bytes()))
}

// read decodes what [Client.CallRaw] returned.
func read[Out any](output []byte, err error) (out Out, _ error) {
	if err != nil {
		return out, err
	}
	if bytes.HasPrefix(output, []byte(`{"error":`)) {
		var failure abi.Failure
		if err := json.Unmarshal(output, &failure); err != nil {
			return out, err
		}
		return out, failure.Error
	}
	err = json.Unmarshal(output, &out)
	return out, err
}

func (c *Client) take() (*instance, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	last := len(c.idle) - 1
	if last < 0 {
		c.mu.Unlock()
		return loaded.instantiate()
	}
	defer c.mu.Unlock()
	guest := c.idle[last]
	c.idle = c.idle[:last]
	return guest, nil
}

func (c *Client) put(guest *instance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, guest)
}
