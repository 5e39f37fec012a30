package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	mock "odw-wasm/hostbridge/test/providertest"
)

func TestTextAndReasoningStream(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, adapter string) {
		r := newRig(t, adapter, always(mock.Response{Reasoning: "hmm", Text: "héllo\n", Usage: provider.Usage{Input: 9, Output: 4}}))
		a := r.ask(`"instructions":"Be kind.","max_output_tokens":99`)
		equal(t, "events", strings.Join(a.types, " "), "created in_progress "+
			"output_item.added reasoning_summary_part.added reasoning_summary_text.delta reasoning_summary_text.delta reasoning_summary_text.done reasoning_summary_part.done output_item.done "+
			"output_item.added content_part.added output_text.delta output_text.delta output_text.done content_part.done output_item.done completed")
		const summary = "[status,output.0.summary.0.text,output.1.content.0.text,usage.input_tokens,usage.total_tokens]"
		equal(t, "response", a.get(summary), `["completed","hmm","héllo\n",9,13]`)
		equal(t, "upstream", []any{r.last().Model, r.last().System, r.last().Prompt, r.last().MaxTokens}, []any{"m", "Be kind.", "hi", 99})

		whole := r.do(http.MethodPost, "/v1/responses", `{"model":"mock/m","input":"hi"}`)
		equal(t, "not streamed", []any{whole.Header.Get("Content-Type"), whole.get(summary)}, []any{"application/json", a.get(summary)})
	})
}

func TestOutputArrivesAsItComesAndAVanishedClientEndsTheRequest(t *testing.T) {
	t.Parallel()
	onEveryWire(t, func(t *testing.T, adapter string) {
		gone := make(chan struct{})
		r := newRig(t, adapter, func(request mock.Request) mock.Response {
			return mock.Response{Text: "early", Pieces: 1, Hold: func() { <-request.Context.Done(); close(gone) }}
		})
		response := r.open(http.MethodPost, "/v1/responses", `{"model":"mock/m","stream":true,"input":"hi"}`)
		for lines := bufio.NewScanner(response.Body); !strings.Contains(lines.Text(), "early"); {
			if !lines.Scan() {
				t.Fatal("the stream ended")
			}
		}
		response.Body.Close()
		<-gone
	})
}

// deafClient fails every write, as a connection does once its deadline has passed.
type deafClient struct{ *httptest.ResponseRecorder }

func (deafClient) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAClientThatTakesNothingEndsTheRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, "openai-chat", func(request mock.Request) mock.Response {
		return mock.Response{Text: "early", Hold: func() { <-request.Context.Done() }}
	})
	body := strings.NewReader(`{"model":"mock/m","stream":true,"input":"hi"}`)
	client := deafClient{httptest.NewRecorder()}
	r.handler.ServeHTTP(client, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/responses", body))
	equal(t, "it had begun", client.Header().Get("Content-Type"), "text/event-stream")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		upstream mock.Response
		want     string
	}{
		"429":      {mock.Response{Status: 429, Header: http.Header{"Retry-After": {"7"}}}, `429 7 ["rate_limit_exceeded"]`},
		"500":      {mock.Response{Status: 503}, `502  ["server_error"]`},
		"key":      {mock.Response{Status: 401, Body: mock.Key}, `401  ["provider_auth_failed"]`},
		"400":      {mock.Response{Status: 400}, `400  ["invalid_request"]`},
		"quota":    {mock.Response{Status: 402}, `200  ["failed","insufficient_quota"]`},
		"overflow": {mock.Request{}.Overflow(), `200  ["failed","context_length_exceeded"]`},
		"refusal":  {mock.Response{Finish: mock.Refusal}, `200  ["failed","invalid_prompt"]`},
		"cut":      {mock.Response{Text: "ha", Cut: true}, `200  ["failed","server_error","incomplete"]`},
		"length":   {mock.Response{Text: "ha", Finish: mock.Length}, `200  ["incomplete","max_output_tokens","incomplete"]`},
		"cut call": {mock.Response{ToolCalls: []mock.ToolCall{{Name: "f", Arguments: `{"a`}}, Finish: mock.Length}, `200  ["incomplete","max_output_tokens"]`},
	} {
		a := newRig(t, "openai-chat", always(c.upstream)).ask("")
		equal(t, name, fmt.Sprint(a.StatusCode, " ", a.Header.Get("Retry-After"), " ", a.get("[status,error.code,incomplete_details.reason,output.0.status]")), c.want)
		equal(t, name+" shows the key", strings.Contains(a.result.Raw, mock.Key), false)
	}
}

