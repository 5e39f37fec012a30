package store

import "encoding/json"

// checkpoints returns the checkpoint() values of the latest stretch of a run that has any.
// A resume replays the script, so each stretch holds those of the earlier ones again.
func (s *Store) checkpoints(run *Run) (values []json.RawMessage, err error) {
	resumed := false
	args := []any{run.number << 32, (run.number + 1) << 32, EventCheckpoint, EventResumed}
	err = s.visit("body", "id > ? AND id < ? AND type IN (?, ?) ORDER BY id", args, func(event *Event) {
		if event.Type == EventResumed {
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
