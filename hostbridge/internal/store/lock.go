package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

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
	return lock, err
}
