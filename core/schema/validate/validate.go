// Package validate checks values with google/jsonschema-go. The library names
// only its first objection and not where in the value it lies, so this package
// also walks a rejected value to say what is wrong with it. A right value for a
// schema without conditions never pays for the library's compilation: see plainlyFits.
package validate

import (
	"odw-wasm/core/abi"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// Validator checks values against a schema or any node of it. It is not safe for concurrent use.
type Validator struct {
	Schema *graph.Schema

	tags     tags
	enums    map[*graph.Node]map[string]bool
	compiled *library
}

// New returns a validator, which compiles the schema once, when it first needs to.
func New(schema *graph.Schema) *Validator {
	return &Validator{Schema: schema, tags: tags{}, enums: map[*graph.Node]map[string]bool{}}
}

func (v *Validator) library() *library {
	if v.compiled == nil {
		v.compiled = newLibrary(v.Schema.Root, v.tags)
	}
	return v.compiled
}

// Accepts reports whether a value fits a node of the schema, or a combination of such nodes.
func (v *Validator) Accepts(n *graph.Node, value *tree.Value) bool {
	return v.affordable(n, value, false) && (v.plainlyFits(n, value) || v.Schema.Conditional && v.affordable(n, value, true) && v.library().accepts(n, value))
}

func (v *Validator) accepts(n *graph.Node, value *tree.Value) bool {
	return v.plainlyFits(n, value) || v.Schema.Conditional && v.library().accepts(n, value)
}

// Check returns the ways in which a value does not fit the schema, never nil.
func (v *Validator) Check(value *tree.Value) ([]abi.Violation, error) {
	root, r := v.Schema.Root, report{Validator: v, found: []abi.Violation{}}
	if v.affordable(root, value, false) && v.plainlyFits(root, value) {
		return r.found, nil
	}
	if !v.affordable(root, value, true) {
		return nil, &abi.Error{Code: abi.CodeTooLarge, Message: "checking this value would take too long: the schema has too many branches or choices for each part of it"}
	}
	accepted := v.library().accepts(root, value)
	if !accepted || v.library().decimalSteps {
		r.check(root, value, "")
	}
	if !accepted && r.raised == 0 {
		r.add("", "does not fit the schema")
	}
	return r.found, nil
}
