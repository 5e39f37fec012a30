package store

import (
	"encoding/json"

	"odw-wasm/hostbridge/internal/runs"
)

// checkpoints returns the checkpoint() values of the latest stretch of a run that has any.
// A resume replays the script, so each stretch holds those of the earlier ones again.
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
