package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"odw-wasm/hostbridge/internal/runs"
)

const (
	// idlePoll is how often a run that is not active is checked for a resume.
	idlePoll = 250 * time.Millisecond
	// sendTimeout drops a client that has stopped reading.
	sendTimeout = time.Minute
	// eventInterrupted tells of a process's death. The journal has no such event.
	eventInterrupted = "workflow_interrupted"
)

// message is an event as ODW-JS sends it.
type message struct {
	Type       string  `json:"type"`
	WorkflowID string  `json:"workflowId"`
	At         int64   `json:"ts"`
	JournalID  int64   `json:"journalId,omitempty"`
	Payload    payload `json:"payload"`
}

// payload is an event's own fields, and the names that ODW-JS has for some of them.
type payload struct {
	runs.Detail
	NodeID     string `json:"nodeId,omitempty"`
	Name       string `json:"name,omitempty"`
	Error      string `json:"error,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Level      string `json:"level,omitempty"`
	DurationMs *int64 `json:"durationMs,omitempty"`
}

// socket sends the journal from a number on. Old and new events come the same way, so none is lost between them.
func (a *api) socket(w http.ResponseWriter, r *http.Request) {
	after, err := count(r, "after")
	if err != nil {
		fail(w, err)
		return
	}
	run, agents, err := a.service.Agents(r.PathValue("id"))
	if err != nil {
		fail(w, err)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, stop := a.untilShutdown(conn.CloseRead(context.WithoutCancel(r.Context())))
	defer stop()
	s := &stream{conn: conn, id: run.ID, after: int64(after), begun: map[int]agentStart{}}
	for _, agent := range agents {
		s.begun[agent.Number] = agentStart{agent.Phase, agent.StartedAt}
	}
	if err := a.follow(ctx, s); ctx.Err() != nil {
		_ = conn.Close(websocket.StatusGoingAway, "the server is stopping")
	} else if err != nil {
		_ = conn.Close(websocket.StatusInternalError, "the run cannot be read")
	}
}

// follow goes on through pauses and resumes, until the client or the server leaves.
func (a *api) follow(ctx context.Context, s *stream) error {
	for diedAt := int64(-1); ; {
		// The status is read first, so that the notice of a death comes after the last event.
		run, err := a.service.Get(s.id)
		if err == nil {
			err = a.service.Replay(ctx, s.id, s.after, run.Status.Active(), func(events []runs.Event) error { return s.send(ctx, events) })
		}
		if err == nil && run.Status == runs.Interrupted && diedAt != run.UpdatedAt {
			diedAt = run.UpdatedAt
			err = s.send(ctx, []runs.Event{{Type: eventInterrupted, At: time.Now().UnixMilli()}})
		}
		if err != nil {
			return err
		}
		select {
		case <-time.After(idlePoll):
		case <-ctx.Done():
			return nil
		}
	}
}

type agentStart struct {
	phase string
	at    int64
}

type stream struct {
	conn  *websocket.Conn
	id    string
	after int64
	// begun holds each agent's latest start.
	begun map[int]agentStart
}

func (s *stream) send(ctx context.Context, events []runs.Event) error {
	ctx, stop := context.WithTimeout(ctx, sendTimeout)
	defer stop()
	for _, event := range events {
		if err := wsjson.Write(ctx, s.conn, s.translate(event)); err != nil {
			return err
		}
		s.after = max(s.after, event.Seq)
	}
	return nil
}

func (s *stream) translate(event runs.Event) message {
	kind, out := event.Type, payload{Detail: event.Detail}
	if kind == runs.EventAgentStart {
		s.begun[event.Call] = agentStart{event.Phase, event.At}
	}
	begun := s.begun[event.Call]
	if event.Call > 0 {
		out.NodeID, out.Phase = strconv.Itoa(event.Call), begun.phase
	}
	switch kind {
	case runs.EventAgentComplete:
		out.DurationMs = new(max(event.At-begun.at, 0))
	case runs.EventAgentFailed, runs.EventFailed:
		out.Error = event.Message
	case runs.EventPaused, runs.EventCancelled:
		out.Reason = event.Message
	case runs.EventPhase:
		out.Name = event.Message
	case runs.EventLog:
		out.Level = "info"
	case runs.EventComplete:
		if event.Status == runs.Partial {
			kind, out.Error = runs.EventFailed, cmp.Or(event.Message, "the run returned, but some of its work was lost, refused or cut")
		}
	}
	return message{Type: kind, WorkflowID: s.id, At: event.At, JournalID: event.Seq, Payload: out}
}
