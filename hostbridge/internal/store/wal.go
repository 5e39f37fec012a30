package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Sizes of SQLite's write-ahead log, in pages.
const (
	// walBatch is how many are worth copying into the main file.
	walBatch = 500
	// walLeft is how many may stay in the log after a run. The next process to open the store reads them all.
	walLeft = 1000
	// walLimit is where the writer copies the rest itself. The log starts over only once all of it is
	// copied, which a writer that never rests would prevent.
	walLimit = 2000
)

// walRest is the least time between two looks at the log.
const walRest = 20 * time.Millisecond

// walKeeper copies the log into the main file beside a journal's writer. Each such checkpoint waits for the disk,
// and SQLite would have the writer make it, with every agent waiting. One that fails loses nothing, so errors are dropped.
type walKeeper struct {
	db          *sql.DB
	writer      *sql.Conn
	grown       chan struct{}
	stop, ended chan struct{}
}

func keepWAL(db *sql.DB, writer *sql.Conn) (*walKeeper, error) {
	k := &walKeeper{db: db, writer: writer, grown: make(chan struct{}, 1), stop: make(chan struct{}), ended: make(chan struct{})}
	go k.run()
	_, err := writer.ExecContext(context.Background(), fmt.Sprintf("PRAGMA wal_autocheckpoint = %d", walLimit))
	return k, err
}

// wrote says that the writer has committed.
func (k *walKeeper) wrote() {
	select {
	case k.grown <- struct{}{}:
	default:
	}
}

func (k *walKeeper) run() {
	defer close(k.ended)
	for {
		select {
		case <-k.grown:
		case <-k.stop:
			return
		}
		select {
		case <-time.After(walRest):
		case <-k.stop:
			return
		}
		if pages, copied := checkpoint(k.db, "NOOP"); pages-copied >= walBatch {
			checkpoint(k.db, "PASSIVE")
		}
	}
}

// close empties a long log, unless another process is using it. The writer must have stopped.
func (k *walKeeper) close() {
	close(k.stop)
	<-k.ended
	if pages, _ := checkpoint(k.writer, "NOOP"); pages >= walLeft {
		checkpoint(k.writer, "PASSIVE")
		// The log starts over at the next write. This one changes nothing and, unlike truncating, waits for no reader.
		_, _ = k.writer.ExecContext(context.Background(), "PRAGMA application_id = 0")
	}
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// checkpoint returns how many pages the log holds, and how many of them are in the main file too. NOOP only counts.
func checkpoint(db querier, mode string) (pages, copied int) {
	_ = db.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")").Scan(new(bool), &pages, &copied)
	return pages, copied
}
