package provider_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/model/provider"
	mock "odw-wasm/hostbridge/test/providertest"
)

// fanOut makes n calls at once, each again after a 429, as an agent does.
func (r *rig) fanOut(n int, request *provider.Request) {
	var all sync.WaitGroup
	for range n {
		all.Go(func() {
			for {
				_, err := r.client.Complete(r.Context(), r.target, request, nil)
				if failure, _ := errors.AsType[*provider.Error](err); failure == nil || failure.Kind != provider.RateLimited {
					equal(r, "error", err, nil)
					return
				}
			}
		})
	}
	all.Wait()
}

func TestA429HoldsBackTheWholeProvider(t *testing.T) {
	r := newRig(t, "openai-chat", inTurn(mock.Response{Status: 429, Header: http.Header{"Retry-After": {"600"}}}, mock.Response{Text: "ok"}))
	r.fails(ask("a"), provider.RateLimited)

	r.target.Model = "another"
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := r.client.Complete(ctx, r.target, ask("b"), nil)
	equal(t, "Complete waits", errors.Is(err, context.DeadlineExceeded), true)
	equal(t, "Ready waits", r.client.Ready(ctx, r.target), context.DeadlineExceeded)
	hasty := ask("c")
	hasty.MaxWait = time.Second
	equal(t, "wait left", r.fails(hasty, provider.RateLimited).RetryAfter > time.Minute, true)
	equal(t, "requests", len(r.Requests()), 1)

	r.target.Provider = "elsewhere"
	r.answers(ask("d"))
}

func TestConcurrencyAdaptsToWhatTheProviderTakes(t *testing.T) {
	const callers, capacity = 100, 4
	var inFlight atomic.Int32
	r := newRig(t, "openai-chat", func(mock.Request) mock.Response {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > capacity {
			return mock.Response{Status: 429, Header: http.Header{"Retry-After-Ms": {"1"}}}
		}
		time.Sleep(10 * time.Millisecond)
		return mock.Response{Text: "ok"}
	})
	r.fanOut(callers, ask("a"))
	// Halving from 100 is refused at most 200 times, and each later probe once for every four successes.
	if sent := len(r.Requests()); sent > 4*callers {
		t.Errorf("%d calls took %d requests", callers, sent)
	}
}

func TestOneRequestWarmsASharedPrefix(t *testing.T) {
	var warm atomic.Bool
	var cold atomic.Int32
	r := newRig(t, "anthropic", func(mock.Request) mock.Response {
		if !warm.Load() {
			time.Sleep(30 * time.Millisecond)
			if cold.Add(1) == 1 { // the first fails, so another must take its place
				return mock.Response{Status: 429, Header: http.Header{"Retry-After-Ms": {"1"}}}
			}
			warm.Store(true)
		}
		return mock.Response{Text: "ok"}
	})
	request := ask("a")
	request.System, request.CacheKey = strings.Repeat("Rules. ", 1000), "rules"
	r.fanOut(16, request)
	equal(t, "cold requests", cold.Load(), int32(2))
	equal(t, "marks", []string{r.sent("system.0.cache_control.type"), r.sent("messages.0.content.0.cache_control")}, []string{`"ephemeral"`, ""})

	request.Tools = lookup()
	r.answers(request)
	equal(t, "a tool loop marks its transcript", r.sent("messages.0.content.0.cache_control.type"), `"ephemeral"`)
}

func TestNothingWaitsWhereWarmingSavesNothing(t *testing.T) {
	for adapter, system := range map[string]string{"anthropic": "short", "openai-chat": strings.Repeat("Rules. ", 1000)} {
		var arrived sync.WaitGroup
		arrived.Add(8)
		r := newRig(t, adapter, func(mock.Request) mock.Response {
			arrived.Done()
			arrived.Wait()
			return mock.Response{Text: "ok"}
		})
		r.client.StallTimeout = 10 * time.Second
		request := ask("a")
		request.System, request.CacheKey = system, "rules"
		r.fanOut(8, request)
	}
}

func TestConnectionsAreUsedAgain(t *testing.T) {
	for _, adapter := range mock.Adapters() {
		var opened atomic.Int32
		server := httptest.NewUnstartedServer(mock.Handler(inTurn(mock.Response{Text: "ok", Hold: func() {}})))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				opened.Add(1)
			}
		}
		server.Start()
		r := newRig(t, adapter, nil)
		r.target.BaseURL = server.URL
		for range 20 {
			r.answers(ask("a"))
		}
		server.Close()
		equal(t, adapter+" keeps connections", opened.Load() < 5, true)
	}
}
