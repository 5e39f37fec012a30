package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/home"
)

const contentsSchema = `
CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE keepers (run TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (run, digest)) WITHOUT ROWID;
CREATE INDEX keepers_by_digest ON keepers (digest);`

// Contents keeps the exact contents of changed files, each once, in a file apart from the journal.
// That file is made when something is first kept. It is safe for concurrent use.
type Contents struct {
	home home.Dir

	mu sync.Mutex
	db *Store
}

// Contents returns the contents that go with the store's runs.
func (s *Store) Contents() *Contents { return s.contents }

func (c *Contents) open(create bool) (_ *Store, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	path := c.home.Path("contents.db")
	if c.db != nil {
		return c.db, nil
	} else if _, err := os.Stat(path); err != nil && !create {
		return nil, err
	}
	// A file is replaced only once its old content would survive a power cut.
	if c.db, err = open(c.home, path, "FULL", []string{contentsSchema}); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return c.db, nil
}

// Keep stores contents by their digests, for as long as a run is kept.
func (c *Contents) Keep(run string, contents map[string][]byte) error {
	if len(contents) == 0 {
		return nil
	}
	db, err := c.open(true)
	if err != nil {
		return err
	}
	return db.transact(func(tx *sql.Tx) error {
		for digest, data := range contents {
			if _, err := tx.Exec("INSERT OR IGNORE INTO contents VALUES (?, ifnull(?, x''))", digest, data); err != nil {
				return err
			}
			if _, err := tx.Exec("INSERT OR IGNORE INTO keepers VALUES (?, ?)", run, digest); err != nil {
				return err
			}
		}
		return nil
	})
}

// Get returns a content. The error for one that was not kept wraps [fs.ErrNotExist].
func (c *Contents) Get(digest string) (data []byte, err error) {
	db, err := c.open(false)
	if err == nil {
		err = db.db.QueryRow("SELECT data FROM contents WHERE digest = ?", digest).Scan(&data)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fs.ErrNotExist
	}
	return data, err
}

// release deletes the contents that only these runs kept.
func (c *Contents) release(runs []*runs.Run) error {
	db, err := c.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	err = db.transact(func(tx *sql.Tx) error {
		for _, run := range runs {
			if _, err := tx.Exec("DELETE FROM keepers WHERE run = ?", run.ID); err != nil {
				return err
			}
		}
		_, err := tx.Exec("DELETE FROM contents WHERE NOT EXISTS (SELECT 1 FROM keepers WHERE keepers.digest = contents.digest)")
		return err
	})
	return errors.Join(err, db.shrink())
}

func (c *Contents) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		return nil
	}
	return c.db.db.Close()
}
