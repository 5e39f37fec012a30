package gateway

import (
	"cmp"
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
		known := cmp.Or(upstreamFailures[upstream.Kind], failure{status: http.StatusBadGateway, code: "server_error"})
		f.status, f.code, f.retryAfter = known.status, known.code, upstream.RetryAfter
	}
	return f
}

// upstreamFailures are the statuses and codes of a provider's errors. Any other kind is a 502.
var upstreamFailures = map[provider.ErrorKind]failure{
	provider.RateLimited: {status: http.StatusTooManyRequests, code: "rate_limit_exceeded"},
	provider.Quota:       {status: http.StatusTooManyRequests, code: codeQuota},
	provider.Auth:        {status: http.StatusUnauthorized, code: "provider_auth_failed"},
	provider.NotFound:    {status: http.StatusNotFound, code: string(provider.NotFound)},
	provider.Overflow:    {status: http.StatusBadRequest, code: codeOverflow},
	provider.Refused:     {status: http.StatusBadRequest, code: codeRefused},
	provider.Invalid:     {status: http.StatusBadRequest, code: string(provider.Invalid)},
	provider.CutOff:      {status: http.StatusOK, code: codeCutOff},
	provider.Stalled:     {status: http.StatusGatewayTimeout, code: string(provider.Stalled)},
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
