package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/test/providertest"
)

// wantCaps checks the caps of the requests since it was last called.
func (r *rig) wantCaps(want ...int) {
	r.t.Helper()
	var got []int
	for _, asked := range r.mock.Requests()[r.seen:] {
		got = append(got, asked.MaxTokens)
	}
	if r.seen += len(got); !slices.Equal(got, want) {
		r.t.Fatalf("the caps were %v, want %v", got, want)
	}
}

// use makes mock/m, with no price, the default model. fields are added to its provider, and top to the config.
func (r *rig) use(adapter, fields, top string) {
	config := strings.Replace(r.mock.Config(adapter), `"adapter"`, fields+`"adapter"`, 1)
	r.Configure(strings.Replace(config, "{", "{"+top, 1))
}

type modelFunc func(*provider.Request) (*provider.Reply, error)

func (f modelFunc) Complete(_ context.Context, _ abi.Target, request *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
	return f(request)
}

// runOnHostModel runs a script in this process, on a host model.
func (r *rig) runOnHostModel(offered agent.HostModel, body string) *runs.Run {
	r.t.Helper()
	svc := &service.Service{Home: r.Home, Module: hosttest.Module()}
	defer svc.Close()
	offered.Name, offered.Always = "Host", true
	started, err := svc.Start(r.t.Context(), service.Request{Script: meta + body, Dir: r.Project}, service.Frontend{Model: &offered})
	if err != nil {
		r.t.Fatal(err)
	}
	return started.Run(r.t.Context())
}

func TestACutReplyRaisesTheCapForTheRunAndItsResumes(t *testing.T) {
	for _, adapter := range providertest.Adapters() {
		t.Run(adapter, func(t *testing.T) {
			r := newRig(t, writing(12_000))
			r.use(adapter, "", "")
			first := r.run(`return [await agent("a"), await agent("b"), await agent("c")]`, "--max-agents", "2").is("paused", "")
			r.wantCaps(8192, 32768, 32768)
			r.resume(first.id, "--max-agents", "3").is("completed", `["ok","ok","ok"]`).has("usage.outputTokens", fmt.Sprint(8192+3*12_000))
			r.wantCaps(32768)
		})
	}
}

func TestACapStartsHigherForHighEffortAndAScriptsOwnStays(t *testing.T) {
	r := newRig(t, writing(9000))
	r.use("openai-chat", "", "")
	r.run(`return [await agent("a", { effort: "high" }), await agent("a", { effort: "max" }), await agent("a"), await agent("a", { maxTokens: 8192, effort: "max" })]`).
		is("partial", `["ok","ok","ok",null]`)
	r.wantCaps(16384, 32768, 8192, 32768, 8192)
	r.run(`async function execute() { return [await agent({ prompt: "a" }), await agent({ prompt: "a", maxTokens: 4096 }).catch(e => e.code)] }
		module.exports = { execute }`).is("partial", `["ok","cut_off"]`)
	r.wantCaps(4096, 16384, 4096)
}

func TestACapRisesNoFurtherThanTheModelAllows(t *testing.T) {
	const body = `return [await agent("a"), await agent("b")]`
	refusing := func(most int, words string, tokens int64) func(request) response {
		return func(asked request) response {
			if asked.MaxTokens > most {
				return response{Status: 400, Body: words}
			}
			return writing(tokens)(asked)
		}
	}
	for name, c := range map[string]struct {
		fields string
		answer func(request) response
		result string
		caps   []int
	}{
		"a known limit":    {`"modelMaxOutputTokens": {"m": 20000},`, writing(1e6), "[null,null]", []int{8192, 20000, 20000}},
		"an unknown limit": {"", writing(1e6), "[null,null]", []int{8192, 32768, 65536, 65536}},
		"a stated limit":   {"", refusing(16000, "max_tokens must be at most 16000", 12_000), `["ok","ok"]`, []int{8192, 32768, 16000, 16000}},
		"one already met":  {"", refusing(8192, "max_tokens must be at most 8192", 12_000), "[null,null]", []int{8192, 32768, 8192}},
		"a bare refusal":   {"", refusing(20000, "no good", 12_000), `["ok","ok"]`, []int{8192, 32768, 16384, 16384}},
		"a full context":   {"", refusing(20000, "prompt is too long", 12_000), `["ok","ok"]`, []int{8192, 32768, 16384, 32768, 16384}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.answer)
			r.use("openai-chat", c.fields, "")
			r.run(body).has("result", c.result)
			r.wantCaps(c.caps...)
		})
	}
}

func TestACutReplyIsNotAskedForAgainUntilTheBudgetHasRoomForMore(t *testing.T) {
	r := newRig(t, writing(12_000))
	r.use("openai-chat", "", "")
	paused := r.run(`return agent("a", { tools: [] })`, "--max-tokens", "15000").is("paused", "").has("agents.failed", "0")
	r.wantCaps(8192)
	r.resumeAsTold(paused).is("completed", `"ok"`)
	r.wantCaps(32768)
}

func TestAHostModelsCutReplyIsAskedForAgain(t *testing.T) {
	run := newRig(t, echo).runOnHostModel(agent.HostModel{Model: modelFunc(func(request *provider.Request) (*provider.Reply, error) {
		if request.MaxTokens < 12_000 {
			return nil, &provider.Error{Kind: provider.CutOff, Accepted: true}
		}
		return &provider.Reply{Message: provider.Say(provider.RoleAssistant, "ok")}, nil
	})}, `return agent("a")`)
	if string(run.Result) != `"ok"` {
		t.Errorf("the run is %s, with %s", run.Status, run.Result)
	}
}
