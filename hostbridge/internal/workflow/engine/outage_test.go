package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/test/providertest"
)

func overloaded(request) response { return response{Status: 529, Body: "Overloaded"} }

// troubles are the ways in which a provider is down.
var troubles = map[string]func(request) response{
	"529":                  overloaded,
	"a dropped connection": func(request) response { panic(http.ErrAbortHandler) },
	"a broken stream":      func(request) response { return response{Text: "half", Cut: true} },
	"an error in a stream": func(request) response { return response{Body: "Overloaded"} },
}

// startWaiting starts a script, and returns once its run says that it waits.
func (r *rig) startWaiting(body string, flags ...string) (command *exec.Cmd, waiting outcome) {
	r.t.Helper()
	r.Write("flow.js", meta+body)
	command = r.start(append([]string{"run", "flow.js"}, flags...)...)
	r.await("a wait, or the end", func() bool {
		waiting = r.cli("list")
		waiting.json = waiting.json.Get("0")
		waiting.id = waiting.json.Get("id").Str
		return waiting.json.Get("waitingFor").Exists() || waiting.id != "" && waiting.json.Get("status").Str != "running"
	})
	return command, waiting.has("status", `"running"`)
}

// ended waits for a run that was started in the background, and returns it.
func (r *rig) ended(command *exec.Cmd) outcome {
	r.t.Helper()
	_ = command.Wait()
	run := r.cli("status", r.newest())
	run.Code, run.Stderr = command.ProcessState.ExitCode(), fmt.Sprint(command.Stderr)
	return run.has("waitingFor", "")
}

func TestAnOutageLosesNoAgent(t *testing.T) {
	for _, adapter := range providertest.Adapters() {
		for name, trouble := range troubles {
			t.Run(adapter+", "+name, func(t *testing.T) {
				r := newRig(t, trouble)
				r.use(adapter, "", "")
				command, waiting := r.startWaiting(fanOut(20, ""), "--concurrency", "6")
				if what := waiting.json.Get("waitingFor").Str; !strings.HasPrefix(what, "mock/m, down since ") {
					t.Errorf("the run waits for %q", what)
				}
				r.answerWith(echo)
				r.ended(command).is("completed", "20").says("waiting for mock/m", "\nmock/m is back")
			})
		}
	}
}

func TestALongOutagePausesTheRunWithItsQueueAndItsBudget(t *testing.T) {
	for name, trouble := range troubles {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, trouble)
			r.use("openai-chat", "", `"daemon": {"outageTimeout": 1},`)
			paused := r.run(fanOut(50, ""), "--concurrency", "4").is("paused", "").says("daemon.outageTimeout").has("agents.failed", "0").has("waitingFor", "")
			// A stream that breaks may be billed, but of those only the first few are whole requests.
			most := map[string]int64{"a broken stream": 7 * 8300}[name]
			if sent := len(r.sent()); tokens(paused) > most || sent > 20 {
				t.Errorf("%d requests used %d tokens", sent, tokens(paused))
			}
			r.answerWith(echo)
			r.resume(paused.id).is("completed", "50")
		})
	}
}

func TestAProviderThatHangsIsDown(t *testing.T) {
	r := newRig(t, hanging("a", "Reply with OK."))
	r.Env = append(r.Env, "ODW_STALL_TIMEOUT=1s") // long enough to connect on a busy machine
	r.use("openai-chat", "", `"daemon": {"outageTimeout": 0, "retryAttempts": 1},`)
	r.run(`return agent("a")`).is("paused", "").says("stalled").has("agents.failed", "0")
}

