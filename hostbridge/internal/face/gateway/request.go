package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/face/httpjson"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm/jsonw"
)

const uploadTimeout = 2 * time.Minute

// request is a Responses request in neutral form.
type request struct {
	provider.Request
	model  string
	stream bool
	// serial says that the client takes one tool call a turn.
	serial bool
	images bool
	tools  toolTable
	// callable holds the only tools that tool_choice lets the model call. Nil means all.
	callable map[string]bool
	notes    []string
}

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, &failure{status: http.StatusUnsupportedMediaType, code: "invalid_request", message: "send the request without compression"}
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTimeout)) // the server lifts it at the body's end
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), httpjson.MaxRequestBytes)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, httpjson.MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &failure{status: http.StatusRequestEntityTooLarge}
	} else if err != nil {
		return nil, invalid("the request broke off: %v", err)
	}
	// Nothing writes to the buffer again, so the text can share its memory.
	return parseRequest(unsafe.String(unsafe.SliceData(body.Bytes()), body.Len()))
}

func parseRequest(body string) (*request, error) {
	body = strings.TrimPrefix(body, "\uFEFF")
	reader := jsonw.NewReader(body)
	isObject := reader.Peek() == '{'
	var fields []provider.Field
	var items []item
	for name := range reader.Members() {
		if first := reader.Peek(); name == "input" && (first == '[' || first == '"') {
			items = readInput(reader)
		} else {
			fields = append(fields, provider.Field{Name: name, JSON: reader.Skip()})
		}
	}
	if !isObject || !reader.Done() || !utf8.ValidString(body) {
		return nil, invalid("the request must be a JSON object, in UTF-8")
	}
	return translate(fields, items)
}

func translate(fields []provider.Field, items []item) (*request, error) {
	in := &request{}
	var choice, format gjson.Result
	for _, field := range fields {
		value := gjson.Parse(field.JSON)
		if value.Type == gjson.Null {
			continue
		}
		if want := expected(field.Name, value); want != "" {
			return nil, invalid("%s must be %s", field.Name, want)
		}
		switch field.Name {
		case "model":
			in.model = strings.Clone(value.Str) // caches keep it, and must not keep the body with it
		case "instructions":
			in.System = value.Str
		case "stream":
			in.stream = value.Bool()
		case "tools":
			in.declare(field.JSON, "", "")
		case "tool_choice":
			choice = value
		case "parallel_tool_calls":
			in.serial = !value.Bool()
		case "reasoning":
			in.Effort = value.Get("effort").Str
		case "text":
			format = value.Get("format")
		case "max_output_tokens":
			in.MaxTokens = int(min(value.Num, math.MaxInt32))
		case "temperature":
			in.Temperature = new(value.Num)
		case "prompt_cache_key":
			in.CacheKey = strings.Clone(value.Str)
		case "previous_response_id", "conversation", "prompt", "background":
			if value.Type != gjson.False {
				return nil, invalid("the gateway keeps no state, so it cannot take %s: send the whole conversation as input", field.Name)
			}
		case "store", "include", "stream_options", "client_metadata":
		default:
			in.Extra = append(in.Extra, field)
		}
	}
	if in.model == "" {
		return nil, invalid("model is required; GET /v1/models lists them")
	}
	if err := in.readHistory(items); err != nil {
		return nil, err
	}
	return in, cmp.Or(in.choose(choice), in.readFormat(format))
}

// expected says what a field should have been, if it is not that.
func expected(field string, value gjson.Result) string {
	var want string
	var ok bool
	switch field {
	case "model", "instructions", "prompt_cache_key":
		want, ok = "a string", value.Type == gjson.String
	case "stream", "parallel_tool_calls":
		want, ok = "true or false", value.IsBool()
	case "tools":
		want, ok = "an array", value.IsArray()
	case "input":
		want = "a string or an array"
	case "max_output_tokens":
		want, ok = "a number, at least 1", value.Num >= 1
	case "temperature":
		want, ok = "a number from 0 to 2", value.Type == gjson.Number && value.Num >= 0 && value.Num <= 2
	}
	if ok {
		return ""
	}
	return want
}

func (in *request) readFormat(format gjson.Result) error {
	switch format.Get("type").Str {
	case "json_schema":
		if in.Output = []byte(format.Get("schema").Raw); len(in.Output) == 0 {
			return invalid("text.format.schema is required")
		}
	case "json_object":
		in.Output = []byte(`{"type":"object"}`)
	case "text", "":
	default:
		return invalid("text.format.type must be text, json_object or json_schema")
	}
	return nil
}

func (in *request) note(format string, args ...any) {
	if len(in.notes) < 16 {
		in.notes = append(in.notes, fmt.Sprintf(format, args...))
	}
}
