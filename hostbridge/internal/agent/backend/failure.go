package backend

import (
	"cmp"
	"net/http"
	"os"
	"strings"

	"odw-wasm/hostbridge/internal/model/provider"
)

// Classify reads the HTTP status, if any, and the words that a host passes on from its provider.
func Classify(status int, text string) provider.ErrorKind {
	return provider.Classify(cmp.Or(status, http.StatusInternalServerError), text)
}

// WithoutKeys hides the environment's secrets, which a program or its provider may echo in an error.
func WithoutKeys(message string) string {
	const shortestKey = 8
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		for _, word := range []string{"KEY", "TOKEN", "SECRET", "PASSWORD"} {
			if len(value) >= shortestKey && strings.Contains(strings.ToUpper(name), word) {
				message = strings.ReplaceAll(message, value, "$"+name)
			}
		}
	}
	return message
}
