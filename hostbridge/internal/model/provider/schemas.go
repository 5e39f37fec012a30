package provider

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/wasm"
	"odw-wasm/wasm/jsonw"
)

// A server meets new schemas for as long as it runs, so the cache starts again past this size.
const maxCachedSchemaBytes = 16 << 20

// dialect is a target of schema_convert. A tool's schema is never read as shorthand.
type dialect struct {
	name string
	tool bool
}

type conversion struct {
	target dialect
	schema string
}

// schemaCache converts each schema once for each target, however many callers ask at once.
type schemaCache struct {
	module *wasm.Client

	mu        sync.Mutex
	converted map[conversion]func() (string, error)
	size      int
}

func (s *schemaCache) convert(ctx context.Context, schema json.RawMessage, target dialect) (string, error) {
	s.mu.Lock()
	converted := s.converted[conversion{target, string(schema)}]
	if converted == nil {
		if s.size += len(schema) + 256; s.converted == nil || s.size > maxCachedSchemaBytes {
			s.converted, s.size = map[conversion]func() (string, error){}, len(schema)
		}
		request := abi.ConvertRequest{Schema: slices.Clone(schema), Target: target.name, Literal: target.tool}
		converted = sync.OnceValues(func() (string, error) {
			out, err := s.module.ConvertSchema(context.WithoutCancel(ctx), request)
			return string(out.Schema), err
		})
		s.converted[conversion{target, string(schema)}] = converted
	}
	s.mu.Unlock()
	return converted()
}

// restore undoes a target's rewrites in a tool call's arguments. What it cannot read, it leaves.
func (s *schemaCache) restore(ctx context.Context, schema json.RawMessage, target, arguments string) string {
	if len(schema) == 0 || !jsonw.Valid(arguments) {
		return arguments
	}
	out, err := s.module.DecodeReply(context.WithoutCancel(ctx), abi.DecodeRequest{Schema: schema, Target: target, Literal: true, Text: arguments})
	if err != nil || len(out.Value) == 0 {
		return arguments
	}
	return string(out.Value)
}
