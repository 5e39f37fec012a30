package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"odw-wasm/wasm/jsonw"
)

func (chatWire) decode(event string, a *replyBuilder) {
	if event == "[DONE]" {
		// Some servers give no finish reason, and only this shows that the reply is whole.
		whole := a.finished || a.size > 0 && !slices.ContainsFunc(a.parts, func(d *pendingPart) bool { return d.open() && d.text.Len() > 0 })
		a.chatDetails()
		a.finished, a.ended = whole, true
		return
	}
	r := jsonw.NewReader(event)
	for key := range r.Members() {
		switch key {
		case "choices":
			first := true
			for range r.Elements() {
				if first {
					a.chatChoice(r)
				} else {
					r.Skip()
				}
				first = false
			}
		case "usage":
			a.chatUsage(r)
		case "service_tier":
			a.noteTier(r.Text())
		case "x_groq":
			a.chatUsage(jsonw.NewReader(gjson.Get(r.Skip(), "usage").Raw))
		case "error":
			if r.Skip() != "null" {
				a.fail(event)
			}
		default:
			r.Skip()
		}
	}
}

func (a *replyBuilder) chatChoice(r *jsonw.Reader) {
	var reason string
	for key := range r.Members() {
		switch key {
		case "delta", "message":
			a.chatDelta(r)
		case "finish_reason":
			reason = r.Text()
		case "usage":
			a.chatUsage(r)
		default:
			r.Skip()
		}
	}
	// Beside OpenAI's reasons stand those of Gemini, which adds a cause after a colon, Mistral, Z.ai, Together, TGI and gateways to other APIs.
	switch word, _, _ := strings.Cut(strings.ToLower(reason), ":"); word {
	case "", "null":
	case "stop", "tool_calls", "function_call", "tool_call", "tool_use", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed":
		a.chatDetails()
		a.finished = true
	case "length", "max_tokens":
		a.cutOff()
	case "model_length", "model_context_window_exceeded":
		a.overflowed()
	case "content_filter", "sensitive", "refusal":
		a.filtered()
	default:
		a.stop(Transient, "the provider broke off the reply: "+reason)
	}
}

func (a *replyBuilder) chatDelta(r *jsonw.Reader) {
	var content, calls string // as JSON
	var field, thought string
	for key := range r.Members() {
		switch value := r.Skip(); key {
		case "content":
			content = value
		case "tool_calls":
			calls = value
		case "reasoning_content", "reasoning":
			if thought == "" {
				field, thought = key, jsonw.Unquote(value)
			}
		case "reasoning_details":
			for _, item := range gjson.Parse(value).Array() {
				a.addDetail(item)
			}
		case "refusal":
			a.refusal(jsonw.Unquote(value))
		}
	}
	a.addReasoning(field, thought)
	if a.addText(PartText, jsonw.Unquote(content)); strings.HasPrefix(content, "[") {
		for _, piece := range gjson.Parse(content).Array() {
			for _, thought := range piece.Get("thinking").Array() { // Mistral's form
				a.addText(PartReasoning, thought.Get("text").Str)
			}
			a.addText(PartText, piece.Get("text").Str)
		}
	}
	for _, piece := range gjson.Parse(calls).Array() {
		a.chatCall(piece)
	}
}

// chatCall takes a piece of a tool call. Some servers give every call the same index or id, or none.
// Some repeat the name on every piece, or the whole call at its end.
func (a *replyBuilder) chatCall(piece gjson.Result) {
	index, id := piece.Get("index"), piece.Get("id").Str
	name, arguments := piece.Get("function.name").Str, piece.Get("function.arguments").String()
	d := a.calls[index.Int()]
	begins := d == nil
	if !begins && name != "" && d.Name != "" {
		switch {
		case name != d.Name, id != "" && id != d.givenID, id == "" && !index.Exists():
			begins = d.text.Len() == 0 || !d.open()
		case !strings.HasPrefix(arguments, "{") || d.open():
		case arguments == d.text.String():
			arguments = ""
		default:
			begins = true
		}
	}
	if begins {
		d = a.beginCall(index.Int(), id, name)
	}
	d.Name = cmp.Or(d.Name, name)
	a.write(d, arguments)
	a.keepOpaque(d, "extra_content", piece.Get("extra_content").Raw)
}

// detail is one entry of reasoning_details, whose text comes in pieces.
type detail struct {
	json, field string
	text        []byte
}

func (a *replyBuilder) addDetail(item gjson.Result) {
	if !item.IsObject() || !jsonw.Valid(item.Raw) {
		return
	}
	a.size += len(item.Get("text").Str) + len(item.Get("summary").Str) + len(item.Get("data").Str) + 1
	field := strings.TrimPrefix(item.Get("type").Str, "reasoning.")
	if field != "text" && field != "summary" {
		field = ""
	}
	n := len(a.details)
	if n == 0 || field == "" || a.details[n-1].field != field || gjson.Get(a.details[n-1].json, "index").Raw != item.Get("index").Raw {
		a.size += len(item.Raw)
		a.details = append(a.details, detail{json: item.Raw, field: field})
	}
	last := &a.details[len(a.details)-1]
	last.text = append(last.text, item.Get(field).Str...)
	if signature := item.Get("signature"); signature.Str != "" {
		last.json, _ = sjson.SetRaw(last.json, "signature", signature.Raw)
	}
}

// chatDetails puts the reasoning_details in a part of their own, since they may come at any point.
func (a *replyBuilder) chatDetails() {
	if len(a.details) == 0 {
		return
	}
	items := make([]string, len(a.details))
	for i, item := range a.details {
		if items[i] = item.json; item.field != "" {
			items[i], _ = sjson.Set(item.json, item.field, string(item.text))
		}
	}
	a.details = nil
	a.keepOpaque(a.begin(PartReasoning), "details", "["+strings.Join(items, ",")+"]")
}

func (a *replyBuilder) chatUsage(r *jsonw.Reader) {
	if r.Peek() != '{' {
		r.Skip()
		return
	}
	var usage Usage
	var total gjson.Result
	for key := range r.Members() {
		switch value := gjson.Parse(r.Skip()); key {
		case "prompt_tokens":
			usage.Input = tokens(value)
		case "completion_tokens":
			usage.Output = tokens(value)
		case "total_tokens":
			total = value
		case "prompt_cache_hit_tokens", "cached_tokens":
			usage.CacheRead = max(usage.CacheRead, tokens(value))
		case "prompt_tokens_details":
			usage.CacheRead, usage.CacheWrite = max(usage.CacheRead, count(value, "cached_tokens")), count(value, "cache_write_tokens")
		case "completion_tokens_details":
			usage.Reasoning = count(value, "reasoning_tokens")
		}
	}
	if cached := usage.CacheRead + usage.CacheWrite; cached > usage.Input { // so prompt_tokens leaves them out
		usage.Input += cached
	}
	// xAI and Gemini leave reasoning out of completion_tokens, but not out of the total.
	if unlisted := tokens(total) - usage.Input - usage.Output; unlisted > 0 {
		usage.Output, usage.Reasoning = usage.Output+unlisted, max(usage.Reasoning, unlisted)
	} else if a.is("xai") && !total.Exists() {
		usage.Output += usage.Reasoning
	}
	a.usage = usage
}
