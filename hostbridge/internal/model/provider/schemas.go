package provider

import (
	"context"
	"encoding/json"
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

// schemaCache converts each schema once for each target, however many callers ask at once.
type schemaCache struct {
	module *wasm.Client

	mu       sync.Mutex
	byTarget map[dialect]map[string]func() (string, error)
	size     int
}

func (s *schemaCache) convert(ctx context.Context, schema json.RawMessage, target dialect) (string, error) {
	s.mu.Lock()
	converted := s.byTarget[target][string(schema)]
	if converted == nil {
		converted = s.add(context.WithoutCancel(ctx), string(schema), target)
	}
	s.mu.Unlock()
	return converted()
}

func (s *schemaCache) add(ctx context.Context, schema string, target dialect) func() (string, error) {
	if s.size += len(schema) + 256; s.byTarget == nil || s.size > maxCachedSchemaBytes {
		s.byTarget, s.size = map[dialect]map[string]func() (string, error){}, len(schema)
	}
	if s.byTarget[target] == nil {
		s.byTarget[target] = map[string]func() (string, error){}
	}
	s.byTarget[target][schema] = sync.OnceValues(func() (string, error) {
		out, err := s.module.ConvertSchema(ctx, abi.ConvertRequest{Schema: json.RawMessage(schema), Target: target.name, Literal: target.tool})
		return string(out.Schema), err
	})
	return s.byTarget[target][schema]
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
