// Package validate decides whether a value fits a schema, and says what is wrong with one that does not.
package validate

import (
	"odw-wasm/core/abi"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// Validator checks values against a schema or any node of it. It is not safe for concurrent use.
type Validator struct {
	Schema *graph.Schema

	tags  tags
	enums map[*graph.Node]map[string]bool
}

// New returns a validator.
func New(schema *graph.Schema) *Validator {
	return &Validator{Schema: schema, tags: tags{}, enums: map[*graph.Node]map[string]bool{}}
}

// Accepts reports whether a value fits a node of the schema, or a combination of such nodes.
func (v *Validator) Accepts(n *graph.Node, value *tree.Value) bool {
	return v.affordable(n, value) && v.accepts(n, value)
}

// Check returns the ways in which a value does not fit the schema, never nil.
func (v *Validator) Check(value *tree.Value) ([]abi.Violation, error) {
	root, r := v.Schema.Root, report{Validator: v, found: []abi.Violation{}}
	if !v.affordable(root, value) {
		return nil, &abi.Error{Code: abi.CodeTooLarge, Message: "checking this value would take too long: the schema has too many branches or choices for each part of it"}
	}
	if !v.accepts(root, value) {
		if r.check(root, value, ""); r.raised == 0 {
			r.add("", "does not fit the schema")
		}
	}
	if pattern := v.Schema.Effort.SpentOn; pattern != nil {
		return []abi.Violation{{Message: "has text that takes too long to check against the pattern " + tree.Clip(pattern.Source, 300)}}, nil
	}
	return r.found, nil
}
