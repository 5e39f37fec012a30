package store_test

import (
	"fmt"
	"testing"

	"odw-wasm/hostbridge/home"
	"odw-wasm/hostbridge/store"
)

func TestSoFarIsTheLatestStretchThatHasCheckpoints(t *testing.T) {
	db, err := store.Open(home.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	run := &store.Run{Status: store.Paused}
	journal, err := db.Create(run, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	resumed := store.Event{Type: store.EventResumed}
	checkpoint := func(value string) store.Event { return store.Event{Type: store.EventCheckpoint, Body: value} }
	for _, step := range []struct {
		events []store.Event
		want   string
	}{
		{[]store.Event{checkpoint("1"), {Type: store.EventLog}, checkpoint("2")}, "[1 2]"},
		{[]store.Event{resumed}, "[1 2]"},
		{[]store.Event{resumed, checkpoint("1"), checkpoint("2"), checkpoint("3")}, "[1 2 3]"},
	} {
		if err := journal.Append(step.events...).Wait(); err != nil {
			t.Fatal(err)
		}
		if err := db.LoadResult(run); err != nil || fmt.Sprintf("%s", run.SoFar) != step.want {
			t.Errorf("got %s and %v, want %s", run.SoFar, err, step.want)
		}
	}
}