func TestARequestThatAlwaysFailsFailsAlone(t *testing.T) {
	for name, c := range map[string]struct{ prompts, result string }{
		"the only agent":        {`["bad"]`, `[null]`},
		"one among others":      {`["a", "bad", "b"]`, `["re: a",null,"re: b"]`},
		"all that are in front": {`["bad", "bad", "bad", "bad", "a"]`, `[null,null,null,null,"re: a"]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(asked request) response {
				if asked.Prompt == "bad" {
					return response{Status: 500}
				}
				return echo(asked)
			})
			done := r.run(`return pipeline(`+c.prompts+`, p => agent(p))`, "--concurrency", "4").is("partial", c.result)
			bad := slices.DeleteFunc(r.sent(), func(prompt string) bool { return prompt != "bad" })
			if len(bad) != 4*strings.Count(c.prompts, "bad") || strings.Contains(done.Stderr, "waiting for") {
				t.Errorf("%d requests failed, and the user was told:\n%s", len(bad), done.Stderr)
			}
		})
	}
}

func TestARequestThatAlwaysFailsDoesNotProlongAnOutage(t *testing.T) {
	r := newRig(t, overloaded)
	r.use("openai-chat", "", `"daemon": {"retryAttempts": 1},`)
	command, _ := r.startWaiting(`return agent("bad")`)
	r.answerWith(func(asked request) response {
		if asked.Prompt == "bad" {
			return response{Status: 500}
		}
		return echo(asked)
	})
	r.ended(command).is("partial", "null")
}

func TestAWaitEndsForAPauseAStopAndAnAgentsTimeout(t *testing.T) {
	for action, status := range map[string]string{"pause": "paused", "stop": "cancelled"} {
		t.Run(action, func(t *testing.T) {
			r := newRig(t, func(request) response { return response{Status: 503, Header: http.Header{"Retry-After": {"60"}}} })
			r.use("openai-chat", "", `"daemon": {"retryAttempts": 1},`)
			command, waiting := r.startWaiting(fanOut(5, ""))
			r.Run(action, waiting.id)
			r.ended(command).is(status, "").says("by the user").has("agents.failed", "0")
		})
	}
	t.Run("timeout", func(t *testing.T) {
		r := newRig(t, overloaded)
		r.use("openai-chat", "", `"daemon": {"retryAttempts": 1},`)
		r.run(`return agent("a", { timeout: 500 }).catch(e => e.code)`).is("partial", `"timeout"`).has("waitingFor", "")
	})
}

func TestTheFallbackGoesBeforeAWaitAndEitherModelEndsOne(t *testing.T) {
	only := func(model string) func(request) response {
		return func(asked request) response {
			if asked.Model != model {
				return overloaded(asked)
			}
			return response{Text: model}
		}
	}
	for _, back := range []string{"m", "small"} {
		t.Run(back, func(t *testing.T) {
			r := newRig(t, overloaded)
			r.configure(`"fallback": "mock/small"`, `"daemon": {"retryAttempts": 1}`)
			command, _ := r.startWaiting(`return agent("a")`)
			r.answerWith(only(back))
			r.ended(command).is("completed", `"`+back+`"`).says("waiting for mock/m or mock/small")
		})
	}
	t.Run("no wait", func(t *testing.T) {
		r := newRig(t, only("small"))
		r.configure(`"fallback": "mock/small"`, `"daemon": {"outageTimeout": 0}`)
		r.run(fanOut(20, "")).is("completed", "20")
		r.useCombo("")
		r.run(fanOut(20, "")).is("completed", "20")
	})
}

func TestAFallbackSparesARunFromPayingForEachAgentsBrokenStream(t *testing.T) {
	var broken atomic.Int32
	r := newRig(t, func(asked request) response {
		if asked.Model == "m" {
			broken.Add(1)
			return response{Text: "half", Cut: true}
		}
		return echo(asked)
	})
	r.configure(`"fallback": "mock/small"`, `"daemon": {"retryAttempts": 1}`)
	if r.run(fanOut(30, ""), "--concurrency", "1").is("completed", "30"); broken.Load() > 5 {
		t.Errorf("%d streams broke", broken.Load())
	}
}

func TestARequestThatBringsItsServerDownIsGivenUp(t *testing.T) {
	var down atomic.Bool
	r := newRig(t, func(asked request) response {
		// The server is back after the probe that follows.
		if bad := asked.Prompt == "bad"; down.Swap(bad) || bad {
			panic(http.ErrAbortHandler)
		}
		return echo(asked)
	})
	r.use("openai-chat", "", `"daemon": {"retryAttempts": 1, "outageTimeout": 2},`)
	// On a busy machine one outage may last long enough to pause the run.
	if status := r.run(`return agent("bad", { timeout: 60000 })`).json.Get("status").Str; status != "partial" && status != "paused" {
		t.Errorf("the run is %s", status)
	}
}

func TestAProviderThatWasNeverFoundFailsTheRunAndOneThatGoesAwayPausesIt(t *testing.T) {
	r := newRig(t, echo)
	var server *httptest.Server
	server = httptest.NewUnstartedServer(providertest.Handler(func(asked request) response {
		_ = server.Listener.Close()
		return response{Text: "ok", Header: http.Header{"Connection": {"close"}}}
	}))
	server.Start()
	defer server.Close()
	r.mock = &providertest.Server{URL: server.URL}
	r.use("openai-chat", "", `"daemon": {"outageTimeout": 0, "retryAttempts": 1},`)
	r.run(`await agent("a"); return agent("b")`).is("paused", "").has("agents.done", "1")

	r.mock.URL = "http://127.0.0.1:0"
	r.use("openai-chat", "", "")
	r.run(fanOut(50, "")).is("failed", "").says("mock/m cannot be reached").has("agents.failed", "0")
}

type failingRunner func() error

func (failingRunner) Traits() backend.Traits { return backend.Traits{} }

func (f failingRunner) Run(context.Context, abi.Target, backend.Job) (backend.Outcome, error) {
	return backend.Outcome{Text: "ok"}, f()
}

func TestAnOutageOfAHostModelLosesNoAgent(t *testing.T) {
	for _, kind := range []string{"a model", "agents"} {
		t.Run(kind, func(t *testing.T) {
			var requests atomic.Int32
			fault := func() error {
				if requests.Add(1) <= 4 {
					return &provider.Error{Kind: provider.Transient, Status: 503, Message: "busy"}
				}
				return nil
			}
			offered := agent.HostModel{Backend: failingRunner(fault)}
			if kind == "a model" {
				offered = agent.HostModel{Model: modelFunc(func(*provider.Request) (*provider.Reply, error) {
					return &provider.Reply{Message: provider.Say(provider.RoleAssistant, "ok")}, fault()
				})}
			}
			if run := newRig(t, echo).runOnHostModel(offered, `return agent("a")`); run.Status != runs.Completed {
				t.Errorf("the run is %s: %s %v", run.Status, run.Error, run.Problems)
			}
		})
	}
}
