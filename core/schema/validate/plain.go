package validate

import (
	"slices"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// plainlyFits is the short cut for the usual schema, which has no conditions. For any
// other, false means only that the library must decide, at many times the cost.
func (v *Validator) plainlyFits(n *graph.Node, value *tree.Value) bool {
	switch {
	case n == nil:
		return true
	case n.Never, n.Conditional(),
		n.Types != nil && !slices.ContainsFunc(n.Types, value.Is),
		!v.inEnum(n, value):
		return false
	}
	if n.Words != nil && n.Words.Keys != nil {
		trial := report{Validator: v}
		if trial.limits(n, value, ""); trial.raised > 0 {
			return false
		}
	}
	for _, name := range n.Required {
		if value.Kind == tree.Object && value.Get(name) == nil {
			return false
		}
	}
	for i, item := range value.Items {
		if value.Kind == tree.Array {
			if !v.plainlyFits(n.Item(i), item) {
				return false
			}
		} else if !v.plainlyFitsAll(n.Member(value.Keys[i]), item) {
			return false
		}
	}
	return v.plainlyFitsAll(n.Refs, value) && v.plainlyFitsAll(n.AllOf, value) && (n.AnyOf == nil ||
		slices.ContainsFunc(n.AnyOf, func(branch *graph.Node) bool { return !v.rulesOut(branch, value) && v.plainlyFits(branch, value) }))
}

func (v *Validator) plainlyFitsAll(nodes []*graph.Node, value *tree.Value) bool {
	for _, n := range nodes {
		if !v.plainlyFits(n, value) {
			return false
		}
	}
	return true
}
