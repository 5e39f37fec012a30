package provider_test

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"odw-wasm/hostbridge/internal/model/provider"
	mock "odw-wasm/hostbridge/test/providertest"
)

// dropping reads the second request of each connection whole, and hangs up on it.
func dropping(server string, taken *atomic.Int32) http.HandlerFunc {
	var served sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		taken.Add(1)
		if _, again := served.LoadOrStore(r.RemoteAddr, true); again {
			_, _ = io.Copy(io.Discard, r.Body)
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Server", server)
		mock.Handler(inTurn(mock.Response{Text: "hi"})).ServeHTTP(w, r)
	}
}

func TestARequestThatMayHaveBeenReadCountsAndIsNotSentAgain(t *testing.T) {
	t.Parallel()
	var taken atomic.Int32
	r := rawRig(t, "openai-chat", dropping("any", &taken))
	r.answers(ask("a"))
	equal(t, "accepted, requests", []any{r.fails(ask("b"), provider.Transient).Accepted, taken.Load()}, []any{true, int32(2)})
	for range 3 { // each on a connection of its own
		r.answers(ask("c"))
	}
}

func TestLlamaCppLosesNoRequest(t *testing.T) {
	t.Parallel()
	var taken atomic.Int32
	r := rawRig(t, "openai-chat", dropping("llama.cpp", &taken))
	for range 3 {
		r.answers(ask("a"))
	}
	equal(t, "requests", taken.Load(), int32(3))
}
