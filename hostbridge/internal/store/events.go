package store

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"

	"odw-wasm/hostbridge/internal/runs"
)

// Events returns up to limit events that follow number after, without their bodies.
func (s *Store) Events(run *runs.Run, after int64, limit int) ([]runs.Event, error) {
	events := []runs.Event{}
	err := s.scan(run.Number, after, limit, "''", func(event *runs.Event) { events = append(events, *event) })
	return events, err
}

// EventsAt returns the events with the given numbers, in order and with their bodies.
func (s *Store) EventsAt(run *runs.Run, seqs []int64) ([]runs.Event, error) {
	events := make([]runs.Event, 0, len(seqs))
	const chosen = "id IN (SELECT ? + value FROM json_each(?)) ORDER BY id"
	err := s.visit("body", chosen, []any{run.Number << 32, string(encode(seqs))}, func(event *runs.Event) { events = append(events, *event) })
	return events, err
}

// scan visits the events that follow number after. A limit of -1 is none.
func (s *Store) scan(run, after int64, limit int, body string, visit func(*runs.Event)) error {
	return s.visit(body, "id > ? AND id < ? ORDER BY id LIMIT ?", []any{run<<32 + min(max(after, 0), 1<<32), (run + 1) << 32, limit}, visit)
}

// visit reads the events that meet a condition. body is the SQL expression for their bodies.
func (s *Store) visit(body, condition string, args []any, visit func(*runs.Event)) error {
	query := "SELECT id & 0xffffffff, at, type, call, detail, " + body + " FROM events WHERE " + condition
	var event runs.Event
	var detail sql.RawBytes
	return s.each(query, args, func(rows *sql.Rows) error {
		event = runs.Event{}
		if err := rows.Scan(&event.Seq, &event.At, &event.Type, &event.Call, &detail, &event.Body); err != nil {
			return err
		}
		if err := json.Unmarshal(detail, &event.Detail); err != nil {
			return fmt.Errorf("event %d of the journal is damaged: %w", event.Seq, err)
		}
		event.Upgrade()
		visit(&event)
		return nil
	})
}

// ChangeEvents returns a run's record of changes, in order.
func (s *Store) ChangeEvents(run *runs.Run) (events []runs.Event, err error) {
	args := []any{run.Number << 32, (run.Number + 1) << 32, string(encode(runs.ChangeTypes))}
	err = s.visit("''", "id > ? AND id < ? AND type IN (SELECT value FROM json_each(?)) ORDER BY id", args, func(event *runs.Event) { events = append(events, *event) })
	return events, err
}

// History reads a run's whole journal, with the results of its calls if asked.
func (s *Store) History(run *runs.Run, withResults bool) (*runs.History, error) {
	body := "''"
	if withResults {
		body = "iif(type IN ('" + runs.EventAgentComplete + "', '" + runs.EventStepComplete + "'), body, '')"
	}
	h := &runs.History{}
	if err := s.scan(run.Number, 0, -1, body, h.Add); err != nil {
		return nil, err
	}
	if !run.Status.Active() {
		h.Halt()
	}
	h.Calls = slices.DeleteFunc(h.Calls, func(call *runs.Call) bool { return call == nil })
	return h, nil
}

// Extend folds in the events that h has not seen. Unlike [Store.History], it leaves
// nil in Calls for a number that has no event yet, and halts no call of a dead run.
func (s *Store) Extend(run *runs.Run, h *runs.History) error {
	return s.scan(run.Number, h.Seq, -1, "''", h.Add)
}

// checkpoints returns the checkpoint() values since the latest start or resume that was followed by any.
// A resume replays the script, and so makes the earlier ones again.
func (s *Store) checkpoints(run *runs.Run) (values []json.RawMessage, err error) {
	resumed := false
	args := []any{run.Number << 32, (run.Number + 1) << 32, runs.EventCheckpoint, runs.EventResumed}
	err = s.visit("body", "id > ? AND id < ? AND type IN (?, ?) ORDER BY id", args, func(event *runs.Event) {
		if event.Type == runs.EventResumed {
			resumed = true
			return
		}
		if resumed {
			values, resumed = nil, false
		}
		values = append(values, json.RawMessage(event.Body))
	})
	return values, err
}
