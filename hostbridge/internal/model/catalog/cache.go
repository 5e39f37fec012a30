package catalog

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"
)

// maxCached bounds a cache whose keys come from a server's clients.
const maxCached = 4096

// cache keeps the module's answers until a model list changes. Callers that ask at once share one call.
type cache[T any] struct {
	flights singleflight.Group

	mu      sync.Mutex
	answers map[string]answer[T]
}

type answer[T any] struct {
	value      T
	generation int64
}

// get returns the answer for key from this generation of the lists, or computes it. Failures are not kept.
func (m *cache[T]) get(ctx context.Context, key string, generation int64, compute func(context.Context) (T, error)) (T, error) {
	m.mu.Lock()
	known, ok := m.answers[key]
	m.mu.Unlock()
	if ok && known.generation >= generation {
		return known.value, nil
	}
	// The flight outlives a caller that gives up, since others may be waiting for it.
	flight := m.flights.DoChan(key, func() (any, error) {
		value, err := compute(context.WithoutCancel(ctx))
		if err == nil {
			m.put(key, answer[T]{value, generation})
		}
		return value, err
	})
	select {
	case result := <-flight:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

func (m *cache[T]) put(key string, known answer[T]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= maxCached {
		m.answers = map[string]answer[T]{}
	}
	m.answers[key] = known
}
