package validate

import (
	"slices"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// Overlapping branches of a recursive schema cost time exponential in the value's depth.
// This file keeps the usual such schemas cheap, and counts the steps of the others beforehand.

const (
	// A check may take freeSteps, and stepsPerValue for each value in what is checked.
	freeSteps     = 100_000
	stepsPerValue = 300
	// A longer enum is looked up in a set.
	scannedChoices = 16
)

// tag is a property whose few values tell a union's branch from the others.
type tag struct {
	name   string
	values []*tree.Value
}

// tags remembers the tag of each branch, which may be nil.
type tags map[*graph.Node]*tag

func (t tags) of(branch *graph.Node) *tag {
	for len(branch.Refs) == 1 && branch.Properties.Names == nil {
		branch = branch.Refs[0]
	}
	found, known := t[branch]
	if known {
		return found
	}
	for name, property := range branch.Properties.All {
		if count := len(property.Enum); count > 0 && count <= 32 && (found == nil || count < len(found.values)) {
			found = &tag{name, property.Enum}
		}
	}
	t[branch] = found
	return found
}

// rulesOut reports whether a union's branch has a tag that the value contradicts.
func (v *Validator) rulesOut(branch *graph.Node, value *tree.Value) bool {
	tag := v.tags.of(branch)
	return tag != nil && value.Get(tag.name) != nil && !among(tag.values, value.Get(tag.name))
}

func among(values []*tree.Value, value *tree.Value) bool {
	return slices.ContainsFunc(values, value.Equal)
}

// inEnum reports whether a node has no enum, or one with the value.
func (v *Validator) inEnum(n *graph.Node, value *tree.Value) bool {
	if len(n.Enum) <= scannedChoices {
		return n.Enum == nil || among(n.Enum, value)
	}
	if v.enums[n] == nil {
		v.enums[n] = make(map[string]bool, len(n.Enum))
		for _, choice := range n.Enum {
			v.enums[n][choice.Identity()] = true
		}
	}
	return v.enums[n][value.Identity()]
}

// meter counts down the steps that a check may take.
type meter struct {
	*Validator
	steps int
}

func (v *Validator) affordable(n *graph.Node, value *tree.Value) bool {
	if !v.Schema.Shares && v.Schema.Size() <= stepsPerValue {
		return true
	}
	m := meter{v, freeSteps + stepsPerValue*value.Size()}
	m.spend(n, value)
	return m.steps >= 0
}

// spend visits every pair of subschema and value that a check might.
func (m *meter) spend(n *graph.Node, value *tree.Value) {
	if n == nil || m.steps < 0 {
		return
	}
	m.steps--
	if n.Types != nil && !slices.ContainsFunc(n.Types, value.Is) {
		return
	}
	firstBranch := len(n.Refs) + len(n.AllOf)
	for i, other := range n.Beside() {
		if isBranch := i >= firstBranch && i < firstBranch+len(n.AnyOf)+len(n.OneOf); !isBranch || !m.rulesOut(other, value) {
			m.spend(other, value)
		} else {
			m.steps--
		}
	}
	for i, item := range value.Items {
		m.steps -= 1 + len(n.PatternProperties)
		if value.Kind == tree.Array {
			m.spend(n.Item(i), item)
			m.spend(n.Contains, item)
			m.spend(n.UnevaluatedItems, item)
			continue
		}
		for _, member := range n.Member(value.Keys[i]) {
			m.spend(member, item)
		}
		if n.PropertyNames != nil {
			m.spend(n.PropertyNames, tree.NewString(value.Keys[i]))
		}
		m.spend(n.UnevaluatedProperties, item)
	}
}
