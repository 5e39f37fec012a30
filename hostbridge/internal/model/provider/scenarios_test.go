package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

const pixel = "data:image/png;base64,iVBORw0KGgo="

// rig is a client and a mock on one wire.
type rig struct {
	*testing.T
	*mock.Server
	client *provider.Client
	target abi.Target
}

func newRig(t *testing.T, adapter string, answer func(mock.Request) mock.Response) *rig {
	server := mock.New(t, answer)
	return &rig{T: t, Server: server, client: provider.NewClient(hosttest.Module()), target: server.Target(adapter)}
}

// inTurn answers with each response once, and with the last from then on.
func inTurn(responses ...mock.Response) func(mock.Request) mock.Response {
	queue := make(chan mock.Response, len(responses))
	for _, response := range responses {
		queue <- response
	}
	return func(mock.Request) mock.Response {
		select {
		case response := <-queue:
			return response
		default:
			return responses[len(responses)-1]
		}
	}
}

func ask(prompt string) *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.Say(provider.RoleUser, prompt)}}
}

func (r *rig) answers(request *provider.Request) *provider.Reply {
	r.Helper()
	reply, err := r.client.Complete(r.Context(), r.target, request, nil)
	if err != nil {
		r.Fatal(err)
	}
	return reply
}

func (r *rig) fails(request *provider.Request, kind provider.ErrorKind) provider.Error {
	r.Helper()
	reply, err := r.client.Complete(r.Context(), r.target, request, nil)
	failure, _ := errors.AsType[*provider.Error](err)
	if failure == nil || failure.Kind != kind {
		r.Fatalf("got %+v and %#v, want %s", reply, err, kind)
	}
	return *failure
}

func (r *rig) last() mock.Request { return r.Requests()[len(r.Requests())-1] }

func (r *rig) sent(path string) string { return gjson.GetBytes(r.last().Body, path).Raw }

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from %q", part, text)
	}
}

// stored passes a message through its JSON form, as a run's journal does.
func stored(t testing.TB, message provider.Message) (back provider.Message) {
	text, err := json.Marshal(message)
	if err = errors.Join(err, json.Unmarshal(text, &back)); err != nil {
		t.Fatal(err)
	}
	return back
}

func withResults(request *provider.Request, turn provider.Message) {
	results := provider.Message{Role: provider.RoleUser}
	for _, part := range turn.Parts {
		if part.Kind == provider.PartToolCall {
			results.Parts = append(results.Parts, provider.Part{Kind: provider.PartToolResult, CallID: part.CallID, Name: part.Name, Text: "result " + part.Arguments})
		}
	}
	request.Messages = append(request.Messages, turn, results)
}

