package provider

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"odw-wasm/core/abi"
	"odw-wasm/wasm/jsonw"
)

// replyBuilder builds a reply from a wire's events, and streams it on.
type replyBuilder struct {
	*call
	ctx    context.Context
	stream func(Delta)

	parts []*pendingPart
	// calls holds tool calls by the wire's own index for them.
	calls map[int64]*pendingPart
	ids   map[string]bool
	// backlog says that a call was still open when the next part began, so later calls wait for the end, to keep their order.
	backlog bool
	// details holds the reasoning_details of a Chat reply.
	details []detail
	size    int
	usage   Usage
	// finished says that the model has stopped, and ended that the stream has nothing more.
	finished, ended bool
	failure         *Error
	// disconnected says that the connection failed.
	disconnected bool
	// hasOutput says that the model has written something, and onFlex that the reply names the flex tier.
	hasOutput, onFlex bool
}

// pendingPart is a part that is still arriving. Its text is a tool call's arguments.
type pendingPart struct {
	Part
	text   strings.Builder
	opaque string
	done   bool
	// givenID is a call's id as the provider gave it.
	givenID string
	thinking
}

// handleEvent handles one event and says whether to read on.
func (a *replyBuilder) handleEvent(event string) bool {
	if strings.HasPrefix(event, "{") && !jsonw.Valid(event) { // gjson would read what it could, and lose the rest unnoticed
		a.stop(Transient, "the stream holds an event that is not JSON")
		return false
	}
	a.wire.decode(strings.ToValidUTF8(event, "\uFFFD"), a)
	// Some streams open before the model has read the prompt. Once there is output or a count of the input, it has.
	if a.hasOutput || a.usage.Input > 0 {
		a.warming.settle(true)
	}
	if a.size > abi.MaxTextBytes {
		a.failure, a.ended = tooLarge(), true
	}
	return !a.ended
}

// begin starts a part, which completes the one before. Only a tool call
// whose arguments are still open stays so, since calls may interleave.
func (a *replyBuilder) begin(kind PartKind) *pendingPart {
	if last := a.last(); last != nil && last.open() {
		a.backlog = true
	} else if last != nil {
		a.finishPart(last)
	}
	a.size += 256
	a.parts = append(a.parts, &pendingPart{Part: Part{Kind: kind}})
	return a.last()
}

func (a *replyBuilder) last() *pendingPart {
	if len(a.parts) == 0 {
		return nil
	}
	return a.parts[len(a.parts)-1]
}

// current returns the open part of a kind, and begins one if there is none.
func (a *replyBuilder) current(kind PartKind) *pendingPart {
	if last := a.last(); last != nil && last.Kind == kind && !last.done {
		return last
	}
	return a.begin(kind)
}

// addText adds text or reasoning.
func (a *replyBuilder) addText(kind PartKind, text string) {
	if text != "" {
		a.write(a.current(kind), text)
	}
}

// addReasoning adds unsigned reasoning, which goes back in the field that it came in.
func (a *replyBuilder) addReasoning(field, text string) {
	if a.addText(PartReasoning, text); text != "" && a.last().opaque == "" {
		a.keepOpaque(a.last(), "field", jsonw.Quote(field))
	}
}

func (a *replyBuilder) write(d *pendingPart, text string) {
	a.hasOutput = a.hasOutput || text != ""
	if d.text.WriteString(text); d.Kind != PartText || d.answering {
		a.arrived(d.Kind, text)
		return
	}
	a.size += len(text)
	a.sift(d, false)
}

func (a *replyBuilder) arrived(kind PartKind, text string) {
	a.size, a.hasOutput = a.size+len(text), a.hasOutput || text != ""
	a.send(kind, text)
}

func (a *replyBuilder) send(kind PartKind, text string) {
	if a.stream != nil && text != "" {
		a.stream(Delta{Kind: kind, Text: text})
	}
}

// beginCall starts a tool call. One that has no id, or a used one, gets a new one.
func (a *replyBuilder) beginCall(index int64, id, name string) *pendingPart {
	if a.calls == nil {
		a.calls, a.ids = map[int64]*pendingPart{}, map[string]bool{}
		for _, message := range a.messages { // some servers count from zero on every turn
			for i := range message.Parts {
				a.ids[message.Parts[i].CallID] = true
			}
		}
	}
	d := a.begin(PartToolCall)
	if d.givenID = id; id == "" || a.ids[id] {
		id = "call_" + rand.Text()
	}
	d.CallID, d.Name, a.calls[index], a.ids[id] = id, name, d, true
	a.size += len(id) + len(name)
	return d
}

