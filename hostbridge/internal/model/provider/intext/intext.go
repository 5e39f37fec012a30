// Package intext gives a model in words what its API has no field for: an output schema, and tools.
// [Schema] and [Tools] each wrap a [provider.Model].
package intext

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm"
)

// Schemas asks for output schemas in words. It converts each once, and is safe for concurrent use.
type Schemas struct {
	Module    *wasm.Client
	converted sync.Map // a script's schema → its JSON Schema
}

// Ask returns a system prompt that ends by asking for the schema, if there is one.
func (s *Schemas) Ask(ctx context.Context, system string, schema json.RawMessage) (string, error) {
	if schema == nil {
		return system, nil
	}
	converted, ok := s.converted.Load(string(schema))
	if !ok {
		out, err := s.Module.ConvertSchema(ctx, abi.ConvertRequest{Schema: schema})
		if err != nil {
			return "", &provider.Error{Kind: provider.Invalid, Message: "the schema: " + err.Error()}
		}
		converted, _ = s.converted.LoadOrStore(string(schema), string(out.Schema))
	}
	return paragraphs(system, provider.SchemaPrompt+converted.(string)), nil
}

type schemaModel struct {
	Schemas
	next provider.Model
}

// Schema returns a model that moves each request's output schema into its system prompt.
func Schema(module *wasm.Client, next provider.Model) provider.Model {
	return &schemaModel{Schemas: Schemas{Module: module}, next: next}
}

func (m *schemaModel) Complete(ctx context.Context, target abi.Target, request *provider.Request, stream func(provider.Delta)) (*provider.Reply, error) {
	system, err := m.Ask(ctx, request.System, request.Output)
	if err != nil {
		return nil, err
	}
	worded := *request
	worded.Output, worded.System = nil, system
	return m.next.Complete(ctx, target, &worded, stream)
}

func paragraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }
