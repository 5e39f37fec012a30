package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/secret"

	"github.com/gofrs/flock"
	"github.com/segmentio/encoding/json"
)

// Journal writes one run, which it holds the lock of. Events that are appended
// while a commit is under way share the next one. It is safe for concurrent use.
type Journal struct {
	store  *Store
	number int64
	lock   *flock.Flock
	conn   *sql.Conn
	// begin, insert and commit are prepared on conn.
	begin, insert, commit *sql.Stmt
	wal                   *walKeeper
	// Committed, if set before the first event, is given each batch once it is stored, in order.
	Committed func([]runs.Event, error)
	silence   atomic.Int64

	mu      sync.Mutex
	lastSeq int64
	next    *Commit
	// answers wait for the index, which was last written at indexed.
	answers []Answer
	indexed time.Time
	wake    chan struct{}
	stopped chan struct{}
}

// Commit is a batch on its way to the store.
type Commit struct {
	events  []runs.Event
	answers []Answer
	state   []byte
	texts   map[string]string
	done    chan struct{}
	err     error
}

// Wait returns once the batch would survive the death of this process.
func (c *Commit) Wait() error {
	<-c.done
	return c.err
}

// Create stores a new run under a fresh id, with its texts, and holds it.
func (s *Store) Create(run *runs.Run, texts map[string]string) (*Journal, error) {
	run.ID = newID()
	lock, err := s.lock(run.ID)
	if err != nil {
		return nil, err
	}
	err = s.transact(func(tx *sql.Tx) error {
		if err := tx.QueryRow("INSERT INTO runs (id, state) VALUES (?, ?) RETURNING number", run.ID, string(encode(run))).Scan(&run.Number); err != nil {
			return err
		}
		return saveTexts(tx, run.Number, texts)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("store the run: %w", err), lock.Close())
	}
	return s.journal(run, lock, 0)
}

// Acquire takes over a run that no process holds.
func (s *Store) Acquire(id string) (*runs.Run, *Journal, error) {
	if _, err := s.read(id); err != nil {
		return nil, nil, err
	}
	lock, err := s.lock(id)
	if err != nil {
		return nil, nil, err
	}
	run, err := s.read(id)
	var lastSeq int64
	if err == nil {
		err = s.db.QueryRow("SELECT ifnull(max(id) - (?1 << 32), 0) FROM events WHERE id > ?1 << 32 AND id < ?1 + 1 << 32", run.Number).Scan(&lastSeq)
	}
	if err == nil {
		_, err = s.db.Exec("DELETE FROM requests WHERE run = ?", run.Number)
	}
	if err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	markInterrupted(run)
	journal, err := s.journal(run, lock, lastSeq)
	return run, journal, err
}

