package httpapi

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/home"
)

// The guard is tested alone, so that no test listens beyond loopback.
func TestTheTokenIsForcedOffLoopback(t *testing.T) {
	t.Setenv(TokenVariable, "secret")
	for loopback, want := range map[bool]int{true: http.StatusNotFound, false: http.StatusUnauthorized} {
		door, err := newGuard(Options{Service: &service.Service{Home: home.Dir(t.TempDir())}, Warn: func(string) {}}, abi.Auth{Mode: "none"}, loopback)
		if err != nil {
			t.Fatal(err)
		}
		door.public, door.program = http.NewServeMux(), http.NotFoundHandler()
		answer := httptest.NewRecorder()
		door.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/workflows", nil))
		if answer.Code != want {
			t.Errorf("on loopback %v: got %d, want %d", loopback, answer.Code, want)
		}
	}
}