// keepOpaque stores JSON that must go back to the model with a part.
func (a *replyBuilder) keepOpaque(d *pendingPart, field, json string) {
	if jsonw.Valid(json) {
		a.size, a.hasOutput = a.size+len(json), true
		d.opaque, _ = sjson.SetRaw(d.opaque, field, json)
	}
}

func (a *replyBuilder) finishPart(d *pendingPart) {
	if d.done || a.backlog && d.Kind == PartToolCall {
		return
	}
	switch d.done = true; d.Kind {
	case PartToolCall:
		a.restoreCall(d)
	case PartText:
		a.finishText(d)
	default:
		d.Text = d.text.String()
	}
	if d.opaque != "" {
		d.Opaque = &Opaque{Source: a.Slug, Data: []byte(d.opaque)}
	}
	if a.stream != nil && (!d.empty() || d.at < d.text.Len()) {
		a.stream(Delta{Kind: d.Kind, Done: &d.Part})
	}
}

// open says that d is a tool call that has no name yet, or whose arguments are not whole.
func (d *pendingPart) open() bool {
	return d.Kind == PartToolCall && !d.done && (d.Name == "" || !jsonw.Valid(d.text.String()))
}

func (d *pendingPart) empty() bool { return d.Kind != PartToolCall && d.Text == "" && d.Opaque == nil }

// restoreCall gives a call its tool's own name and argument shape.
func (a *replyBuilder) restoreCall(d *pendingPart) {
	written := strings.TrimSpace(d.text.String())
	if written == "" || written == "null" {
		written = "{}"
	}
	d.Arguments = written
	index := slices.IndexFunc(a.tools, func(o toolSpec) bool { return o.name == d.Name })
	if index < 0 {
		return
	}
	tool := a.tools[index]
	if d.Name = tool.Name; !tool.loose {
		d.Arguments = a.schemas.restore(a.ctx, tool.Parameters, a.toolTarget, written)
	}
	if d.Arguments != written && d.Arguments != gjson.Get(written, "@ugly").Raw {
		a.keepOpaque(d, "arguments", jsonw.Quote(written))
	}
}

// stop records why the model stopped short. The stream is read on, for its usage.
func (a *replyBuilder) stop(kind ErrorKind, message string) {
	if a.finished = true; a.failure == nil {
		a.failure = &Error{Kind: kind, Message: message, Accepted: true}
	}
}

func (a *replyBuilder) cutOff() { a.stop(CutOff, "the reply was cut off at its token limit") }

func (a *replyBuilder) overflowed() { a.stop(Overflow, "the reply filled the context window") }

func (a *replyBuilder) refuse(reason string) { a.stop(Refused, "the model refused: "+reason) }

func (a *replyBuilder) filtered() { a.refuse("the provider's content filter stopped the reply") }

// refusal adds a piece of the model's own words of refusal.
func (a *replyBuilder) refusal(text string) {
	if text == "" {
		return
	}
	a.refuse("")
	if a.size += len(text); len(a.failure.Message) < maxMessageRunes {
		a.failure.Message += text
	}
}

// fail records an error that came inside the stream.
func (a *replyBuilder) fail(body string) { a.failure, a.ended = classify(0, nil, body), true }

// unseen reports whether the model may have written more than arrived or was counted.
// Most providers send reasoning as a summary or not at all, and count it only at the end.
func (a *replyBuilder) unseen() bool {
	switch {
	case a.finished && a.usage.Output > 0, a.style.streamsReasoning:
		return false
	case a.style.announcesReasoning && (a.parts != nil || a.failure != nil):
		return slices.ContainsFunc(a.parts, func(d *pendingPart) bool { return d.Kind == PartReasoning })
	}
	return true
}

func (a *replyBuilder) result() *Reply {
	reply := &Reply{Message: Message{Role: RoleAssistant}, Usage: a.usage, OutputTarget: a.outputTarget, Notes: a.notes, ImagesLeftOut: a.quirks&noImages != 0}
	if reply.Flex = a.onFlex; a.askedForFlex() && !a.onFlex {
		reply.Notes = append(reply.Notes, a.Slug+" answered outside the flex tier, so that counts at the usual price")
	}
	reply.Unseen, a.backlog = a.disconnected && a.unseen(), false
	for _, d := range a.parts {
		a.finishPart(d)
		if reply.Message.Parts = append(reply.Message.Parts, d.thoughts...); !d.empty() {
			reply.Message.Parts = append(reply.Message.Parts, d.Part)
		}
	}
	return reply
}

func count(usage gjson.Result, path string) int64 { return tokens(usage.Get(path)) }

// tokens reads a number of tokens. A negative one would give money back to a budget.
func tokens(number gjson.Result) int64 { return min(max(number.Int(), 0), 1<<40) }
