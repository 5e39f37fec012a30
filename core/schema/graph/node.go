// Package graph reads a JSON Schema of any draft into nodes with their references
// resolved. Nothing after it needs to know of drafts, URIs or malformed keywords.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/tree"
)

// Schema is a schema that has been read.
type Schema struct {
	Root *Node
	// Faults are the malformed parts, which were left out.
	Faults []string
	// Shares says that some node is reached in more than one way.
	Shares bool
	// Effort is what its patterns have spent. Whoever keeps the schema resets it between uses.
	Effort Effort

	nodes    []*Node
	bySource map[*tree.Value]*Node
	merged   int // what flattening has cost so far
}

// Size counts the schema's subschemas.
func (s *Schema) Size() int { return len(s.nodes) }

// PropertyNames returns the keys that the schema declares at any depth, in lower case.
func (s *Schema) PropertyNames() map[string]bool {
	names := map[string]bool{}
	for _, n := range s.nodes {
		for _, name := range n.Properties.Names {
			names[strings.ToLower(name)] = true
		}
	}
	return names
}

// NodeOf returns the node that was read from a part of the schema's JSON, or nil if that is no subschema.
func (s *Schema) NodeOf(source *tree.Value) *Node {
	if s.bySource == nil {
		s.bySource = make(map[*tree.Value]*Node, len(s.nodes))
		for _, n := range s.nodes {
			s.bySource[n.Source] = n
		}
	}
	return s.bySource[source]
}

// Node is one schema or subschema, in the terms of draft 2020-12.
type Node struct {
	// Source is the JSON that the node was read from, if any, and At is its place in the schema.
	Source *tree.Value
	At     *Place
	// Uses counts the references and parents that lead here.
	Uses int
	// Never marks the schema false.
	Never bool

	// Words holds the well-formed keywords that have no field here, and the
	// source of the conditions: not, if, contains and their like. It may be nil.
	Words   *tree.Value
	Types   []tree.Kind
	Enum    []*tree.Value // nil if there is neither enum nor const
	Pattern *Pattern

	Properties        Fields
	Required          []string
	PatternProperties []PatternField
	Additional        *Node
	PropertyNames     *Node
	Dependents        Fields // what holds of the object when it has a key

	Prefix   []*Node
	Items    *Node
	Contains *Node

	Refs                []*Node
	AllOf, AnyOf, OneOf []*Node
	Not, If, Then, Else *Node

	UnevaluatedProperties, UnevaluatedItems *Node

	shapes   []*Node
	isShaped bool
}

// Place is a position in a schema's JSON. The root is nil.
type Place struct {
	Parent *Place
	Key    string
}

func (p *Place) String() string {
	if p == nil {
		return "#"
	}
	return tree.Pointer(p.Parent.String(), tree.Clip(p.Key, 80))
}

// Fields are named subschemas, in order.
type Fields struct {
	Names []string
	nodes []*Node
	index map[string]int
}

// Get returns the subschema of a name, or nil.
func (f *Fields) Get(name string) *Node {
	if i, ok := f.index[name]; ok {
		return f.nodes[i]
	}
	return nil
}

// All ranges over the names and their subschemas.
func (f *Fields) All(yield func(string, *Node) bool) {
	for i, name := range f.Names {
		if !yield(name, f.nodes[i]) {
			return
		}
	}
}

func (f *Fields) set(name string, n *Node) {
	if i, ok := f.index[name]; ok {
		f.nodes[i] = n
		return
	}
	if f.index == nil {
		f.index = map[string]int{}
	}
	f.index[name], f.Names, f.nodes = len(f.nodes), append(f.Names, name), append(f.nodes, n)
}

// PatternField is the subschema of the keys that match a pattern.
type PatternField struct {
	Pattern *Pattern
	Node    *Node
}

// Member returns the subschemas that apply to an object's key.
func (n *Node) Member(key string) []*Node {
	var found []*Node
	if i, ok := n.Properties.index[key]; ok {
		found = n.Properties.nodes[i : i+1 : i+1]
	}
	for _, field := range n.PatternProperties {
		if field.Pattern.Match(key) {
			found = append(found, field.Node)
		}
	}
	if found == nil {
		return present(nil, n.Additional)
	}
	return found
}

// Item returns the subschema of an array's item, or nil.
func (n *Node) Item(index int) *Node {
	if index < len(n.Prefix) {
		return n.Prefix[index]
	}
	return n.Items
}

// Bound returns a numeric keyword, or the fallback.
func (n *Node) Bound(keyword string, fallback float64) float64 {
	if v := n.Words.Get(keyword); v != nil {
		return v.Float()
	}
	return fallback
}

// RequiredSet returns Required for looking up.
func (n *Node) RequiredSet() map[string]bool {
	set := make(map[string]bool, len(n.Required))
	for _, name := range n.Required {
		set[name] = true
	}
	return set
}

// Beside returns the subschemas that apply to the same value as n.
func (n *Node) Beside() []*Node {
	return present(slices.Concat(n.Refs, n.AllOf, n.AnyOf, n.OneOf, n.Dependents.nodes), n.Not, n.If, n.Then, n.Else)
}

// below returns the subschemas that apply to what the value holds.
func (n *Node) below() []*Node {
	found := present(nil, n.Additional, n.PropertyNames, n.Items, n.Contains, n.UnevaluatedItems, n.UnevaluatedProperties)
	for _, field := range n.PatternProperties {
		found = append(found, field.Node)
	}
	return slices.Concat(found, n.Properties.nodes, n.Prefix)
}

func present(list []*Node, nodes ...*Node) []*Node {
	for _, n := range nodes {
		if n != nil {
			list = append(list, n)
		}
	}
	return list
}

// Refuse returns the error for a schema that cannot be used.
func Refuse(format string, args ...any) error {
	return &abi.Error{Code: abi.CodeBadSchema, Message: fmt.Sprintf(format, args...)}
}