func lookup() []provider.Tool {
	return []provider.Tool{{Name: "lookup", Parameters: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`)}}
}

var scenarios = map[string]func(t *testing.T, adapter string){
	"text": func(t *testing.T, adapter string) {
		const words = "naïve \"quotes\"\n\t\\ 日本語 \x01 <b>"
		usage := provider.Usage{Input: 100, Output: 30, CacheRead: 60, Reasoning: 10}
		r := newRig(t, adapter, inTurn(mock.Response{Text: words, Reasoning: "hm", Usage: usage, Pieces: 5}))
		request := ask(words)
		request.System, request.MaxTokens = "Be brief.", 500
		var streamed []string
		reply, err := r.client.Complete(t.Context(), r.target, request, func(delta provider.Delta) {
			if delta.Kind == provider.PartText && delta.Done == nil {
				streamed = append(streamed, delta.Text)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if adapter == "ollama" {
			usage = provider.Usage{Input: 100, Output: 30}
		}
		equal(t, "reply", []any{reply.Message.Text(), reply.Message.Parts[0].Text, reply.Usage}, []any{words, "hm", usage})
		equal(t, "stream", []any{len(streamed), strings.Join(streamed, "")}, []any{5, words})
		sent := r.last()
		equal(t, "request", []any{sent.Model, sent.System, sent.Prompt, sent.MaxTokens}, []any{"m", "Be brief.", words, 500})
		equal(t, "temperature", strings.Contains(string(sent.Body), "temperature"), false)
		contains(t, sent.Header.Get(map[string]string{"azure": "Api-Key", "anthropic": "X-Api-Key", "google": "X-Goog-Api-Key"}[adapter])+sent.Header.Get("Authorization"), mock.Key)
	},
	"schema": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Text: `{"count":3}`}))
		request := ask("count")
		request.Output = json.RawMessage(`{"type":"object","properties":{"count":{"type":"integer","minimum":1},"note":{"type":"string"}},"required":["count"]}`)
		reply := r.answers(request)
		decoded, err := hosttest.Module().DecodeReply(t.Context(), abi.DecodeRequest{Schema: request.Output, Target: reply.OutputTarget, Text: reply.Message.Text()})
		equal(t, "native, decoded", []any{reply.OutputTarget != "", decoded.Valid, err}, []any{true, true, nil})
		contains(t, string(r.last().Schema), `"count"`)

		request.Tools = lookup() // some wires cannot have both, but the model must still see the schema
		r.answers(request)
		contains(t, string(r.last().Schema), `"count"`)
		equal(t, "tools, forced", []any{len(r.last().Tools), r.last().MustCall}, []any{1, false})
	},
	"tool loop": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, func(request mock.Request) mock.Response {
			if len(request.Results()) > 0 {
				return mock.Response{Text: "done"}
			}
			name := request.Tools[0].Name
			return mock.Response{Reasoning: "two looks", Text: "Looking.", ToolCalls: []mock.ToolCall{{Name: name, Arguments: `{"n":1}`}, {Name: name, Arguments: `{"n":2}`}}}
		})
		request := ask("look")
		request.Tools = lookup()
		request.Tools[0].Name = "7 odd/name." + strings.Repeat("x", 80)
		turn := r.answers(request).Message
		equal(t, "second call", []any{len(turn.Parts), turn.Parts[3].Name, turn.Parts[3].Arguments}, []any{4, request.Tools[0].Name, `{"n":2}`})
		withResults(request, stored(t, turn))
		equal(t, "answer", r.answers(request).Message.Text(), "done")
		equal(t, "second result", r.last().Results()[1].Text, `result {"n":2}`)
		proof := "c2lnbmVk"
		if adapter == "openai-chat" || adapter == "ollama" {
			proof = "two looks"
		}
		contains(t, string(r.last().Body), proof)

		r.target.Slug = "mock/other"
		r.answers(request)
		equal(t, "another model gets the reasoning", strings.Contains(string(r.last().Body), proof), false)

		request.NoToolCalls = true
		r.answers(request)
		equal(t, "calls forbidden", r.last().NoToolCalls || len(r.last().Tools) == 0, true)
	},
	"image": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Text: "a dot"}))
		request := ask("what is this?")
		image := provider.Part{Kind: provider.PartImage, URL: pixel}
		request.Messages[0].Parts = append(request.Messages[0].Parts, image)
		r.answers(request)
		equal(t, "parts", r.last().Messages, request.Messages)
	},
	"429": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Status: 429, Header: http.Header{"Retry-After": {"0.1"}}}, mock.Response{Text: "ok"}))
		start := time.Now()
		failure := r.fails(ask("a"), provider.RateLimited)
		equal(t, "failure", []any{failure.RetryAfter, failure.Accepted}, []any{100 * time.Millisecond, false})
		r.answers(ask("b"))
		equal(t, "waited", time.Since(start) >= failure.RetryAfter, true)
	},
	"overflow": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, mock.Request.Overflow)
		r.fails(ask("long"), provider.Overflow)
		equal(t, "requests", len(r.Requests()), 1)
	},
	"cut stream": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Text: "half an ans", Cut: true}))
		equal(t, "accepted", r.fails(ask("a"), provider.Transient).Accepted, true)
	},
	"error in the stream": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Text: "half", Body: "the server fell over"}))
		contains(t, r.fails(ask("a"), provider.Transient).Message, "the server fell over")
	},
	"cut off": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Text: strings.Repeat("word ", 100)}))
		request := ask("a")
		request.MaxTokens = 20
		failure := r.fails(request, provider.CutOff)
		equal(t, "cost", []any{failure.Usage.Output, failure.Usage.Input > 0, failure.Accepted}, []any{int64(20), true, true})
	},
	"refusal": func(t *testing.T, adapter string) {
		if adapter == "ollama" {
			t.Skip("Ollama has no way to say that a model refused")
		}
		r := newRig(t, adapter, inTurn(mock.Response{Finish: mock.Refusal}))
		equal(t, "usage known", r.fails(ask("a"), provider.Refused).Usage.Input > 0, true)
	},
	"no usage": func(t *testing.T, adapter string) {
		equal(t, "usage", newRig(t, adapter, inTurn(mock.Response{Text: "a", NoUsage: true})).answers(ask("a")).Usage, provider.Usage{})
	},
	"wrong key": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, inTurn(mock.Response{Status: 401, Body: "bad key " + mock.Key}))
		r.target.APIKey = "${MOCK_KEY}"
		equal(t, "message", r.fails(ask("a"), provider.Auth).Message, "mock/m: HTTP 401: bad key [redacted] (check the key in MOCK_KEY)")
	},
	"stall": func(t *testing.T, adapter string) {
		r := newRig(t, adapter, func(request mock.Request) mock.Response {
			return mock.Response{Text: "so", Hold: func() { <-request.Context.Done() }}
		})
		r.client.StallTimeout = 30 * time.Millisecond
		r.fails(ask("a"), provider.Stalled)
	},
	"cancel": func(t *testing.T, adapter string) {
		gone := make(chan struct{})
		r := newRig(t, adapter, func(request mock.Request) mock.Response {
			return mock.Response{Text: "so", Hold: func() { <-request.Context.Done(); close(gone) }}
		})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := r.client.Complete(ctx, r.target, ask("a"), func(provider.Delta) { cancel() })
		failure, _ := errors.AsType[*provider.Error](err)
		equal(t, "cancelled, accepted", []any{errors.Is(err, context.Canceled), failure.Accepted}, []any{true, true})
		<-gone
	},
}

func TestEveryScenarioOnEveryWire(t *testing.T) {
	t.Setenv("MOCK_KEY", mock.Key+"\n")
	for _, adapter := range mock.Adapters() {
		for name, scenario := range scenarios {
			t.Run(adapter+"/"+name, func(t *testing.T) { scenario(t, adapter) })
		}
	}
}
