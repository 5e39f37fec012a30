package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// maxViolations bounds the list that a model is asked to act on.
const maxViolations = 20

type report struct {
	*Validator
	found []abi.Violation
	// raised also counts the violations that were repeats or past the limit.
	raised int
}

func (r *report) add(path, format string, args ...any) {
	if r.raised++; len(r.found) >= maxViolations {
		return
	}
	if violation := (abi.Violation{Path: path, Message: fmt.Sprintf(format, args...)}); !slices.Contains(r.found, violation) {
		r.found = append(r.found, violation)
	}
}

func (r *report) check(n *graph.Node, value *tree.Value, path string) {
	if len(r.found) >= maxViolations || r.accepts(n, value) {
		return
	}
	before := r.raised
	if r.explain(n, value, path); r.raised > before {
		return
	}
	if n.UnevaluatedProperties != nil && value.Is(tree.Object) {
		r.add(path, "has a property that the schema does not describe; remove it")
	}
	if n.UnevaluatedItems != nil && value.Is(tree.Array) {
		r.add(path, "has an item that the schema does not describe; remove it")
	}
}

func (r *report) explain(n *graph.Node, value *tree.Value, path string) {
	switch {
	case n.Never:
		r.add(path, "is not allowed here; remove it")
		return
	case !r.inEnum(n, value):
		r.add(path, "must be %s, but is %s", choices(n.Enum), show(value))
		return
	case n.Types != nil && !slices.ContainsFunc(n.Types, value.Is):
		r.add(path, "must be %s, but is %s", kinds(n.Types), show(value))
		return
	}
	r.limits(n, value, path)
	switch value.Kind {
	case tree.Array:
		r.array(n, value, path)
	case tree.Object:
		r.object(n, value, path)
	}
	for _, part := range slices.Concat(n.Refs, n.AllOf) {
		r.check(part, value, path)
	}
	r.union(n.AnyOf, value, path)
	if fitting := r.union(n.OneOf, value, path); fitting > 1 {
		r.add(path, "must fit exactly one of these, but fits %d: %s", fitting, n.Source.Get("oneOf").Brief(300))
	}
	if n.Not != nil && r.accepts(n.Not, value) {
		r.add(path, "must not fit %s", n.Not.Source.Brief(200))
	}
	if n.If != nil && r.accepts(n.If, value) {
		r.check(n.Then, value, path)
	} else if n.If != nil {
		r.check(n.Else, value, path)
	}
}

func (r *report) object(n *graph.Node, value *tree.Value, path string) {
	for _, name := range n.Required {
		if value.Get(name) == nil {
			r.add(tree.Pointer(path, name), "the required property %q is missing%s", name, r.hint(n.Properties.Get(name)))
		}
	}
	for key, item := range value.Members {
		if len(r.found) >= maxViolations {
			return
		}
		at := tree.Pointer(path, key)
		for _, member := range n.Member(key) {
			if member.Never && member == n.Additional && n.Properties.Names != nil {
				r.add(at, "the property %q is not allowed; the properties are %s", tree.Clip(key, 80), tree.Clip(strings.Join(n.Properties.Names, ", "), 300))
			} else {
				r.check(member, item, at)
			}
		}
		if n.PropertyNames != nil && !r.accepts(n.PropertyNames, tree.NewString(key)) {
			r.add(at, "the name of this property must fit %s", n.PropertyNames.Source.Brief(200))
		}
		r.check(n.Dependents.Get(key), value, path)
	}
}

func (r *report) array(n *graph.Node, value *tree.Value, path string) {
	contained := 0
	for i, item := range value.Items {
		r.check(n.Item(i), item, path+"/"+strconv.Itoa(i))
		if n.Contains != nil && r.accepts(n.Contains, item) {
			contained++
		}
	}
	if n.Contains != nil {
		if contained == 0 && n.Words.Get("minContains") == nil {
			r.add(path, "must have an item that fits %s", n.Contains.Source.Brief(200))
		}
		r.count(n, "Contains", contained, "items that fit "+n.Contains.Source.Brief(200), path)
	}
}

// union explains the branch that the value was meant for, and returns how many fit.
func (r *report) union(branches []*graph.Node, value *tree.Value, path string) (fitting int) {
	var near [][]abi.Violation // of the branches with the fewest violations
	var tagName string
	var tagValues []*tree.Value
	for _, branch := range branches {
		if r.rulesOut(branch, value) {
			if tag := r.tags.of(branch); tagName == "" || tagName == tag.name {
				tagName, tagValues = tag.name, append(tagValues, tag.values...)
			}
			continue
		}
		trial := report{Validator: r.Validator}
		if trial.check(branch, value, path); trial.raised == 0 {
			fitting++
		} else if r.takesKind(branch, value) {
			if near == nil || len(trial.found) < len(near[0]) {
				near = [][]abi.Violation{trial.found}
			} else if len(trial.found) == len(near[0]) {
				near = append(near, trial.found)
			}
		}
	}
	switch {
	case fitting > 0 || branches == nil:
	case len(near) == 0 && tagName != "":
		r.add(tree.Pointer(path, tagName), "must be %s, but is %s", choices(tagValues), show(value.Get(tagName)))
	case len(near) == 0:
		r.add(path, "must be %s, but is %s", r.wanted(graph.Any(branches...)), show(value))
	case len(near) == 1:
		for _, violation := range near[0] {
			r.add(violation.Path, "%s", violation.Message)
		}
	default:
		var ways []string
		for _, found := range near[:min(len(near), 4)] {
			way := tree.Clip(found[0].Message, 200)
			if found[0].Path != path {
				way = "at " + found[0].Path + ", " + way
			}
			ways = append(ways, way)
		}
		r.add(path, "fits none of the allowed forms; mend one of these: %s", strings.Join(ways, "; or "))
	}
	return fitting
}

func (r *report) takesKind(n *graph.Node, value *tree.Value) bool {
	return slices.ContainsFunc(r.Schema.Shapes(n), func(shape *graph.Node) bool {
		return shape.Kind() == "" || value.Is(shape.Kind()) && r.inEnum(shape, value)
	})
}
