package httpapi

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/face/httpjson"
)

// window counts requests in a fixed stretch of time.
type window struct {
	mu    sync.Mutex
	ends  time.Time
	count int
}

// take counts a request, and returns how long it must wait if there have been too many.
func (w *window) take(length time.Duration, most int) (wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if !now.Before(w.ends) {
		w.ends, w.count = now.Add(length), 0
	}
	if w.count++; w.count > most {
		return w.ends.Sub(now)
	}
	return 0
}

// limited stands behind the guard, so that a stranger cannot use up the user's share.
func (a *api) limited(counted *window, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		limit := a.config(r.Context()).RateLimit
		most := limit.MaxMutationsPerWindow
		if counted == &a.upgrades {
			most = limit.MaxUpgradesPerWindow
		}
		wait := counted.take(time.Duration(limit.WindowMs)*time.Millisecond, most)
		if !limit.Enabled || wait == 0 {
			next(w, r)
			return
		}
		seconds := strconv.Itoa(int(wait/time.Second) + 1)
		w.Header().Set("Retry-After", seconds)
		httpjson.Fail(w, http.StatusTooManyRequests, "rate_limited", "too many requests; try again in "+seconds+" s, or raise rateLimit in the config")
	}
}
