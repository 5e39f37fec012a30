package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm/jsonw"
)

// history turns input items into a transcript in which every call has its result, as providers insist.
type history struct {
	*request
	system []string
	// calls are those of the last assistant message, and open those with no result yet, by the client's id.
	calls []provider.Part
	open  map[string]provider.Part
	// answered has an entry for every call so far, by the id that the provider sees.
	answered map[string]bool
	// signed holds opaque data for calls that are still to come.
	signed map[string]*provider.Opaque
	// sealedTask says that another agent's message could not be read, and the model has not spoken since.
	sealedTask bool
}

func (in *request) readHistory(items []item) error {
	h := &history{request: in, open: map[string]provider.Part{}, answered: map[string]bool{}, signed: map[string]*provider.Opaque{}}
	if in.System != "" {
		h.system = []string{in.System}
	}
	for _, it := range items {
		if err := h.read(it); err != nil {
			return err
		}
	}
	h.closeCalls()
	if h.sealedTask {
		return invalid("this agent's task is encrypted for OpenAI's own models, so %s cannot read it: run the agent that sent it through the gateway too", in.model)
	}
	if in.System = strings.Join(h.system, "\n\n"); len(in.Messages) == 0 {
		return invalid("input must hold a message from the user")
	}
	return nil
}

func (h *history) read(it item) error {
	switch it.kind {
	case "message", "":
		return h.message(it)
	case "reasoning":
		h.unseal(it.sealed)
	case "function_call":
		h.call(it, gjson.Parse(it.body).String())
	case "custom_tool_call":
		h.call(it, `{"input":`+jsonw.Quote(jsonw.Unquote(it.body))+`}`)
	case "tool_search_call":
		it.name = kindSearch
		h.call(it, gjson.Parse(it.body).String())
	case "function_call_output", "custom_tool_call_output":
		h.result(it.callID, it.content)
		return h.accept(it.content)
	case "tool_search_output":
		h.declare(it.body, "", "")
		h.result(it.callID, []piece{{quoted: jsonw.Quote(h.found(gjson.Parse(it.body)))}})
	case "additional_tools":
		h.declare(it.body, "", "")
	case "item_reference":
		return invalid("the gateway keeps no state, so it cannot take an item_reference: send the item itself")
	case "agent_message":
		return h.agentMessage(it)
	default:
		h.retell(it)
	}
	return nil
}

func (h *history) message(it item) error {
	parts := make([]provider.Part, len(it.content))
	for i, piece := range it.content {
		parts[i] = piece.part()
	}
	switch it.role {
	case "system", "developer":
		// A later one stays in its place, so that the prefix that providers cache does not change. So does one with an image.
		if len(h.Messages) > 0 || slices.ContainsFunc(it.content, func(p piece) bool { return p.url != "" }) {
			h.add(provider.RoleUser, append([]provider.Part{text("[From the developer, not the user]")}, parts...)...)
			break
		}
		for _, part := range parts {
			h.system = append(h.system, part.Text)
		}
	case provider.RoleUser, provider.RoleAssistant:
		h.add(it.role, parts...)
	default:
		return invalid("an input message needs the role user, assistant, system or developer")
	}
	return h.accept(it.content)
}

// accept refuses content that no provider here could be sent.
func (h *history) accept(content []piece) error {
	for _, piece := range content {
		if h.images = h.images || piece.url != ""; piece.blank() || piece.isCiphertext() {
			return invalid("the gateway takes text, and images by URL; it cannot take this %q content", piece.kind)
		}
	}
	return nil
}

func text(words string) provider.Part { return provider.Part{Kind: provider.PartText, Text: words} }

func (h *history) add(role string, parts ...provider.Part) {
	if len(parts) == 0 {
		return
	}
	if n := len(h.Messages); n == 0 || h.Messages[n-1].Role != role {
		if role == provider.RoleAssistant {
			h.closeCalls()
			h.sealedTask = false
		}
		h.Messages = append(h.Messages, provider.Message{Role: role})
	}
	last := &h.Messages[len(h.Messages)-1]
	last.Parts = append(last.Parts, parts...)
}

func (h *history) call(it item, arguments string) {
	part := provider.Part{
		Kind: provider.PartToolCall, CallID: it.callID, Name: h.tools.flatName(it.namespace, it.name), Arguments: arguments, Opaque: h.signed[it.callID],
	}
	delete(h.signed, it.callID)
	if _, used := h.answered[part.CallID]; used || part.CallID == "" { // some servers count from zero on every turn
		part.CallID = fmt.Sprintf("%s_%d", cmp.Or(it.callID, "call"), len(h.answered))
	}
	h.add(provider.RoleAssistant, part)
	h.calls, h.open[it.callID] = append(h.calls, part), part
	h.answered[part.CallID] = false
}

func (h *history) result(callID string, content []piece) {
	if call, ok := h.open[callID]; ok {
		delete(h.open, callID)
		h.answer(call, joinQuoted(content))
	} else {
		h.add(provider.RoleUser, text("[The result of an earlier tool call]\n"+jsonw.Unquote(joinQuoted(content))))
	}
	for _, piece := range content {
		if piece.url != "" {
			h.add(provider.RoleUser, piece.part())
		}
	}
}

func (h *history) answer(call provider.Part, quoted string) {
	h.answered[call.CallID] = true
	h.add(provider.RoleUser, provider.Part{Kind: provider.PartToolResult, CallID: call.CallID, Name: call.Name, Quoted: quoted})
}

// closeCalls answers the calls that the client never did, as after an interrupt.
func (h *history) closeCalls() {
	for _, call := range h.calls {
		if !h.answered[call.CallID] {
			h.answer(call, `"The call was interrupted, and its outcome is unknown."`)
		}
	}
	h.calls = nil
	clear(h.open)
}

// found is a search's result for the model. The tools themselves join the request's list.
func (h *history) found(tools gjson.Result) string {
	var names []string
	for _, tool := range tools.ForEach {
		name := tool.Get("name").Str
		if tool.Get("type").Str != "namespace" {
			names = append(names, h.tools.flatName("", name))
		}
		for _, member := range tool.Get("tools.#.name").Array() {
			names = append(names, h.tools.flatName(name, member.Str))
		}
	}
	if names == nil {
		return "No tool matches."
	}
	return "These tools can now be called: " + strings.Join(names, ", ")
}
