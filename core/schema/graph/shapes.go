package graph

import (
	"cmp"
	"slices"
	"strings"

	"odw-wasm/core/schema/tree"
)

// Past these bounds, shapes are loosened instead of multiplied.
const (
	maxProduct = 256
	maxMerging = 1_000_000
)

// All returns a node that needs each of the nodes that is not nil.
func All(nodes ...*Node) *Node { return combine(nodes, func(n *Node) *[]*Node { return &n.AllOf }) }

// Any returns a node that needs one of the nodes that is not nil.
func Any(nodes ...*Node) *Node { return combine(nodes, func(n *Node) *[]*Node { return &n.AnyOf }) }

func combine(nodes []*Node, list func(*Node) *[]*Node) *Node {
	switch nodes = slices.Compact(present(nil, nodes...)); len(nodes) {
	case 0:
		return nil
	case 1:
		return nodes[0]
	}
	n := &Node{At: nodes[0].At}
	*list(n) = nodes
	return n
}

// Kind returns the one type of a shape, or "" if it takes any value.
func (n *Node) Kind() tree.Kind {
	if len(n.Types) == 0 {
		return ""
	}
	return n.Types[0]
}

// Shapes returns the forms that a value of n can take. A shape has at most one type
// and no $ref, allOf, anyOf or oneOf; its conditions are in Words, unapplied.
// Shapes are for asking and for making up values. Only n itself decides what is valid.
// A nil node takes any value, and a node without shapes takes none.
func (s *Schema) Shapes(n *Node) []*Node {
	if n == nil {
		return []*Node{{}}
	}
	if !n.isShaped {
		n.shapes, n.isShaped = s.flatten(n), true
	}
	return n.shapes
}

func (s *Schema) flatten(n *Node) []*Node {
	if not := n.Words.Get("not"); n.Never || not.True() || not.Is(tree.Object) && not.Keys == nil {
		return nil
	}
	own := *n
	own.Refs, own.AllOf, own.AnyOf, own.OneOf = nil, nil, nil, nil
	if rest := n.UnevaluatedProperties; own.Additional == nil && rest != nil && !rest.Never {
		own.Additional = rest
	}
	var factors [][]*Node
	conditions := present(slices.Clone(n.Dependents.nodes), n.Then, n.Else)
	for _, part := range slices.Concat(n.Refs, n.AllOf) {
		factors = append(factors, s.Shapes(part))
	}
	for i, union := range [][]*Node{n.AnyOf, n.OneOf} {
		if union == nil {
			continue
		}
		var branches []*Node
		for _, branch := range union {
			if branches = append(branches, s.Shapes(branch)...); len(branches) > maxMerging/100 {
				branches = []*Node{{}}
				break
			}
		}
		// A union that only adds rules, such as "either key", stays a condition.
		keyword := []string{"anyOf", "oneOf"}[i]
		if len(branches) > 1 && n.Source != nil && !slices.ContainsFunc(branches, (*Node).hasForm) {
			own.Words = own.Words.Copy().Set(keyword, n.Source.Get(keyword))
			conditions = append(conditions, union...)
		} else {
			factors = append(factors, branches)
		}
	}
	s.declareConditional(&own, conditions)
	shapes := splitByType(&own)
	if len(factors) > 0 && !own.hasForm() && !own.HasRules() {
		// Passing the parts' shapes on keeps their identity, by which recursion is noticed.
		shapes, factors = factors[0], factors[1:]
	}
	for _, factor := range factors {
		shapes = s.product(shapes, factor)
	}
	return shapes
}

func (n *Node) hasForm() bool {
	return n.Types != nil || n.Enum != nil || n.impliedKind() != ""
}

// HasRules reports whether Required or Words rule out any value.
func (n *Node) HasRules() bool {
	return n.Required != nil || n.Words != nil && slices.ContainsFunc(n.Words.Keys, func(keyword string) bool { return !IsAnnotation(keyword) })
}

func (n *Node) impliedKind() tree.Kind {
	switch {
	case n.Properties.Names != nil || n.PatternProperties != nil || n.Additional != nil:
		return tree.Object
	case n.Items != nil || n.Prefix != nil:
		return tree.Array
	}
	return ""
}

// declareConditional adds the properties that only a condition mentions, as optional ones.
func (s *Schema) declareConditional(n *Node, conditions []*Node) {
	if len(conditions) == 0 {
		return
	}
	declared := n.Properties
	n.Properties = Fields{}
	for name, property := range declared.All {
		n.Properties.set(name, property)
	}
	var required []string
	for _, condition := range conditions {
		for _, shape := range s.Shapes(condition) {
			if s.merged += len(shape.Required); s.merged < maxMerging {
				required = append(required, shape.Required...)
			}
			for name, property := range shape.Properties.All {
				if s.merged++; declared.Get(name) == nil && s.merged < maxMerging {
					n.Properties.set(name, Any(n.Properties.Get(name), property))
				}
			}
		}
	}
	for _, name := range required {
		n.Properties.set(name, n.Declared(name))
	}
}