func TestBadRequestsAreNamedAndNotSent(t *testing.T) {
	t.Parallel()
	r := newRig(t, "openai-chat", always(mock.Response{}))
	for body, want := range map[string]string{
		`{"model":"mock/m"`:                  "400 JSON object",
		`{"input":"hi"}`:                     "400 model is required",
		`{"model":"mock/m","input":[]}`:      "400 input must hold",
		`{"model":"mock/m","input":5}`:       "400 input must be",
		`{"model":"mock/m","input":[5]}`:     "400 role",
		`{"model":"nowhere/x","input":"hi"}`: "404 nowhere",
		`{"model":"cli/a","input":"hi"}`:     "400 cannot serve",
		`{"model":"cursor/c","input":"hi"}`:  "400 ursor",
		`{"model":"mock/m","input":"hi","tools":[{"type":"web_search"}],"tool_choice":"required"}`:                                    "400 tool_choice",
		`{"model":"mock/m","input":"hi","tools":[` + patch + `],"tool_choice":{"type":"web_search"}}`:                                 "400 web_search",
		`{"model":"mock/m","input":"hi","tools":[` + patch + `],"tool_choice":{"type":"function","name":"f"}}`:                        "400 tool_choice",
		`{"model":"mock/m","input":"hi","tools":[` + patch + `],"tool_choice":{"type":"allowed_tools","mode":"required","tools":[]}}`: "400 tool_choice",
		`{"model":"mock/m","input":"hi","tool_choice":"any"}`:                                                                         "400 tool_choice",
		`{"model":"mock/m","input":"hi","text":{"format":{"type":"grammar"}}}`:                                                        "400 text.format",
		`{"temperature":1e999}`:               "400 temperature",
		`{"previous_response_id":"resp_1"}`:   "400 no state",
		`{"a":` + strings.Repeat("[", 20<<20): "400 JSON object",
		`{"model":"mock/m","input":[{"role":"user","content":[{"type":"input_file"}]}]}`:                      "400 input_file",
		`{"model":"combo/both","input":[{"role":"user","content":[{"type":"input_image","image_url":"x"}]}]}`: "400 no images",
	} {
		a := r.do(http.MethodPost, "/v1/responses", body)
		if fmt.Sprint(a.StatusCode) != want[:3] || !strings.Contains(a.get("error.message"), want[4:]) {
			t.Errorf("%.60s: got %d %s, want %s", body, a.StatusCode, a.result.Raw, want)
		}
	}
	equal(t, "requests", len(r.Requests()), 0)
}

func TestACombosTargetChangesOnlyBeforeOutput(t *testing.T) {
	t.Parallel()
	for want, first := range map[string]mock.Response{
		"completed m s s": {Status: 503},
		"failed m m":      {Text: "half", Cut: true},
	} {
		r := newRig(t, "openai-chat", func(request mock.Request) mock.Response {
			if request.Model == "m" {
				return first
			}
			equal(t, "default effort", gjson.GetBytes(request.Body, "reasoning_effort").Str, "high")
			return mock.Response{Text: "spare"}
		})
		r.ask(`"model":"combo/both"`)
		got := r.ask(`"model":"combo/both"`).get("status")
		for _, request := range r.Requests() {
			got += " " + request.Model
		}
		equal(t, "status and targets", got, want)
	}
}

func TestCodexIsSparedAShort429(t *testing.T) {
	t.Parallel()
	var count atomic.Int32
	r := newRig(t, "anthropic", func(mock.Request) mock.Response {
		if count.Add(1) < 3 {
			return mock.Response{Status: 429, Header: http.Header{"Retry-After-Ms": {"5"}}}
		}
		return mock.Response{Text: "ok"}
	})
	r.header.Set("Originator", "codex_exec")
	equal(t, "status", r.ask("").get("status"), "completed")
}

func TestAnAnswerToASchemaIsRestored(t *testing.T) {
	t.Parallel()
	r := newRig(t, "openai-chat", always(mock.Response{Reasoning: "hm", Text: `{"city":"Oslo","zip":null}`}))
	a := r.ask(`"text":{"format":{"type":"json_schema","schema":{"type":"object","properties":{"city":{"type":"string"},"zip":{"type":"string"}},"required":["city"]}}}`)
	equal(t, "answer", a.get("output.1.content.0.text"), `{"city":"Oslo"}`)
}

