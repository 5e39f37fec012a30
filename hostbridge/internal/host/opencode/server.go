package opencode

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/provider"
)

// servers are a run's own processes of OpenCode 2. The user's background service is never used, since it has
// neither our guard nor the run's environment. Jobs that need the same keys and config share one, which ends with the last of them.
type servers struct {
	mu      sync.Mutex
	running map[string]*server
}

// server is one `opencode serve`.
type server struct {
	api
	guard *guard
	// end kills it, and returns how it exited. users is guarded by servers.mu.
	end   func() error
	users int

	mu       sync.Mutex
	watchers map[string]*watcher
	// lost says that no more events will come.
	lost bool
}

type watcher struct {
	observe func(kind string, data gjson.Result) (done bool, err error)
	ended   chan error
}

func (p *servers) run(ctx context.Context, a *backend.Attempt) error {
	keys := neededKeys(a)
	config, err := configVariables(a.Job, nil)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%q", [][]string{a.Program(), slices.Sorted(slices.Values(a.Job.Withholds(keys))), config})
	s, err := p.join(ctx, name, a, keys)
	if err != nil {
		return err
	}
	defer p.leave(name, s)
	return (&session{turn: turn{Attempt: a}, server: s, calls: map[string]string{}}).run(ctx)
}

func (p *servers) join(ctx context.Context, name string, a *backend.Attempt, keys []string) (s *server, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s = p.running[name]; s == nil || s.isLost() {
		s, err = startServer(ctx, a, keys)
		for tries := 1; tries < maxStarts && lostRace(err); tries++ {
			s, err = startServer(ctx, a, keys)
		}
		if err != nil {
			return nil, err
		}
		if p.running == nil {
			p.running = map[string]*server{}
		}
		p.running[name] = s
	}
	s.users++
	return s, nil
}

func (p *servers) leave(name string, s *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; s.users == 0 {
		if p.running[name] == s {
			delete(p.running, name)
		}
		_ = s.end()
	}
}

// startServer starts one that outlasts ctx, once it has started.
func startServer(ctx context.Context, a *backend.Attempt, keys []string) (*server, error) {
	guard, err := newGuard(a.Job, keys)
	if err != nil {
		return nil, err
	}
	s := &server{api: api{password: randomName()}, guard: guard, watchers: map[string]*watcher{}}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, kill)()
	// A job's worktree may go before the server does.
	starter := backend.Attempt{Target: a.Target, Job: a.Job}
	if a.Job.Isolated {
		starter.Job.Dir = cmp.Or(a.Job.Policy.Project, guard.folder)
	}
	var process *backend.Process
	// The second takes out the plugin that starts the user's MCP servers.
	config, err := configVariables(a.Job, guard.withShell(map[string]any{"plugins": []string{guard.address(""), "-opencode.config.mcp"}}))
	if err == nil {
		process, err = starter.Start(life, serveArgs(false), keys, append(config, "OPENCODE_PASSWORD="+s.password)...)
	}
	if err != nil {
		kill()
		guard.close()
		return nil, err
	}
	s.end = sync.OnceValue(func() error {
		defer guard.close()
		defer kill()
		return process.End()
	})
	if err := s.find(process.Stdout); err != nil {
		return nil, cmp.Or(s.end(), err)
	}
	events, err := s.send(life, http.MethodGet, "/api/event", nil) //nolint:bodyclose // relay closes it
	if err != nil {
		_ = s.end()
		return nil, err
	}
	go s.relay(events)
	return s, nil
}

// relay hands each event to the watcher of its session.
func (s *server) relay(events *http.Response) {
	defer events.Body.Close()
	lines := bufio.NewScanner(events.Body)
	lines.Buffer(nil, 4*abi.MaxTextBytes)
	for lines.Scan() {
		line, _ := strings.CutPrefix(lines.Text(), "data:")
		event := gjson.Parse(line)
		s.mu.Lock()
		if w := s.watchers[event.Get("data.sessionID").Str]; w != nil {
			if done, err := w.observe(event.Get("type").Str, event.Get("data")); done {
				w.finish(err)
			}
		}
		s.mu.Unlock()
	}
	why := fmt.Sprintf("its server was lost: %v", cmp.Or(s.end(), lines.Err()))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = true
	for _, w := range s.watchers {
		w.finish(&provider.Error{Kind: provider.Transient, Message: why})
	}
}

// finish keeps the first verdict.
func (w *watcher) finish(err error) {
	select {
	case w.ended <- err:
	default:
	}
}

// watch has a session's events observed until unwatch. The channel tells of its end.
func (s *server) watch(id string, observe func(string, gjson.Result) (bool, error)) <-chan error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[id] = &watcher{observe, make(chan error, 1)}
	return s.watchers[id].ended
}

func (s *server) unwatch(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, id)
}

func (s *server) isLost() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}
