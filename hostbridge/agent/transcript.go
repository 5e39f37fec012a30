package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/hostbridge/provider"
	"odw-wasm/hostbridge/store"
)

// Codes on the events inside an agent.
const (
	codeFailed = "failed"
	codeNotRun = "not_run" // the tool has not begun after all, and may be waiting for its permission
	codeMiss   = "miss"    // the reply lacked nothing but the schema
)

// Turn is a reply, and what the model was told after it.
type Turn struct {
	reply      provider.Message
	calls      []provider.Part
	results    []result // one for each call
	correction string
	// missed says that the correction is all that stands between the reply and an answer.
	missed bool
}

type result struct {
	started, done bool
	text          string
	failed, wrote bool
	refused       string
	// retold marks an earlier attempt's refusal that the model is told to try again. It stands until its permission is given.
	retold bool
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

// Transcript is the part of an earlier attempt that the next one goes on from.
type Transcript struct {
	turns []Turn
	// regrant says that the model met a refusal and then changed things, so it cannot be taken back to the refusal.
	regrant bool
	// misses counts the tries at the schema that are used up.
	misses int
	// tried says that an attempt began, which matters on a backend that leaves no turns.
	tried bool
}

// Len is the number of turns.
func (t Transcript) Len() int { return len(t.turns) }

// Recover reads a call's events. It keeps every finished side effect, and drops what would be better done
// again: a failure's last words, and all that followed a refusal. If stale, the project has changed since,
// and what the agent read is no use unless it has made changes of its own.
func Recover(events []store.Event, stale bool) Transcript {
	t := Transcript{tried: true}
	for _, event := range events {
		t.turns = apply(t.turns, event)
	}
	if stale && !anyWrote(t.turns) && !slices.ContainsFunc(events, func(event store.Event) bool { return event.Wrote }) {
		t.turns = nil
	}
	refusal := slices.IndexFunc(t.turns, func(turn Turn) bool {
		return slices.ContainsFunc(turn.results, func(r result) bool { return r.refused != "" })
	})
	if t.regrant = refusal >= 0 && anyWrote(t.turns[refusal+1:]); refusal >= 0 && !t.regrant {
		t.turns = t.turns[:refusal+1]
	}
	for _, turn := range t.turns {
		for i, r := range turn.results {
			if r.refused != "" && t.regrant {
				turn.results[i].retold = true
			} else if r.refused != "" {
				turn.results[i] = result{}
			}
		}
	}
	if last := len(t.turns) - 1; last >= 0 && t.turns[last].missed && !t.regrant && !ended(events[len(events)-1]) {
		t.misses = len(slices.DeleteFunc(slices.Clone(t.turns), func(turn Turn) bool { return !turn.missed }))
		return t
	}
	for len(t.turns) > 0 && len(t.turns[len(t.turns)-1].calls) == 0 {
		t.turns = t.turns[:len(t.turns)-1]
	}
	t.turns = apply(t.turns, store.Event{Type: store.EventAgentStart, Detail: store.Detail{Index: len(t.turns)}})
	return t
}

func ended(event store.Event) bool {
	return event.Type == store.EventAgentComplete || event.Type == store.EventAgentFailed
}

func anyWrote(turns []Turn) bool {
	return slices.ContainsFunc(turns, func(turn Turn) bool {
		return slices.ContainsFunc(turn.results, func(r result) bool { return r.wrote })
	})
}

// apply is how each event changes a transcript, both as it happens and when it is read back.
func apply(turns []Turn, event store.Event) []Turn {
	switch event.Type {
	case store.EventAgentStart:
		turns = turns[:min(event.Index, len(turns))]
	case store.EventReply:
		var reply provider.Message
		_ = json.Unmarshal([]byte(event.Body), &reply) // the agent encoded it
		return append(turns, newTurn(reply))
	}
	if len(turns) == 0 {
		return turns
	}
	last := &turns[len(turns)-1]
	switch {
	case event.Type == store.EventAgentStart && !last.missed:
		last.correction = ""
	case event.Type == store.EventToolCall:
		last.results[event.Index] = result{started: true, wrote: true}
	case event.Type == store.EventToolResult && event.Code == codeNotRun:
		last.results[event.Index] = result{}
	case event.Type == store.EventToolResult:
		last.results[event.Index] = result{done: true, text: event.Body, failed: event.Code != "", wrote: event.Wrote, refused: strings.Join(event.Refused, "")}
	case event.Type == store.EventCorrection:
		last.correction, last.missed = event.Body, event.Code == codeMiss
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
