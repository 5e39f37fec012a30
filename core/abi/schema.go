package abi

import "encoding/json"

// CodeBadSchema says that a schema cannot be read or can never be satisfied.
const CodeBadSchema = "bad_schema"

// SchemaTargets lists the dialects that a schema converts to.
const SchemaTargets = "openai-strict, openai-tool, anthropic-strict, anthropic-tool, gemini, gemini-json, ollama, llamacpp, xai, moonshot, deepseek"

// ConvertRequest is the input of schema_convert.
type ConvertRequest struct {
	// Schema is JSON Schema or shorthand.
	Schema json.RawMessage `json:"schema"`
	// Target names a provider's dialect. Without one, the result is plain JSON Schema.
	Target string `json:"target,omitempty"`
	// Literal says that Schema is a tool's own JSON Schema: never shorthand, and
	// loosened where it is invalid, with or without a target.
	Literal bool `json:"literal,omitempty"`
}

// Converted is the output of schema_convert.
type Converted struct {
	Schema json.RawMessage `json:"schema"`
	// Notes lists what was rewritten because the target cannot express it.
	Notes []string `json:"notes"`
}

// DecodeRequest is the input of schema_decode.
type DecodeRequest struct {
	// Schema is the original, as it was given to schema_convert.
	Schema json.RawMessage `json:"schema"`
	// Target is the dialect in which the model saw the schema.
	Target string `json:"target,omitempty"`
	// Literal is as it was given to schema_convert.
	Literal bool `json:"literal,omitempty"`
	// Text is a model's reply, or the arguments of its tool call.
	Text string `json:"text"`
}

// Decoded is the output of schema_decode.
type Decoded struct {
	Valid bool `json:"valid"`
	// Value is the restored JSON. It is absent only if the text held none.
	Value  json.RawMessage `json:"value,omitempty"`
	Errors []Violation     `json:"errors"`
}

// The JSON of a valid [Decoded] is its Value between these.
const ValidBefore, ValidAfter = `{"valid":true,"value":`, `,"errors":[]}`

// ValidateRequest is the input of schema_validate.
type ValidateRequest struct {
	// Schema is JSON Schema, never shorthand.
	Schema json.RawMessage `json:"schema"`
	Value  json.RawMessage `json:"value"`
}

// Validated is the output of schema_validate.
type Validated struct {
	Valid  bool        `json:"valid"`
	Errors []Violation `json:"errors"`
}

// Violation is one way in which a value does not fit a schema.
type Violation struct {
	// Path is a JSON Pointer into the value.
	Path    string `json:"path"`
	Message string `json:"message"`
}

// SampleRequest is the input of schema_sample.
type SampleRequest struct {
	// Schema is JSON Schema or shorthand.
	Schema json.RawMessage `json:"schema"`
	// Seed picks among the values that fit. The same seed gives the same value.
	Seed uint32 `json:"seed,omitempty"`
	// Scene, if given, steers the value so that a script goes on with it.
	Scene *Scene `json:"scene,omitempty"`
}

// Scene is where in a rehearsal an answer is wanted.
type Scene struct {
	// Round is 1 until the script has seen an answer of this kind, and then counts up.
	Round int `json:"round"`
	// IDs and Commit are what the prompt names.
	IDs    []string `json:"ids,omitempty"`
	Commit string   `json:"commit,omitempty"`
}

// Sample is the output of schema_sample: a made-up value that fits the schema.
type Sample struct {
	Value json.RawMessage `json:"value"`
}
