// Package gateway serves OpenAI's Responses API, which is all that Codex speaks, from any provider.
// [New] returns its handler, which the HTTP server mounts.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/face/httpjson"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/wasm"
)

// Codex does not try again after a 429, so for it the gateway waits one out, for up to this long.
const codexRateLimitWait = time.Minute

// Options are what a gateway is made from. All are needed.
type Options struct {
	// Catalog returns the user's config as it is now.
	Catalog func(context.Context) (*catalog.Catalog, error)
	Module  *wasm.Client
	Client  *provider.Client
	Router  *router.Router
	// Warn is told, once each, of what was left out of a request or of the catalog.
	Warn func(string)
}

type gateway struct {
	Options

	mu     sync.Mutex
	warned map[string]bool
}

// New returns the handler of POST /v1/responses, GET /v1/models and GET /v1/catalog. It checks no token.
func New(options Options) http.Handler {
	g := &gateway{Options: options, warned: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/responses", g.respond)
	mux.HandleFunc("GET /v1/models", g.models)
	mux.HandleFunc("GET /v1/catalog", g.catalog)
	mux.HandleFunc("/", httpjson.NotFound)
	return mux
}

func (g *gateway) respond(w http.ResponseWriter, r *http.Request) {
	in, err := readRequest(w, r)
	if err != nil {
		describe(err).write(w)
		return
	}
	route, err := g.route(r.Context(), in)
	if err != nil {
		describe(err).write(w)
		return
	}
	g.warn(in.notes...)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	out := newOutput(w, in, cancel)
	defer out.release()

	giveUp := time.Now()
	if r.Header.Get("Originator") != "" { // only Codex sends this
		giveUp = giveUp.Add(codexRateLimitWait)
	}
	for {
		err = g.Router.Do(ctx, route, func(target abi.Target) error { return g.attempt(ctx, route, target, in, out) })
		failure, _ := errors.AsType[*provider.Error](err)
		if failure == nil || failure.Kind != provider.RateLimited || time.Until(giveUp) <= failure.RetryAfter || !sleep(ctx, failure.RetryAfter) {
			break
		}
	}
	if ctx.Err() == nil {
		out.end(err)
	}
}

func (g *gateway) route(ctx context.Context, in *request) (abi.Route, error) {
	models, err := g.Catalog(ctx)
	if err != nil {
		return abi.Route{}, err
	}
	route, err := models.Route(ctx, in.model)
	if err != nil {
		return route, err
	}
	if i := slices.IndexFunc(route.Targets, func(t abi.Target) bool { return !provider.HasWire(t.Adapter) }); i >= 0 {
		return route, invalid("the gateway cannot serve %s: the %s adapter has no HTTP API", in.model, route.Targets[i].Adapter)
	}
	if route.NoImages && in.images {
		return route, invalid("%s takes no images", in.model)
	}
	return route, nil
}

// begun is a failure after output has gone out. It does not unwrap, so the router stays with its target.
type begun struct{ error }

func (g *gateway) attempt(ctx context.Context, route abi.Route, target abi.Target, in *request, out *output) error {
	turn := in.Request
	turn.Effort, turn.CaughtUp = router.Effort(route, target, in.Effort), out.flush
	turn.MaxWait = time.Second // past that, another target or the client itself should have the choice
	out.buffered, out.serial = nil, in.serial || target.Serial
	reply, err := g.Client.Complete(ctx, target, &turn, out.take)
	if failure, ok := errors.AsType[*provider.Error](err); ok {
		out.usage = failure.Usage
	}
	if err != nil && out.begun() {
		return begun{err}
	} else if err != nil {
		return err
	}
	g.warn(reply.Notes...)
	out.usage = reply.Usage
	if err := g.check(ctx, in, reply, out.buffered); err != nil {
		return err
	}
	out.sendBuffered()
	return nil
}

func (g *gateway) warn(notes ...string) {
	for _, note := range notes {
		note = fmt.Sprintf("%.300s", note)
		g.mu.Lock()
		fresh := !g.warned[note]
		if len(g.warned) > 1000 {
			clear(g.warned)
		}
		g.warned[note] = true
		g.mu.Unlock()
		if fresh {
			g.Warn(note)
		}
	}
}

func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
