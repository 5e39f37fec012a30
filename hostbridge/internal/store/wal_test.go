package store_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/home"
)

// writtenRun is a journal beside another connection to its file.
type writtenRun struct {
	*testing.T
	store   *store.Store
	run     *runs.Run
	journal *store.Journal
	path    string
	other   *sql.DB
}

func beginRun(t *testing.T) *writtenRun {
	t.Helper()
	dir := home.Dir(t.TempDir())
	w := &writtenRun{T: t, run: &runs.Run{}, path: dir.Path("runs.db")}
	var err error
	w.store, err = store.Open(dir)
	w.check(err)
	t.Cleanup(func() { w.check(w.store.Close()) })
	w.journal, err = w.store.Create(w.run, nil)
	w.check(err)
	w.other, err = sql.Open("sqlite", w.path)
	w.check(err)
	t.Cleanup(func() { w.check(w.other.Close()) })
	return w
}

func (w *writtenRun) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write commits so many prompts of 1 MB, one at a time.
func (w *writtenRun) write(megabytes int) {
	w.Helper()
	for range megabytes {
		w.check(w.journal.Append(runs.Event{Type: runs.EventAgentStart, Body: strings.Repeat("x", 1<<20)}).Wait())
	}
}

func (w *writtenRun) expectStored(megabytes int) {
	w.Helper()
	var stored int
	w.check(w.other.QueryRow("SELECT sum(length(body)) FROM events").Scan(&stored))
	if stored != megabytes<<20 {
		w.Errorf("%d bytes are stored, not %d MB", stored, megabytes)
	}
}

func TestTheLogIsCopiedWhileTheWriterRests(t *testing.T) {
	t.Parallel()
	w := beginRun(t)
	defer w.journal.Close()
	w.write(6)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		file, err := os.Stat(w.path)
		w.check(err)
		if file.Size() > 3<<20 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the main file has %d bytes", file.Size())
		}
	}
	w.expectStored(6)
}

func TestARunLeavesNoLongLogForTheNextProcessToRead(t *testing.T) {
	t.Parallel()
	w := beginRun(t)
	reader, err := w.other.Query("SELECT * FROM runs") // which keeps the log from starting over
	w.check(err)
	reader.Next()
	w.write(12)
	w.check(reader.Close())
	w.check(w.journal.Close())
	var pages int
	w.check(w.other.QueryRow("PRAGMA wal_checkpoint(NOOP)").Scan(new(bool), &pages, new(int)))
	if pages > 10 {
		t.Errorf("the log has %d pages", pages)
	}
	w.expectStored(12)
}

func TestARunEndsWholeBesideAReaderThatNeverDoes(t *testing.T) {
	t.Parallel()
	w := beginRun(t)
	reader, err := w.other.Query("SELECT * FROM runs")
	w.check(err)
	defer reader.Close()
	reader.Next()
	w.write(20)
	w.check(w.journal.Close())
	w.expectStored(20)
}
