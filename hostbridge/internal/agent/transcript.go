package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/runs"
)

// codeFailed marks the event of a tool's result as a failure.
const codeFailed = "failed"

// Turn is a reply, and what the model was told after it.
type Turn struct {
	reply      provider.Message
	calls      []provider.Part
	results    []result // one for each call
	correction string
	// missed says that the reply would have been the answer, had it fitted the schema.
	missed bool
}

type result struct {
	started, done bool
	text          string
	failed, wrote bool
	refused       string
	saw           *runs.Observation
	// toRetry marks an earlier attempt's refusal that the model is told to try again. It stands until its permission is given.
	toRetry bool
}

func newTurn(reply provider.Message) Turn {
	turn := Turn{reply: reply}
	for _, part := range reply.Parts {
		if part.Kind == provider.PartToolCall {
			turn.calls = append(turn.calls, part)
		}
	}
	turn.results = make([]result, len(turn.calls))
	return turn
}

func anyWrote(turns []Turn) bool {
	return slices.ContainsFunc(turns, func(turn Turn) bool {
		return slices.ContainsFunc(turn.results, func(r result) bool { return r.wrote })
	})
}

// apply is how each event changes a transcript, both as it happens and when it is read back.
func apply(turns []Turn, event runs.Event) []Turn {
	switch event.Type {
	case runs.EventAgentStart:
		turns = turns[:min(event.Index, len(turns))]
	case runs.EventReply:
		var reply provider.Message
		_ = json.Unmarshal([]byte(event.Body), &reply) // the agent encoded it
		return append(turns, newTurn(reply))
	}
	if len(turns) == 0 {
		return turns
	}
	last := &turns[len(turns)-1]
	switch {
	case event.Type == runs.EventAgentStart && !last.missed:
		last.correction = ""
	case event.Type == runs.EventToolCall:
		last.results[event.Index] = result{started: true, wrote: true}
	case event.Type == runs.EventToolResult && event.Withdrawn:
		last.results[event.Index] = result{}
	case event.Type == runs.EventToolResult:
		last.results[event.Index] = result{done: true, text: event.Body, failed: event.Code != "", wrote: event.Wrote, refused: strings.Join(event.Refused, ""), saw: event.Saw}
	case event.Type == runs.EventCorrection:
		last.correction, last.missed = event.Body, event.Correction == runs.SchemaMissed
	}
	return turns
}

// messages is the conversation as the model is sent it.
func (a *agent) messages() []provider.Message {
	messages := []provider.Message{provider.Say(provider.RoleUser, a.Prompt)}
	for _, turn := range a.turns {
		told := provider.Message{Role: provider.RoleUser}
		for i, call := range turn.calls {
			told.Parts = append(told.Parts, provider.Part{
				Kind: provider.PartToolResult, CallID: call.CallID, Name: call.Name,
				Text: shorten(turn.results[i].text, a.resultLimit), Failed: turn.results[i].failed,
			})
		}
		if turn.correction != "" {
			told.Parts = append(told.Parts, provider.Part{Kind: provider.PartText, Text: turn.correction})
		}
		messages = append(messages, turn.reply, told)
	}
	return messages
}

// shorten keeps the start and the end of a text that is over the limit, and says so between them.
func shorten(s string, limit int) string {
	if limit == 0 || len(s) <= limit {
		return s
	}
	head, tail := s[:limit*3/4], s[len(s)-limit/4:]
	gap := fmt.Sprintf("\n[%d bytes left out to fit your context; ask for a smaller part if you need them]\n", len(s)-len(head)-len(tail))
	return strings.ToValidUTF8(head+gap+tail, "")
}

// withoutCalls drops tool calls that will get no result. Providers refuse an empty message.
func withoutCalls(reply provider.Message) provider.Message {
	reply.Parts = slices.DeleteFunc(slices.Clone(reply.Parts), func(part provider.Part) bool { return part.Kind == provider.PartToolCall })
	if strings.TrimSpace(reply.Text()) == "" {
		reply.Parts = append(reply.Parts, provider.Part{Kind: provider.PartText, Text: "(no answer)"})
	}
	return reply
}

// shown returns all that the model had been sent, or had written itself, before its last reply.
func (a *agent) shown() []string {
	texts := []string{a.System, a.Prompt}
	for _, turn := range a.turns[:max(len(a.turns)-1, 0)] {
		for _, result := range turn.results {
			texts = append(texts, shorten(result.text, a.resultLimit))
		}
	}
	for _, turn := range a.turns {
		for i, call := range turn.calls {
			if _, written := a.toolSet().Target(call.Name, call.Arguments); turn.results[i].done && turn.results[i].wrote {
				texts = append(texts, written)
			}
		}
	}
	return texts
}
