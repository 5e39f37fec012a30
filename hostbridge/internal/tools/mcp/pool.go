// Package mcp is a run's client of the user's MCP servers. Enter it at [NewPool]. It asks for no permission.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	defaultTimeoutSeconds = 120
	// maxStarts is how often one run starts a server that keeps dying.
	maxStarts = 3
	// The SDK reports a broken transport as a JSON-RPC error with one of these codes. Any other is the server's own answer.
	firstTransportCode, lastTransportCode = -32005, -32004
)

// Config is what the servers of one run need.
type Config struct {
	Servers abi.Ordered[abi.MCPServer]
	// Project is where programs run, and Env returns what they inherit.
	Project string
	Env     func() []string
	// MayBeOwnWork says whether the run may have written a file, and may not run it outside the sandbox.
	MayBeOwnWork func(path string) bool
	// Started is told the id of each process, and Warn what the user should know.
	Started func(pid int)
	Warn    func(string)
}

// Pool starts each server when it is first needed, and keeps it until [Pool.Close].
// It is safe for concurrent use, and a nil one has no servers.
type Pool struct {
	config  Config
	servers []*Server
	life    context.Context
	end     context.CancelFunc
}

// NewPool returns nil if no server is enabled. It starts nothing.
func NewPool(config Config) *Pool {
	var servers []*Server
	for _, entry := range config.Servers {
		if !entry.Value.Disabled {
			servers = append(servers, &Server{Name: entry.Key, Settings: entry.Value})
		}
	}
	if servers == nil {
		return nil
	}
	p := &Pool{config: config, servers: servers}
	p.life, p.end = context.WithCancel(context.Background())
	for _, server := range servers {
		server.pool = p
	}
	return p
}

// Servers lists them in the config's order.
func (p *Pool) Servers() []*Server {
	if p == nil {
		return nil
	}
	return p.servers
}

// Server finds one by its name.
func (p *Pool) Server(name string) (*Server, error) {
	var names []string
	for _, server := range p.Servers() {
		if names = append(names, server.Name); server.Name == name {
			return server, nil
		}
	}
	if names == nil {
		return nil, fmt.Errorf("there is no MCP server %q: the config has none under mcpServers", name)
	}
	return nil, fmt.Errorf("there is no MCP server %q; the servers are %s", name, strings.Join(names, ", "))
}

// Close ends every server, and all that it has started. No call may be under way.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	var closing sync.WaitGroup
	for _, server := range p.servers {
		if link := server.current(); link != nil {
			closing.Go(link.close)
		}
	}
	closing.Wait()
	p.end()
}

// Tool is one of a server's, under its full name.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Server is one entry of the config.
type Server struct {
	Name     string
	Settings abi.MCPServer

	pool   *Pool
	mu     sync.Mutex
	link   *link
	starts int
}

// Fault is a server's failure to start or to answer, as opposed to an answer that reports an error.
type Fault struct {
	Server, What string
	// Sent says that the call had left, so that it may have had its effect.
	Sent bool
}

func (f *Fault) Error() string {
	if f.Sent {
		return fmt.Sprintf("the MCP server %s %s, so the outcome of the call is unknown", f.Server, f.What)
	}
	return fmt.Sprintf("the MCP server %s %s", f.Server, f.What)
}

// Describe gives its name and, if the config has one, its description.
func (s *Server) Describe() string {
	return strings.TrimSuffix(s.Name+": "+text.Line(s.Settings.Description, 200), ": ")
}

func (s *Server) timeout() time.Duration {
	return time.Duration(cmp.Or(s.Settings.TimeoutSeconds, defaultTimeoutSeconds)) * time.Second
}

func (s *Server) current() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

// Started says whether the run has started it, or tried to.
func (s *Server) Started() bool { return s.current() != nil }

// connect waits for the server to be ready. With revive, it starts one again that has died.
func (s *Server) connect(ctx context.Context, revive bool) (*link, error) {
	s.mu.Lock()
	if old := s.link; old == nil || revive && old.died() && s.starts < maxStarts {
		if s.starts++; old != nil {
			old.close()
			s.pool.config.Warn("the MCP server " + s.Name + " stopped and was started again, so it has lost any state that it kept")
		}
		s.link = open(s)
	}
	link := s.link
	s.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-link.ready:
	}
	switch {
	case link.failure != "":
		return nil, &Fault{Server: s.Name, What: "could not be started: " + link.failure}
	case revive && link.died():
		return nil, &Fault{Server: s.Name, What: "keeps stopping: " + link.explain(nil)}
	}
	return link, nil
}

// Tools returns those that the server listed as it started.
func (s *Server) Tools(ctx context.Context) ([]Tool, error) {
	link, err := s.connect(ctx, false)
	if err != nil {
		return nil, err
	}
	return link.tools, nil
}

// Prepare starts the server if need be, and returns the function that makes one call of a tool.
func (s *Server) Prepare(ctx context.Context, tool string) (func(arguments json.RawMessage) (*Answer, error), error) {
	link, err := s.connect(ctx, true)
	if err != nil {
		return nil, err
	}
	if name := FullName(s.Name, tool); !slices.ContainsFunc(link.tools, func(t Tool) bool { return t.Name == name }) {
		var near []string
		for _, other := range Search(link.tools, tool) {
			near = append(near, other.Name)
		}
		return nil, fmt.Errorf("the MCP server %s has no tool %q; the nearest are: %s", s.Name, tool, cmp.Or(text.Some(near), "none"))
	}
	return func(arguments json.RawMessage) (*Answer, error) {
		return s.call(ctx, link, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	}, nil
}

func (s *Server) call(ctx context.Context, link *link, params *sdk.CallToolParams) (*Answer, error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout())
	defer cancel()
	result, err := within(limited, func() (*sdk.CallToolResult, error) { return link.session.CallTool(limited, params) })
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		return answerOf(result), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, &Fault{s.Name, fmt.Sprintf("gave no answer in %v (mcpServers.%s.timeoutSeconds)", s.timeout(), s.Name), true}
	case refused && (refusal.Code < firstTransportCode || refusal.Code > lastTransportCode):
		return &Answer{Text: secret.Redact(refusal.Message), Failed: true}, nil
	}
	return nil, &Fault{s.Name, "failed: " + link.explain(err), true}
}

// within returns when ctx ends even if work does not, as when it writes to a program that has stopped reading.
func within[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
