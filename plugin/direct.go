//go:build wasip1

package main

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"odw-wasm/core/abi"
	"odw-wasm/wasm/jsonw"
)

// Under WebAssembly, encoding/json would take much of a function's time. So the bulk of each request goes round it,
// and so do the usual answers of trigger_detect, which runs on every prompt, and schema_decode, on every reply.

// field is a member of a request, and the string, json.RawMessage or bool that it goes into.
type field struct {
	key  string
	into any
}

func bulkOf(request any) [4]field {
	switch in := request.(type) {
	case *abi.TriggerRequest:
		return [4]field{{"prompt", &in.Prompt}, {"origin", &in.Origin}}
	case *abi.DecodeRequest:
		return [4]field{{"schema", &in.Schema}, {"text", &in.Text}, {"target", &in.Target}, {"literal", &in.Literal}}
	case *abi.ConvertRequest:
		return [4]field{{"schema", &in.Schema}, {"target", &in.Target}, {"literal", &in.Literal}}
	case *abi.ValidateRequest:
		return [4]field{{"schema", &in.Schema}, {"value", &in.Value}}
	case *abi.SampleRequest:
		return [4]field{{"schema", &in.Schema}}
	case *abi.AdmitRequest:
		return [4]field{{"text", &in.Text}}
	case *abi.DiscoverRequest:
		return [4]field{{"body", &in.Body}}
	case *abi.CatalogRequest:
		return [4]field{{"config", &in.Config}}
	case *abi.RouteRequest:
		return [4]field{{"config", &in.Config}}
	}
	return [4]field{}
}

// readDirectly fills in a request, and says whether it could. If not, encoding/json decides.
func readDirectly(data string, request any) bool {
	reader, bulk, rest := jsonw.NewReader(data), bulkOf(request), jsonw.Writer{}
	if reader.Peek() != '{' || !utf8.ValidString(data) {
		return false
	}
	for key := range reader.Members() {
		var into any
		for i := range bulk {
			if bulk[i].key == key {
				into = bulk[i].into
			}
		}
		if !readInto(reader, key, into) {
			rest.Next("").String(key).Raw(":").Raw(reader.Skip())
		}
	}
	return reader.Done() && (len(rest.Bytes) == 0 || json.Unmarshal([]byte("{"+string(rest.Bytes)+"}"), request) == nil)
}

// lastSchema is that of the last call. Most calls of a run bring the same one, which is then not checked again.
var lastSchema string

func readInto(reader *jsonw.Reader, key string, into any) bool {
	switch into := into.(type) {
	case *string:
		if reader.Peek() == '"' {
			*into = reader.Text()
			return true
		}
	case *bool:
		if reader.Peek() == 't' {
			*into = reader.Skip() == "true"
			return true
		}
	case *json.RawMessage:
		if key != "schema" {
			*into = []byte(reader.Skip())
			return true
		}
		if !reader.SkipObject(lastSchema) {
			lastSchema = strings.Clone(reader.Skip())
		}
		*into = []byte(lastSchema)
		return true
	}
	return false
}

// writeDirectly returns a response as JSON, or nil to leave it to encoding/json.
func writeDirectly(response any) []byte {
	switch out := response.(type) {
	case abi.Trigger:
		if !out.Triggered {
			return []byte(`{"triggered":false}`)
		}
		w := jsonw.Writer{Bytes: make([]byte, 0, len(out.Task)+len(out.Task)/8+64)}
		return w.Raw(`{"triggered":true,"mode":`).String(out.Mode).Raw(`,"task":`).String(out.Task).Raw("}").Bytes
	case abi.Decoded:
		if out.Valid {
			return []byte(abi.ValidBefore + string(out.Value) + abi.ValidAfter)
		}
	}
	return nil
}