// splitByType returns a shape for each of n's types. The last is n itself, which the caller gives up.
func splitByType(n *Node) (shapes []*Node) {
	kinds := n.Types
	if kinds == nil {
		for _, v := range n.Enum {
			if !slices.Contains(kinds, v.Kind) {
				kinds = append(kinds, v.Kind)
			}
		}
	}
	if kinds == nil && n.Enum == nil {
		if n.impliedKind() == "" {
			return []*Node{n}
		}
		kinds = []tree.Kind{n.impliedKind()}
	}
	for i, kind := range kinds {
		shape := n
		if i < len(kinds)-1 {
			shape = new(*n)
		}
		shape.Types = kinds[i : i+1 : i+1]
		shape.Enum = slices.DeleteFunc(slices.Clone(n.Enum), func(v *tree.Value) bool { return !v.Is(kind) })
		if n.Enum == nil || len(shape.Enum) > 0 {
			shapes = append(shapes, shape)
		}
	}
	return shapes
}

func (s *Schema) product(left, right []*Node) (shapes []*Node) {
	if len(left) > 1 && len(right) > 1 && len(left)*len(right) > maxProduct {
		return []*Node{{}}
	}
	for _, a := range left {
		for _, b := range right {
			s.merged += 8 + a.weight() + b.weight()
			if s.merged > maxMerging {
				return []*Node{{}}
			}
			shapes = present(shapes, intersect(a, b))
		}
	}
	return shapes
}

func (n *Node) weight() int {
	return len(n.Properties.Names) + len(n.Required) + len(n.Enum) + len(n.Prefix) + len(n.PatternProperties)
}

// intersect returns a shape that takes at least what both take, or nil if that is nothing.
func intersect(a, b *Node) *Node {
	kind := cmp.Or(a.Kind(), b.Kind())
	if other := cmp.Or(b.Kind(), kind); other != kind {
		if min(kind, other) != tree.Integer || max(kind, other) != tree.Number {
			return nil
		}
		kind = tree.Integer
	}
	n := &Node{
		At: cmp.Or(b.At, a.At), Source: a.Source, Words: a.Words.Copy(), Enum: commonValues(a.Enum, b.Enum),
		Pattern:           cmp.Or(a.Pattern, b.Pattern),
		Required:          distinct(slices.Concat(a.Required, b.Required), func(name string) string { return name }),
		PatternProperties: slices.Concat(a.PatternProperties, b.PatternProperties),
		Additional:        All(a.Additional, b.Additional),
		PropertyNames:     All(a.PropertyNames, b.PropertyNames),
		Items:             All(a.Items, b.Items),
		Contains:          cmp.Or(a.Contains, b.Contains),
	}
	if kind != "" {
		n.Types = []tree.Kind{kind}
	}
	for keyword, v := range b.Words.Members {
		own, lower := n.Words.Get(keyword), strings.ToLower(keyword)
		if own == nil || strings.Contains(lower, "min") && v.Float() > own.Float() || strings.Contains(lower, "max") && v.Float() < own.Float() {
			n.Words.Set(keyword, v)
		}
	}
	for _, name := range slices.Concat(a.Properties.Names, b.Properties.Names) {
		n.Properties.set(name, All(a.Properties.Get(name), b.Properties.Get(name)))
	}
	for i := range max(len(a.Prefix), len(b.Prefix)) {
		n.Prefix = append(n.Prefix, All(a.Item(i), b.Item(i)))
	}
	if split := splitByType(n); len(split) > 0 {
		return split[0]
	}
	return nil
}

// Fold returns one object that takes what any of the objects takes.
// It requires only the keys that they all require.
func Fold(objects []*Node) *Node {
	if len(objects) == 1 {
		return objects[0]
	}
	n := &Node{Types: []tree.Kind{tree.Object}}
	choices, demands := map[string][]*Node{}, map[string]int{}
	var names []string
	var additional []*Node
	for _, object := range objects {
		for _, name := range slices.Concat(object.Properties.Names, object.Required) {
			if choices[name] == nil {
				names = append(names, name)
			}
			choices[name] = append(choices[name], object.Declared(name))
		}
		for _, name := range object.Required {
			demands[name]++
		}
		n.PatternProperties = append(n.PatternProperties, object.PatternProperties...)
		if object.Additional != nil && !object.Additional.Never {
			additional = append(additional, object.Additional)
		}
	}
	for _, name := range names {
		if n.Properties.set(name, Any(choices[name]...)); demands[name] == len(objects) {
			n.Required = append(n.Required, name)
		}
	}
	n.Additional = Any(additional...)
	return n
}

// Keys returns the names that an object declares or requires.
func (n *Node) Keys() []string {
	return distinct(slices.Concat(n.Properties.Names, n.Required), func(name string) string { return name })
}

// Declared returns the subschema of one of [Node.Keys].
func (n *Node) Declared(name string) *Node {
	if property := n.Properties.Get(name); property != nil {
		return property
	}
	return cmp.Or(All(n.Member(name)...), &Node{At: n.At})
}

// Annotation returns a keyword such as description from n, or from what n is only a name for.
func (n *Node) Annotation(keyword string) *tree.Value {
	if n == nil {
		return nil
	}
	if v := n.Words.Get(keyword); v != nil {
		return v
	}
	for _, part := range slices.Concat(n.Refs, n.AllOf) {
		if v := part.Annotation(keyword); v != nil {
			return v
		}
	}
	return nil
}
