// Package mcp serves workflows to an MCP client over standard input and output.
// [Serve] enters it, and addTools maps each tool to its handler. A tool's arguments come from a model,
// so only the user, asked through the client, can widen a run.
package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/version"
)

// A client that defers tools shows nothing but these.
const (
	instructions = "Runs workflows: scripts that fan out many agents, check their answers and return one result. " +
		`Use odw_run when the user asks for one ("workflow:", "ultracode", "deep-research", /odw), as for an audit, ` +
		"migration or research too big for one context. A run spends tokens, so start none unasked. " +
		"Read odw_guide before you write a script. While a run is running, call odw_result."
	nestedInstructions = "You are an agent of a workflow, so you cannot start one. Do your task yourself."
)

// LongestWait leaves a call time to start a run and still return within 50 s. Many clients give up at 60.
const LongestWait = 45 * time.Second

// maxMessageBytes leaves room for the largest reply of a client's model, escaped as JSON.
const maxMessageBytes = 64 << 20

var errClientGone = errors.New("the MCP client whose model it used has closed")

// Options are the user's, from the server's command line.
type Options struct {
	// Roots are folders in which runs may work, beside those that the client names.
	Roots []string
	// Wait is how long a call waits for a run.
	Wait time.Duration
}

type server struct {
	Options
	service *service.Service
	// connected ends when the client has gone.
	connected context.Context
	queue     roundQueue
	// executing counts the runs in this process.
	executing sync.WaitGroup

	started   syncMap[*sampler] // the runs that this client started or resumed, each with its host model, if any
	created   syncMap[bool]     // those of them that were new, so that its model chose their ceilings
	suspended syncMap[*call]    // calls that wait for their next round, by request state
	forms     syncMap[*form]    // open questions, by what they ask
}

// Serve answers one client until it leaves or ctx ends. Runs on its model are then left interrupted.
func Serve(ctx context.Context, svc *service.Service, options Options) error {
	connected, leave := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { leave(errClientGone) })()
	s := &server{Options: options, service: svc, connected: connected}

	settings := &sdk.ServerOptions{Instructions: instructions, Capabilities: &sdk.ServerCapabilities{
		Tools: &sdk.ToolCapabilities{}, Experimental: host.ChatCapabilities(),
	}}
	if service.Nested() {
		settings.Instructions = nestedInstructions
	}
	served := sdk.NewServer(&sdk.Implementation{Name: "odw", Title: "odw-wasm", Version: version.Number}, settings)
	s.addTools(served)
	err := served.Run(ctx, &sdk.StdioTransport{MaxLineLength: maxMessageBytes})
	leave(errClientGone)
	s.executing.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// syncMap is a map that is safe for concurrent use.
type syncMap[V any] struct{ entries sync.Map }

func (t *syncMap[V]) put(key string, value V) { t.entries.Store(key, value) }

func (t *syncMap[V]) get(key string) (V, bool) { return typed[V](t.entries.Load(key)) }

func (t *syncMap[V]) take(key string) (V, bool) { return typed[V](t.entries.LoadAndDelete(key)) }

func typed[V any](entry any, ok bool) (V, bool) {
	value, _ := entry.(V)
	return value, ok
}
