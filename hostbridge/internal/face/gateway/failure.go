package gateway

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/face/httpjson"
	"odw-wasm/hostbridge/internal/model/provider"
)

// Codes that Codex acts on when they end a stream.
const (
	codeOverflow = "context_length_exceeded"
	codeRefused  = "invalid_prompt"
	codeQuota    = "insufficient_quota"
	codeCutOff   = "max_output_tokens"
)

// codeBadReply is for a reply that is paid for, but is not what the request demands.
const codeBadReply = "invalid_reply"

// failure is an error as the client is told it.
type failure struct {
	status        int
	code, message string
	retryAfter    time.Duration
}

func (f *failure) Error() string { return f.message }

func invalid(format string, args ...any) *failure {
	return &failure{status: http.StatusBadRequest, code: "invalid_request", message: fmt.Sprintf(format, args...)}
}

func describe(err error) *failure {
	if late, ok := errors.AsType[begun](err); ok {
		err = late.error
	}
	if own, ok := errors.AsType[*failure](err); ok {
		return own
	}
	f := &failure{status: http.StatusInternalServerError, code: abi.CodeInternal, message: err.Error()}
	if refusal, ok := errors.AsType[*abi.Error](err); ok {
		f.status, f.code = http.StatusBadRequest, refusal.Code
		if refusal.Code == abi.CodeUnknownModel {
			f.status, f.code = http.StatusNotFound, string(provider.NotFound)
		}
	}
	if upstream, ok := errors.AsType[*provider.Error](err); ok {
		f.status, f.code = answerTo(upstream.Kind)
		f.retryAfter = upstream.RetryAfter
	}
	return f
}

func answerTo(kind provider.ErrorKind) (status int, code string) {
	switch kind {
	case provider.RateLimited:
		return http.StatusTooManyRequests, "rate_limit_exceeded"
	case provider.Quota:
		return http.StatusTooManyRequests, codeQuota
	case provider.Auth:
		return http.StatusUnauthorized, "provider_auth_failed"
	case provider.NotFound:
		return http.StatusNotFound, string(kind)
	case provider.Overflow:
		return http.StatusBadRequest, codeOverflow
	case provider.Refused:
		return http.StatusBadRequest, codeRefused
	case provider.Invalid:
		return http.StatusBadRequest, string(kind)
	case provider.CutOff:
		return http.StatusOK, codeCutOff
	case provider.Stalled:
		return http.StatusGatewayTimeout, string(kind)
	}
	return http.StatusBadGateway, "server_error"
}

func (f *failure) write(w http.ResponseWriter) {
	if f.status == http.StatusRequestEntityTooLarge {
		httpjson.TooLarge(w)
		return
	}
	if f.retryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(f.retryAfter.Seconds())))
	}
	httpjson.Fail(w, f.status, f.code, f.message)
}
