package validate

import (
	"slices"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

func (v *Validator) accepts(n *graph.Node, value *tree.Value) bool { return v.fits(n, value, nil) }

// fits decides. If the value fits, the items or members that n has a rule for are marked in evaluated, which may be nil.
func (v *Validator) fits(n *graph.Node, value *tree.Value, evaluated []bool) bool {
	switch {
	case n == nil:
		return true
	case n.Never, n.Types != nil && !slices.ContainsFunc(n.Types, value.Is), !v.inEnum(n, value):
		return false
	}
	if n.Words != nil && n.Words.Keys != nil {
		trial := report{Validator: v}
		if trial.limits(n, value, ""); trial.raised > 0 {
			return false
		}
	}
	rest := n.UnevaluatedProperties
	if value.Kind == tree.Array {
		rest = n.UnevaluatedItems
	}
	var marks []bool
	if evaluated != nil || rest != nil {
		marks = make([]bool, len(value.Items))
	}
	if value.Kind == tree.Array && !v.itemsFit(n, value, marks) || value.Kind == tree.Object && !v.membersFit(n, value, marks) || !v.besideFits(n, value, marks) {
		return false
	}
	for i, marked := range marks {
		if !marked && !v.accepts(rest, value.Items[i]) {
			return false
		}
	}
	for i := range evaluated {
		evaluated[i] = evaluated[i] || marks[i] || rest != nil
	}
	return true
}

func (v *Validator) itemsFit(n *graph.Node, array *tree.Value, marks []bool) bool {
	contained := 0.0
	for i, item := range array.Items {
		if !v.accepts(n.Item(i), item) {
			return false
		}
		contains := n.Contains != nil && v.accepts(n.Contains, item)
		if contains {
			contained++
		}
		if marks != nil {
			marks[i] = contains || n.Item(i) != nil
		}
	}
	return n.Contains == nil || contained >= n.Bound("minContains", 1) && contained <= n.Bound("maxContains", contained)
}

func (v *Validator) membersFit(n *graph.Node, object *tree.Value, marks []bool) bool {
	for _, name := range n.Required {
		if object.Get(name) == nil {
			return false
		}
	}
	for i, key := range object.Keys {
		members := n.Member(key)
		if !v.allFit(members, object.Items[i], nil) || !v.fits(n.Dependents.Get(key), object, marks) ||
			n.PropertyNames != nil && !v.accepts(n.PropertyNames, tree.NewString(key)) {
			return false
		}
		if marks != nil && members != nil {
			marks[i] = true
		}
	}
	return true
}

// besideFits applies the subschemas that are about the value itself.
func (v *Validator) besideFits(n *graph.Node, value *tree.Value, marks []bool) bool {
	fitting := func(branches []*graph.Node, enough int) (count int) {
		for _, branch := range branches {
			if !v.rulesOut(branch, value) && v.fits(branch, value, marks) {
				if count++; count == enough && marks == nil {
					break
				}
			}
		}
		return count
	}
	if !v.allFit(n.Refs, value, marks) || !v.allFit(n.AllOf, value, marks) || n.Not != nil && v.accepts(n.Not, value) ||
		n.AnyOf != nil && fitting(n.AnyOf, 1) == 0 || n.OneOf != nil && fitting(n.OneOf, 2) != 1 {
		return false
	}
	if n.If != nil && v.fits(n.If, value, marks) {
		return v.fits(n.Then, value, marks)
	}
	return n.If == nil || v.fits(n.Else, value, marks)
}

func (v *Validator) allFit(nodes []*graph.Node, value *tree.Value, marks []bool) bool {
	for _, n := range nodes {
		if !v.fits(n, value, marks) {
			return false
		}
	}
	return true
}
