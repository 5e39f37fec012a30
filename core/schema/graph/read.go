package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/core/schema/tree"
)

const (
	// Faults past this many are left out.
	maxFaults = 100
	// maxPatternSize bounds the patterns' length times their counts, since {n} is written out n times.
	maxPatternSize = 20 << 20
	// maxTranslated bounds their length as Go spells them.
	maxTranslated = 2 << 20
)

type reader struct {
	*Schema
	index
	// oldDraft marks draft 7 and before, where $ref hides the keywords beside it.
	oldDraft bool
	read     map[visit]*Node
	patterns map[string]*Pattern
	queue    []pending

	patternSize, patternRoom int
}

// visit is a subschema under one binding of the dynamic anchors.
type visit struct {
	source *tree.Value
	scope  *scope
}

type pending struct {
	node  *Node
	scope *scope
}

// Read never fails on a malformed part, which it leaves out and lists in Faults.
// It fails on a schema that would take unbounded work.
func Read(source *tree.Value) (*Schema, error) {
	r := &reader{Schema: &Schema{}, read: map[visit]*Node{}, patterns: map[string]*Pattern{}, patternRoom: maxTranslated}
	r.oldDraft = strings.Contains(source.Get("$schema").Str(), "/draft-0")
	r.indexAll(source)
	r.Root = r.node(source, nil, &scope{})
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		if len(r.nodes) > maxExpansion {
			return nil, errExpansion()
		}
		r.fill(r.queue[0].node, r.queue[0].scope)
		if r.patternSize > maxPatternSize {
			return nil, Refuse("the schema's patterns are too large with their {n} counts written out")
		}
	}
	return r.Schema, r.checkReferences()
}

func (r *reader) fault(at *Place, format string, args ...any) {
	if len(r.Faults) < maxFaults {
		r.Faults = append(r.Faults, at.String()+": "+fmt.Sprintf(format, args...))
	}
}

// node returns the node of a subschema, which is filled in later.
func (r *reader) node(source *tree.Value, at *Place, outer *scope) *Node {
	key := visit{source, outer.enter(r.homes[source])}
	n := r.read[key]
	if n == nil {
		n = &Node{Source: source, At: at}
		r.read[key], r.nodes, r.queue = n, append(r.nodes, n), append(r.queue, pending{n, key.scope})
	}
	n.Uses++
	r.Shares = r.Shares || n.Uses > 1
	return n
}

func (r *reader) fill(n *Node, scope *scope) {
	source := n.Source
	switch {
	case source.Is(tree.Boolean):
		n.Never = !source.True()
		return
	case tree.Kind(source.Str()).Known():
		source = tree.Typed(tree.Kind(source.Text))
	case !source.Is(tree.Object):
		r.fault(n.At, "%s is not a schema; write an object such as {\"type\":\"string\"}", source.Brief(40))
		return
	}
	onlyRef := r.oldDraft && source.Get("$ref") != nil
	for keyword, v := range upgrade(source).Members {
		switch form := formOf(keyword); {
		case onlyRef && keyword != "$ref" && !IsAnnotation(keyword):
		case form == "":
			if meant := Intended(keyword); meant != "" && source.Get(meant) == nil {
				r.fault(n.At, "%q is not a keyword; did you mean %q?", keyword, meant)
			} else if tree.Kind(v.Str()).Known() && !slices.ContainsFunc(source.Keys, isRule) {
				r.fault(n.At, "%q is not a keyword; inside JSON Schema a field goes under \"properties\"", tree.Clip(keyword, 80))
			}
		case form.fits(v):
			r.keyword(n, keyword, v, scope)
		case !IsAnnotation(keyword):
			r.fault(n.At, "%q must be %s, not %s", keyword, form, v.Brief(40))
		}
	}
	if source.Get("nullable").True() {
		if n.Types != nil && !slices.Contains(n.Types, tree.Null) {
			n.Types = append(n.Types, tree.Null)
		}
		if n.Enum != nil {
			n.Enum = append(slices.Clip(n.Enum), tree.NewNull())
		}
	}
	n.Enum = distinct(n.Enum, (*tree.Value).Identity)
	n.Required = distinct(n.Required, func(name string) string { return name })
}

// upgrade respells the keywords of older drafts.
func upgrade(source *tree.Value) *tree.Value {
	if !source.Get("required").Is(tree.Boolean) && !source.Get("items").Is(tree.Array) && source.Get("additionalItems") == nil &&
		source.Get("exclusiveMinimum") == nil && source.Get("exclusiveMaximum") == nil {
		return source
	}
	out := tree.NewObject()
	for keyword, v := range source.Members {
		switch {
		case keyword == "required" && v.Is(tree.Boolean): // the parent reads it
		case (keyword == "exclusiveMinimum" || keyword == "exclusiveMaximum") && v.Is(tree.Boolean):
		case keyword == "minimum" && source.Get("exclusiveMinimum").True():
			out.Set("exclusiveMinimum", v)
		case keyword == "maximum" && source.Get("exclusiveMaximum").True():
			out.Set("exclusiveMaximum", v)
		case keyword == "items" && v.Is(tree.Array):
			if len(v.Items) > 0 {
				out.Set("prefixItems", v)
			}
		case keyword == "additionalItems":
			if source.Get("items").Is(tree.Array) {
				out.Set("items", v)
			}
		default:
			out.Set(keyword, v)
		}
	}
	return out
}

