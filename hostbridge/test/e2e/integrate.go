//go:build e2e

package e2e

// Integrate adds odw-wasm to a host, as a user would.
func (h *Host) Integrate(args ...string) {
	h.t.Helper()
	if result := h.Run(append([]string{"integrate"}, args...)...); result.Code != 0 {
		h.t.Fatalf("integrate %v: %+v", args, result)
	}
}
