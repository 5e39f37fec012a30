package store

import (
	"database/sql"

	"odw-wasm/hostbridge/internal/runs"
)

// Actions that another process can ask of a run, besides giving an [runs.Answer].
const (
	ActionPause = "pause"
	ActionStop  = "stop"
)

// Request is a message to the process that holds a run.
type Request struct {
	// Action is ActionPause, ActionStop or an [runs.Answer] to Question.
	Action   string
	Question int
}

// Send leaves a request for the process that holds a run.
func (s *Store) Send(run *runs.Run, request Request) error {
	_, err := s.db.Exec("INSERT INTO requests (run, action, question) VALUES (?, ?, ?)", run.Number, request.Action, request.Question)
	return err
}

// Receive takes the requests that were left for the run.
func (j *Journal) Receive() (requests []Request, err error) {
	var last int64
	err = j.store.each("SELECT id, action, question FROM requests WHERE run = ? ORDER BY id", []any{j.number}, func(rows *sql.Rows) error {
		requests = append(requests, Request{})
		request := &requests[len(requests)-1]
		return rows.Scan(&last, &request.Action, &request.Question)
	})
	if err == nil && len(requests) > 0 {
		_, err = j.store.db.Exec("DELETE FROM requests WHERE run = ? AND id <= ?", j.number, last)
	}
	return requests, err
}
