package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/gatewaytest"
)

// BenchmarkTurn is the gateway's own work: the provider only reads the request and sends a fixed reply.
func BenchmarkTurn(b *testing.B) {
	for _, c := range []struct{ kilobytes, pieces int }{{15, 20}, {500, 20}, {8000, 20}, {15, 2000}} {
		b.Run(fmt.Sprintf("%dKB/%dpieces", c.kilobytes, c.pieces), func(b *testing.B) {
			reply := gatewaytest.ChatReply(c.pieces)
			upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = w.Write(reply)
			}))
			defer upstream.Close()
			r := &rig{TB: b}
			r.serve("openai-chat", upstream.URL)
			body := gatewaytest.CodexRequest("mock/m", c.kilobytes*1000)
			equal(b, "status", r.do(http.MethodPost, "/v1/responses", body).get("status"), "completed")
			b.ReportAllocs()
			for b.Loop() {
				r.handler.ServeHTTP(&httptest.ResponseRecorder{}, httptest.NewRequest(http.MethodPost, "/v1/responses", strings.NewReader(body)))
			}
		})
	}
}
