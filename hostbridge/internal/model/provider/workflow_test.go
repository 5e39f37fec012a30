package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

// onEveryWire runs a test that mostly waits, for all wires at once. t.Parallel would allow only one for each core.
func onEveryWire(t *testing.T, test func(t *testing.T, adapter string)) {
	var all sync.WaitGroup
	for _, adapter := range mock.Adapters() {
		all.Go(func() { t.Run(adapter, func(t *testing.T) { test(t, adapter) }) })
	}
	all.Wait()
}

func TestAWorkflowRunsOnEveryWire(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, adapter string) {
		var limited atomic.Bool
		model := mock.New(t, func(request mock.Request) mock.Response {
			if !limited.Swap(true) {
				return mock.Response{Status: 429, Header: http.Header{"Retry-After-Ms": {"10"}}}
			}
			if len(request.Results()) == 0 {
				return mock.Response{Reasoning: "read it", ToolCalls: []mock.ToolCall{{Name: "read_file", Arguments: `{"path":"colour.txt"}`}}}
			}
			contains(t, request.Results()[0].Text, "teal")
			return mock.Response{Text: `{"colour":"teal"}`}
		})
		box := hosttest.New(t)
		box.Configure(model.Config(adapter))
		box.Write("colour.txt", "teal\n")
		result := box.Run("run", "--json", box.Write("ask.js", `return parallel([1, 2].map(n => () => agent("colour " + n, {schema: {colour: "string"}, effort: "low"})))`))
		equal(t, adapter+": "+result.Stderr, gjson.Get(result.Stdout, "[status,result.#.colour]").Raw, `["completed",["teal","teal"]]`)
		equal(t, adapter+": requests", len(model.Requests()), 5)
	})
}

// spend runs one agent with a cap of 3,000 tokens, and returns the output tokens that the run counted.
func spend(t *testing.T, config string, tries int, options string, flags ...string) int64 {
	box := hosttest.New(t)
	box.Configure(strings.Replace(config, "{", `{"daemon": {"outageTimeout": 0, "retryAttempts": `+fmt.Sprint(tries)+`},`, 1))
	script := box.Write("ask.js", `return agent("think", {tools: [], maxTokens: 3000, `+options+`})`)
	return gjson.Get(box.Run(append([]string{"run", "--json", script}, flags...)...).Stdout, "usage.outputTokens").Int()
}

func TestHiddenReasoningInBrokenStreamsCannotPassTheBudget(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, adapter string) {
		model := mock.New(t, func(mock.Request) mock.Response {
			return mock.Response{Reasoning: "a summary", Text: "half", Cut: true, NoUsage: true}
		})
		counted, billable := spend(t, model.Config(adapter), 3, `effort: "high"`, "--max-tokens", "5000"), 0
		for _, request := range model.Requests() {
			billable += request.MaxTokens
		}
		if adapter == "ollama" { // it shows all of its thinking
			equal(t, "ollama counts what arrived", counted > 0 && counted < 100, true)
		} else if counted != int64(billable) || billable > 5000 || billable == 0 {
			t.Errorf("%s: %d tokens were counted, and %d may have been billed", adapter, counted, billable)
		}
	})
}

func TestAReplyThatIsNeverAccountedForCountsForItsCap(t *testing.T) {
	t.Parallel()
	const answer = `data: {"choices":[{"delta":{"content":"done"},"finish_reason":"stop"}]}` + "\n\n"
	for name, c := range map[string]struct {
		adapter, stream, options string
		want                     int64
	}{
		"a break before the usage": {"openai-chat", answer, "", 3000},
		"a break after the usage":  {"openai-chat", answer + `data: {"usage":{"prompt_tokens":9,"completion_tokens":7}}` + "\n\n", "", 7},
		"silent thinking":          {"openai-chat", "", "stallMs: 1000", 3000},
		"an overload at the start": {"anthropic", `data: {"type":"message_start","message":{"usage":{"input_tokens":9,"output_tokens":1}}}` +
			"\n\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n", "", 2}, // one is the probe's
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, c.stream)
			if _ = http.NewResponseController(w).Flush(); c.stream == "" {
				<-r.Context().Done()
			}
			panic(http.ErrAbortHandler)
		}))
		equal(t, name, spend(t, (&mock.Server{URL: server.URL}).Config(c.adapter), 1, c.options), c.want)
		server.Close()
	}
}

func TestAModelThatRefusesToolsGetsThemInWords(t *testing.T) {
	t.Parallel()
	model := mock.New(t, func(request mock.Request) mock.Response {
		switch body := string(request.Body); {
		case len(request.Tools) > 0:
			return mock.Response{Status: 400, Body: "m does not support tools"}
		case strings.Contains(body, "teal"):
			return mock.Response{Text: `{"colour":"teal"}`}
		case strings.Contains(request.System, "read_file") && !gjson.Get(body, "format").Exists():
			return mock.Response{Text: `<tool_call>{"name": "read_file", "arguments": {"path": "colour.txt"}}</tool_call>`}
		}
		return mock.Response{Text: `{"colour":"a guess"}`}
	})
	box := hosttest.New(t)
	box.Configure(model.Config("ollama"))
	box.Write("colour.txt", "teal\n")
	result := box.Run("run", "--json", box.Write("ask.js", `const ask = (n) => agent("colour " + n, {schema: {colour: "string"}})
		return [await ask(1), await ask(2)]`))
	equal(t, result.Stderr, gjson.Get(result.Stdout, "[status,result.#.colour]").Raw, `["completed",["teal","teal"]]`)
	equal(t, "requests, of which one is refused", len(model.Requests()), 5)
}
