// Package httpjson writes the answers of the JSON endpoints that the API and the gateway serve:
// a value with [Write], and an error with [Fail].
package httpjson

import (
	"encoding/json"
	"net/http"

	"odw-wasm/core/abi"
)

// MaxRequestBytes is the largest request body that the server reads.
const MaxRequestBytes = 64 << 20

// Write answers with a value.
func Write(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // only a client that has gone can make this fail
}

// Fail answers with {"error":{"code","message"}}.
func Fail(w http.ResponseWriter, status int, code, message string) {
	Write(w, status, abi.Failure{Error: &abi.Error{Code: code, Message: message}})
}

// TooLarge refuses a request body that is over [MaxRequestBytes].
func TooLarge(w http.ResponseWriter) {
	Fail(w, http.StatusRequestEntityTooLarge, abi.CodeTooLarge, "the request is over the limit of 64 MB")
}

// NotFound is the answer to a method and path that nothing serves.
func NotFound(w http.ResponseWriter, r *http.Request) {
	Fail(w, http.StatusNotFound, "not_found", "there is no "+r.Method+" "+r.URL.Path)
}