func TestAReplyThatIsNotWhatWasAskedForFails(t *testing.T) {
	t.Parallel()
	const schema = `"text":{"format":{"type":"json_schema","schema":{"type":"object","required":["city"]}}}`
	tools, patching := `"tools":[`+garden+`,`+patch+`],"tool_choice":`, mock.Response{ToolCalls: []mock.ToolCall{{Name: "apply_patch"}}}
	for name, c := range map[string]struct {
		members  string
		upstream mock.Response
		says     string
	}{
		"another shape": {schema, mock.Response{Text: `{"town":"Oslo"}`}, "city"},
		"textItem":      {`"text":{"format":{"type":"json_object"}}`, mock.Response{Text: "Oslo"}, "text.format"},
		"no text":       {schema, mock.Response{}, "text.format"},
		"no call":       {tools + `"required"`, mock.Response{}, "tool_choice"},
		"another call":  {tools + `{"type":"function","namespace":"mcp__garden","name":"water"}`, patching, "tool_choice"},
		"a banned call": {tools + `"none"`, patching, "tool_choice"},
		"not allowed":   {tools + `{"type":"allowed_tools","mode":"auto","tools":[{"namespace":"mcp__garden","name":"water"}]}`, patching, "tool_choice"},
	} {
		c.upstream.Usage = provider.Usage{Input: 9, Output: 4}
		r := newRig(t, "openai-chat", always(c.upstream))
		a, whole := r.ask(c.members), r.do(http.MethodPost, "/v1/responses", `{"model":"combo/both","input":"hi",`+c.members+`}`)
		equal(t, name, []any{a.get("[status,error.code,usage.total_tokens]"), len(a.items), strings.Contains(a.get("error.message"), c.says)}, []any{`["failed","invalid_reply",13]`, 0, true})
		equal(t, name+", not streamed", []any{whole.StatusCode, whole.get("error.code"), len(r.Requests())}, []any{502, "invalid_reply", 2})
	}
	a := newRig(t, "openai-chat", always(mock.Response{Text: "First this.", ToolCalls: patching.ToolCalls})).ask(tools + `"auto",` + schema)
	equal(t, "a turn that calls a tool is not yet the answer", a.get("status"), "completed")
}

func TestUsageIsEstimatedWhereThereIsNone(t *testing.T) {
	t.Parallel()
	a := newRig(t, "openai-chat", always(mock.Response{Text: "a", NoUsage: true})).ask(`"instructions":"` + strings.Repeat("word", 1000) + `"`)
	equal(t, "thousands of tokens", a.result.Get("usage.input_tokens").Int()/1000, int64(1))
}

func TestUnknownFieldsGoWhereTheyAreUnderstood(t *testing.T) {
	t.Parallel()
	for adapter, want := range map[string]string{"openai-responses": `[0.5,"flex"]`, "anthropic": `[0.5]`} {
		r := newRig(t, adapter, always(mock.Response{Text: "a"}))
		r.ask(`"top_p":0.5,"service_tier":"flex"`)
		equal(t, adapter, gjson.GetBytes(r.last().Body, "[top_p,service_tier]").Raw, want)
	}
}

func TestOnlyWhatCanBeServedIsListed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "openai-chat", nil)
	slugs := r.do(http.MethodGet, "/v1/catalog?client_version=1", "").get("models.#.slug")
	equal(t, "catalog", slugs, `["combo/both","mock/m","spare/s"]`)
	equal(t, "models", r.do(http.MethodGet, "/v1/models", "").get("data.#.id"), slugs)
	equal(t, "says why", r.warned("ursor"), true)
}

// Any history, however broken, becomes a request that a strict provider takes.
func FuzzHistoriesReachAnyProvider(f *testing.F) {
	f.Add(uint8(0), []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, "a")
	f.Add(uint8(3), []byte{3, 3, 0, 4, 4, 19, 1, 20, 9}, "a b.c")
	f.Add(uint8(4), []byte{4, 5, 2, 7, 8, 3, 10}, "")
	var rigs []*rig
	for _, adapter := range mock.Adapters() {
		r := &rig{TB: f}
		upstream := httptest.NewServer(mock.Strict(always(mock.Response{Text: "ok"})))
		f.Cleanup(upstream.Close)
		r.serve(adapter, upstream.URL)
		rigs = append(rigs, r)
	}
	shapes := []string{
		`{"role":"user","content":WORD}`, `{"role":"assistant","content":[{"type":"output_text","text":WORD}]}`, `{"role":"developer","content":WORD}`,
		`{"type":"function_call","call_id":ID,"name":WORD,"arguments":WORD}`, `{"type":"function_call_output","call_id":ID,"output":WORD}`,
		`{"type":"custom_tool_call","call_id":WORD,"name":"f","input":WORD}`, `{"type":"custom_tool_call_output","call_id":WORD,"output":[{"type":"input_image","image_url":"u"}]}`,
		`{"type":"tool_search_call","call_id":ID,"arguments":{}}`, `{"type":"tool_search_output","call_id":ID,"tools":[{"type":"function","name":WORD,"parameters":WORD}]}`,
		`{"type":"reasoning","encrypted_content":WORD}`, `{"type":"additional_tools","tools":[{"type":"custom","name":"f"}]}`,
	}
	f.Fuzz(func(t *testing.T, wire uint8, picks []byte, word string) {
		body := `{"model":"mock/m","input":[{"role":"user","content":"hi"}`
		for _, pick := range picks {
			body += "," + strings.NewReplacer("WORD", string(gjson.AppendJSONString(nil, word)), "ID", fmt.Sprintf(`"c%d"`, pick/16%3)).Replace(shapes[int(pick%16)%len(shapes)])
		}
		response := httptest.NewRecorder()
		rigs[int(wire)%len(rigs)].handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1/responses", strings.NewReader(body+"]}")))
		if response.Code != http.StatusOK {
			t.Fatalf("%s\n%s", body, response.Body)
		}
	})
}
