package providertest

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"odw-wasm/wasm/jsonw"
)

type ollama struct{}

func (ollama) read(body map[string]gjson.Result, r *Request) {
	r.MaxTokens, r.Schema = int(body["options"].Get("num_predict").Int()), []byte(body["format"].Raw)
	readChat(body, r)
}

// check also turns down two requests that the real server takes but silently gets wrong.
func (ollama) check(body gjson.Result, r *Request) error {
	err := cmp.Or(
		forbid(body.Get("truncate").Raw != "false", "old messages would be dropped"),
		forbid(body.Get("format").Exists() && len(r.Tools) > 0, "a format would stop tool calls"))
	for _, message := range body.Get("messages").Array() {
		err = cmp.Or(err, forbid(message.Get("content").IsArray(), "cannot unmarshal an array into content"))
		for _, arguments := range message.Get("tool_calls.#.function.arguments").Array() {
			err = cmp.Or(err, forbid(!arguments.IsObject(), "arguments must be an object"))
		}
	}
	for _, tool := range r.Tools {
		err = cmp.Or(err, forbid(gjson.GetBytes(tool.Parameters, "type").Str != "object", "parameters must be an object schema"))
	}
	return err
}

func (ollama) content(out *events, response *Response) {
	line := func(members string) {
		out.event(`{"model":%q,"message":{"role":"assistant",%s},"done":false}`, out.request.Model, members)
	}
	for _, piece := range pieces(response.Reasoning, 0) {
		line(`"content":"","thinking":` + piece)
	}
	for _, piece := range pieces(response.Text, response.Pieces) {
		line(`"content":` + piece)
	}
	for _, call := range response.ToolCalls {
		line(fmt.Sprintf(`"content":"","tool_calls":[{"id":%q,"function":{"name":%q,"arguments":%s}}]`, call.ID, call.Name, oneLine(call.Arguments)))
	}
}

func (ollama) finish(out *events, response *Response) {
	usage := ""
	if !response.NoUsage {
		usage = fmt.Sprintf(`,"prompt_eval_count":%d,"eval_count":%d`, response.Usage.Input, response.Usage.Output)
	}
	out.event(`{"model":%q,"message":{"role":"assistant","content":""},"done":true,"done_reason":%q%s}`, out.request.Model, response.reason("stop", "stop", "length", "stop"), usage)
}

func (ollama) failure(_ int, message string) string { return `{"error":` + jsonw.Quote(message) + `}` }