func (r *reader) keyword(n *Node, keyword string, v *tree.Value, scope *scope) {
	at := &Place{n.At, keyword}
	one := func() *Node { return r.node(v, at, scope) }
	named := func(name string, item *tree.Value) *Node { return r.node(item, &Place{at, name}, scope) }
	many := func() (nodes []*Node) {
		for i, item := range v.Items {
			nodes = append(nodes, named(strconv.Itoa(i), item))
		}
		return nodes
	}
	switch keyword {
	case "type":
		r.types(n, v)
	case "enum":
		n.Enum = commonValues(n.Enum, append([]*tree.Value{}, v.Items...))
	case "const":
		n.Enum = commonValues(n.Enum, []*tree.Value{v})
	case "pattern":
		if n.Pattern = r.pattern(n.At, v.Text); n.Pattern != nil {
			n.addWord(keyword, v)
		}
	case "required":
		n.Required = append(n.Required, names(v)...)
	case "properties":
		for name, item := range v.Members {
			if n.Properties.set(name, named(name, item)); item.Get("required").True() {
				n.Required = append(n.Required, name)
			}
		}
	case "patternProperties":
		for source, item := range v.Members {
			if pattern := r.pattern(n.At, source); pattern != nil {
				n.PatternProperties = append(n.PatternProperties, PatternField{pattern, named(source, item)})
			}
		}
	case "dependencies", "dependentRequired", "dependentSchemas":
		for name, item := range v.Members {
			dependent := &Node{Required: names(item)}
			if !formNames.fits(item) {
				dependent = named(name, item)
			}
			n.Dependents.set(name, All(n.Dependents.Get(name), dependent))
		}
		n.addWord(keyword, v)
	case "additionalProperties":
		n.Additional = one()
	case "items":
		n.Items = one()
	case "prefixItems":
		n.Prefix = many()
	case "allOf":
		n.AllOf = many()
	case "anyOf":
		n.AnyOf = many()
	case "oneOf":
		n.OneOf = many()
	case "$ref", "$dynamicRef", "$recursiveRef":
		if target := r.resolve(n.Source, v.Text, scope, keyword == "$dynamicRef"); target != nil {
			n.Refs = append(n.Refs, r.node(target, r.places[target], scope))
		} else {
			r.fault(n.At, "the reference %s leads to nothing in this schema, and none is fetched", v.Brief(120))
		}
	case "$defs", "definitions", "$schema", "$id", "$anchor", "$dynamicAnchor", "$comment", "nullable", "contentSchema":
	default:
		if slot := n.condition(keyword); slot != nil {
			*slot = one()
		}
		n.addWord(keyword, v)
	}
}

func (n *Node) addWord(keyword string, v *tree.Value) {
	if n.Words == nil {
		n.Words = tree.NewObject()
	}
	n.Words.Set(keyword, v)
}

func (n *Node) condition(keyword string) **Node {
	switch keyword {
	case "not":
		return &n.Not
	case "if":
		return &n.If
	case "then":
		return &n.Then
	case "else":
		return &n.Else
	case "contains":
		return &n.Contains
	case "propertyNames":
		return &n.PropertyNames
	case "unevaluatedItems":
		return &n.UnevaluatedItems
	case "unevaluatedProperties":
		return &n.UnevaluatedProperties
	}
	return nil
}

func (r *reader) types(n *Node, v *tree.Value) {
	listed := names(v)
	if v.Is(tree.String) {
		listed = []string{v.Text}
	}
	for _, name := range listed {
		kind := tree.Kind(strings.ToLower(name))
		if !kind.Known() {
			n.Types = nil
			r.fault(n.At, "%q is not a type; use %s", tree.Clip(name, 40), TypeNames)
			return
		}
		if !slices.Contains(n.Types, kind) {
			n.Types = append(n.Types, kind)
		}
	}
}

func (r *reader) pattern(at *Place, source string) *Pattern {
	if known := r.patterns[source]; known != nil {
		return known
	}
	pattern, err := compilePattern(source, &r.Effort, &r.patternRoom)
	if err != nil {
		r.fault(at, "the pattern %q cannot be read: %s", tree.Clip(source, 80), tree.Clip(err.Error(), 120))
		return nil
	}
	r.patterns[source] = pattern
	r.patternSize += len(source) * min(pattern.MaxCount, 1000)
	return pattern
}

func names(list *tree.Value) (texts []string) {
	for _, item := range list.Items {
		texts = append(texts, item.Text)
	}
	return texts
}

// distinct drops repeats from a list that the caller owns.
func distinct[T any](list []T, identity func(T) string) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		key := identity(item)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// commonValues intersects two enums, of which nil allows everything.
func commonValues(a, b []*tree.Value) []*tree.Value {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	allowed := map[string]bool{}
	for _, v := range b {
		allowed[v.Identity()] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(v *tree.Value) bool { return !allowed[v.Identity()] })
}