func (s *Store) journal(run *runs.Run, lock *flock.Flock, lastSeq int64) (*Journal, error) {
	ctx := context.Background()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	j := &Journal{store: s, number: run.Number, lock: lock, conn: conn, lastSeq: lastSeq, indexed: time.Now(), wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	var errs [4]error
	j.begin, errs[0] = conn.PrepareContext(ctx, "BEGIN IMMEDIATE")
	j.insert, errs[1] = conn.PrepareContext(ctx, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)")
	j.commit, errs[2] = conn.PrepareContext(ctx, "COMMIT")
	j.wal, errs[3] = keepWAL(s.db, conn)
	go j.write()
	go j.beat()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// Append numbers the events, stamps them and queues them.
func (j *Journal) Append(events ...runs.Event) *Commit {
	commit, _ := j.queue(nil, nil, events)
	return commit
}

// AppendNumbered is [Journal.Append], and gives the number of the last event.
func (j *Journal) AppendNumbered(events ...runs.Event) (*Commit, int64) {
	return j.queue(nil, nil, events)
}

// Seq returns the number of the last event so far.
func (j *Journal) Seq() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.lastSeq
}

// Save queues the run's state, with texts to replace its own and events, all for one commit.
func (j *Journal) Save(run *runs.Run, texts map[string]string, events ...runs.Event) *Commit {
	commit, _ := j.queue(encode(run), texts, events)
	return commit
}

// Close stores what is queued and lets go of the run.
func (j *Journal) Close() error {
	close(j.wake)
	<-j.stopped
	j.wal.close()
	for _, statement := range []*sql.Stmt{j.begin, j.insert, j.commit} {
		if statement != nil {
			_ = statement.Close()
		}
	}
	return errors.Join(j.conn.Close(), j.lock.Close())
}

func (j *Journal) queue(state []byte, texts map[string]string, events []runs.Event) (*Commit, int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.add(state, texts, events), j.lastSeq
}

// add is [Journal.queue] for a caller that holds j.mu.
func (j *Journal) add(state []byte, texts map[string]string, events []runs.Event) *Commit {
	if j.next == nil {
		j.next = &Commit{done: make(chan struct{}), texts: map[string]string{}}
		j.wake <- struct{}{}
	}
	batch := j.next
	if state != nil {
		batch.state = state
	}
	maps.Copy(batch.texts, texts)
	now := time.Now().UnixMilli()
	for _, event := range events {
		j.lastSeq++
		event.Seq, event.At = j.lastSeq, now
		batch.events = append(batch.events, redacted(event))
	}
	return batch
}

// write commits each batch. After a failure it stores no more events, so that the journal has no gap.
func (j *Journal) write() {
	defer close(j.stopped)
	var failure error
	for range j.wake {
		runtime.Gosched() // lets the goroutines that are ready add to the batch
		j.mu.Lock()
		batch := j.next
		j.next = nil
		j.mu.Unlock()
		if failure != nil {
			batch.events, batch.answers = nil, nil
		}
		if err := j.apply(batch); err != nil && failure == nil {
			failure = fmt.Errorf("write to %s: %w", j.store.home.Path("runs.db"), err)
		}
		if j.Committed != nil {
			j.Committed(batch.events, failure)
		}
		batch.err, batch.events = failure, nil
		close(batch.done)
		j.wal.wrote()
	}
}

func (j *Journal) apply(batch *Commit) (err error) {
	ctx := context.Background()
	if _, err := j.begin.Exec(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_, _ = j.conn.ExecContext(ctx, "ROLLBACK")
		}
	}()
	for i := range batch.events {
		event := &batch.events[i]
		if _, err := j.insert.Exec(j.number<<32+event.Seq, event.At, event.Type, int64(event.Call), string(encode(&event.Detail)), event.Body); err != nil {
			return err
		}
	}
	if batch.state != nil {
		if _, err := j.conn.ExecContext(ctx, "UPDATE runs SET state = ? WHERE number = ?", string(batch.state), j.number); err != nil {
			return err
		}
	}
	if err := errors.Join(saveTexts(j.conn, j.number, batch.texts), j.index(batch.answers)); err != nil {
		return err
	}
	_, err = j.commit.Exec()
	return err
}

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func saveTexts(db executor, run int64, texts map[string]string) error {
	for name, text := range texts {
		if _, err := db.ExecContext(context.Background(), "REPLACE INTO texts VALUES (?, ?, ?)", run, name, secret.RedactJSON(text)); err != nil {
			return err
		}
	}
	return nil
}

// encode is for the store's own types, which always encode.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// ErrActive is wrapped by the error for a run that another process holds.
var ErrActive = errors.New("is active in another process")

func (s *Store) lockFile(id string) *flock.Flock { return flock.New(s.home.Path("locks", id)) }

// lock takes a run for this process. It waits out a reader's probe, but not an owner.
func (s *Store) lock(id string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	lock := s.lockFile(id)
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("run %s %w", id, ErrActive)
	}
	touch(lock.Path())
	return lock, err
}
