package providertest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm/jsonw"
)

type anthropic struct{}

func (anthropic) read(body map[string]gjson.Result, r *Request) {
	r.System, r.MaxTokens = textOf(body["system"]), int(body["max_tokens"].Int())
	r.Schema = []byte(body["output_config"].Get("format.schema").Raw)
	r.choose(body["tool_choice"].Get("type").Str)
	for _, tool := range body["tools"].Array() {
		r.offer(tool, "", "input_schema")
	}
	for _, message := range body["messages"].Array() {
		for i, raw := range message.Get("content").Array() {
			block := raw.Map()
			part := provider.Part{Kind: provider.PartText, Text: cmp.Or(raw.Str, block["text"].Str)}
			switch source := block["source"]; block["type"].Str {
			case "image":
				part = provider.Part{Kind: provider.PartImage, URL: cmp.Or(source.Get("url").Str, dataURL(source.Get("media_type"), source.Get("data")))}
			case "thinking", "redacted_thinking":
				part = provider.Part{Kind: provider.PartReasoning, Text: block["thinking"].Str}
			case "tool_use":
				part = provider.Part{Kind: provider.PartToolCall, CallID: block["id"].Str, Name: block["name"].Str, Arguments: block["input"].Raw}
			case "tool_result":
				part = provider.Part{Kind: provider.PartToolResult, CallID: block["tool_use_id"].Str, Text: textOf(block["content"]), Failed: block["is_error"].Bool()}
			}
			r.add(message.Get("role").Str, i == 0, part)
		}
	}
}

func dataURL(mediaType, data gjson.Result) string {
	return "data:" + mediaType.Str + ";base64," + data.Str
}

var propertyKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`) })

func (anthropic) check(body gjson.Result, r *Request) error {
	budget := int(body.Get("thinking.budget_tokens").Int())
	manual := body.Get("thinking.type").Str == "enabled"
	err := cmp.Or(
		forbid(r.Header.Get("Anthropic-Version") == "", "anthropic-version: the header is required"),
		forbid(r.MaxTokens < 1, "max_tokens: field required"),
		forbid(len(r.Messages) == 0, "messages: at least one is required"),
		forbid(manual && (budget < 1024 || budget >= r.MaxTokens), "thinking.budget_tokens must be at least 1024 and less than max_tokens"),
		forbid(manual && r.MustCall, "thinking may not be enabled when tool_choice forces tool use"),
		forbid(manual && body.Get("temperature").Exists(), "temperature may only be set to 1 when thinking is enabled"),
		forbid(strings.Count(body.Raw, `"cache_control":`) > 4, "a maximum of 4 blocks may be marked for caching"),
		forbid(len(r.Results()) > 0 && len(r.Tools) == 0, "a request with tool_use or tool_result blocks must define tools"),
		checkAnthropicSchemas(body))
	for _, message := range body.Get("messages").Array() {
		role := message.Get("role").Str
		err = cmp.Or(err, forbid(role != "user" && role != "assistant", "unexpected role %q", role),
			forbid(len(message.Get("content").Array()) == 0, "a message must have content"))
		for _, block := range message.Get("content").Array() {
			kind := block.Get("type").Str
			err = cmp.Or(err,
				forbid(kind == "text" && strings.TrimSpace(block.Get("text").Str) == "", "text content blocks must contain non-whitespace text"),
				forbid(kind == "thinking" && block.Get("signature").Str != signature, "invalid `signature` in `thinking` block"),
				forbid(kind == "tool_use" && !plainName().MatchString(block.Get("id").Str), "tool_use.id must match %s", plainName()),
				forbid(kind == "tool_use" && !block.Get("input").IsObject(), "tool_use.input must be an object"))
		}
	}
	return err
}

func checkAnthropicSchemas(body gjson.Result) error {
	for i, schema := range body.Get("tools.#.input_schema").Array() {
		err := objectRoot(schema)
		for key := range schema.Get("properties").ForEach {
			err = cmp.Or(err, forbid(!propertyKey().MatchString(key.Str), "property keys should match %s", propertyKey()))
		}
		if err != nil {
			return fmt.Errorf("tools.%d.custom.input_schema: %w", i, err)
		}
	}
	err := walk(body.Get("output_config.format.schema"), func(node map[string]gjson.Result) error {
		return cmp.Or(closed(node), without(node, "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength maxItems oneOf not"))
	})
	return forbid(err != nil, "output_config.format.schema: %v", err)
}

func (anthropic) content(out *events, response *Response) {
	u, usage := response.Usage, "{}"
	if !response.NoUsage {
		usage = fmt.Sprintf(`{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":0}`,
			u.Input-u.CacheRead-u.CacheWrite, u.CacheRead, u.CacheWrite)
	}
	out.event(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":%q,"content":[],"usage":%s}}`, out.serial, out.request.Model, usage)
	out.event(`{"type":"ping"}`)
	index := 0
	block := func(start, delta string, parts []string) {
		const piece = `{"type":"content_block_delta","index":%d,"delta":{"type":%s:%s}}`
		out.event(`{"type":"content_block_start","index":%d,"content_block":{"type":%s}}`, index, start)
		for _, part := range parts {
			out.event(piece, index, delta, part)
		}
		if strings.HasPrefix(start, `"thinking"`) {
			out.event(piece, index, `"signature_delta","signature"`, jsonw.Quote(signature))
		}
		out.event(`{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if response.Reasoning != "" {
		block(`"thinking","thinking":"","signature":""`, `"thinking_delta","thinking"`, pieces(response.Reasoning, 0))
	}
	if response.Text != "" {
		block(`"text","text":""`, `"text_delta","text"`, pieces(response.Text, response.Pieces))
	}
	for _, call := range response.ToolCalls {
		block(fmt.Sprintf(`"tool_use","id":%q,"name":%q,"input":{}`, call.ID, call.Name), `"input_json_delta","partial_json"`, pieces(call.Arguments, 0))
	}
}

func (anthropic) finish(out *events, response *Response) {
	u := response.Usage
	if response.NoUsage {
		u = provider.Usage{}
	}
	out.event(`{"type":"message_delta","delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":%d,"output_tokens_details":{"thinking_tokens":%d}}}`,
		response.reason("end_turn", "tool_use", "max_tokens", "refusal"), u.Output, u.Reasoning)
	out.event(`{"type":"message_stop"}`)
}

func (anthropic) failure(status int, message string) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, errorType(status), jsonw.Quote(message))
}
