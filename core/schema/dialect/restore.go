package dialect

import (
	"slices"
	"strings"

	"odw-wasm/core/schema/extract"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
	"odw-wasm/core/schema/validate"
)

// form is how a value travels.
type form int

const (
	direct  form = iota // as itself, though its parts may not
	text                // as JSON in a string
	pairs               // an object, as a list of {key, value}
	union               // as one of the branches
	wrapped             // as the one property of an object
)

// plan records how a subschema was rewritten.
type plan struct {
	form form
	node *graph.Node
	// kind is the type that the model sends, or "" for any.
	kind tree.Kind
	// choices gives the meaning of each value of the enum that was sent.
	choices map[string]*tree.Value
	// fields are by the name that was sent.
	fields map[string]*field
	prefix []*plan
	// items is for an array's items, an object's undeclared keys, or what is wrapped.
	items    *plan
	branches []*plan
}

func (p *plan) rewrites(seen map[*plan]bool) bool {
	if p == nil || seen[p] {
		return false
	}
	seen[p] = true
	parts := slices.Concat(p.prefix, p.branches, []*plan{p.items})
	for sent, f := range p.fields {
		if parts = append(parts, f.plan); sent != f.name || f.absence != omitted {
			return true
		}
	}
	for word, meaning := range p.choices {
		if p.kind == tree.String && (!meaning.Is(tree.String) || meaning.Text != word) {
			return true
		}
	}
	return p.form != direct && p.form != union || slices.ContainsFunc(parts, func(part *plan) bool { return part.rewrites(seen) })
}

// absence is how a required property says that the key is left out.
type absence int

const (
	omitted absence = iota
	nullValue
	emptyList
)

type field struct {
	name     string
	plan     *plan
	absence  absence
	required bool // in what was sent
	spread   bool // its entries are further keys of the object
}

// maxTrials bounds the branches of a union that are tried on one value.
const maxTrials = 8

type restorer struct {
	*validate.Validator
	// restored keeps nested unions from multiplying the work.
	restored map[attempt]*tree.Value
}

type attempt struct {
	plan  *plan
	value *tree.Value
}

// Restore undoes the conversion on a reply. What is not in the form that was
// asked for is left as it is: a model that saw the schema in its prompt may answer
// in the original form, and validation reports the rest. A nil conversion changes nothing.
func (c *Conversion) Restore(v *validate.Validator, reply *tree.Value) *tree.Value {
	if c == nil || !c.rewrites {
		return reply
	}
	return (&restorer{Validator: v}).restore(c.plan, reply)
}

func (r *restorer) restore(p *plan, v *tree.Value) *tree.Value {
	switch {
	case p == nil:
	case p.form == wrapped:
		if outer := unquoted(v); len(outer.Keys) == 1 && outer.Keys[0] == wrapperKey {
			v = outer.Items[0]
		}
		return r.restore(p.items, v)
	case p.form == union:
		return r.union(p, v)
	case !v.Is(p.kind):
		if inner := unquoted(v); inner.Is(p.kind) {
			return r.restore(p, inner)
		}
	case p.form == text:
		if inner := Embedded(v.Text); inner != nil && r.takes(p.node, inner) {
			return inner
		}
	case p.form == pairs:
		return r.pairs(p, v)
	case p.choices != nil:
		if meaning := p.choices[choiceKey(v)]; meaning != nil && v.Is(tree.String) {
			return meaning
		}
	case p.fields != nil:
		return r.object(p, v)
	case p.items != nil:
		out := tree.NewArray(make([]*tree.Value, len(v.Items))...)
		for i, item := range v.Items {
			if i < len(p.prefix) {
				out.Items[i] = r.restore(p.prefix[i], item)
			} else {
				out.Items[i] = r.restore(p.items, item)
			}
		}
		return out
	}
	return v
}

// unquoted returns the container that a model sent as JSON text of its own accord, or else v.
func unquoted(v *tree.Value) *tree.Value {
	if v.Is(tree.String) {
		if inner := Embedded(v.Text); inner != nil && inner.Kind.Container() {
			return inner
		}
	}
	return v
}

// takes tells JSON text from a string that a model left unquoted, such as 42 where no number is allowed.
func (r *restorer) takes(n *graph.Node, v *tree.Value) bool {
	return slices.ContainsFunc(r.Schema.Shapes(n), func(shape *graph.Node) bool { return shape.Kind() == "" || v.Is(shape.Kind()) })
}

// Embedded returns the JSON that a string holds, or nil.
func Embedded(s string) *tree.Value {
	value, err := tree.Parse(s)
	if trimmed := strings.TrimSpace(s); err != nil && (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) {
		return extract.Whole(trimmed)
	}
	return value
}

func (r *restorer) object(p *plan, v *tree.Value) *tree.Value {
	out := tree.NewObject()
	for key, item := range v.Members {
		f := p.fields[key]
		switch {
		case f == nil:
			out.Set(key, r.restore(p.items, item))
		case f.absence == nullValue && item.Is(tree.Null), f.absence == emptyList && item.Is(tree.Array) && len(item.Items) == 0:
		case f.absence == emptyList && item.Is(tree.Array) && len(item.Items) == 1 && f.plan.takesAsItem(item):
			out.Set(f.name, r.restore(f.plan, item.Items[0]))
		case !f.spread:
			out.Set(f.name, r.restore(f.plan, item))
		default:
			entries := r.restore(f.plan, item)
			if !entries.Is(tree.Object) && !entries.Is(tree.Null) {
				out.Set(key, entries)
			}
			for name, entry := range entries.Members {
				if out.Get(name) == nil {
					out.Set(name, entry)
				}
			}
		}
	}
	return out
}

// takesAsItem tells a list that holds the optional value from one that is the value.
func (p *plan) takesAsItem(list *tree.Value) bool {
	if p.form == union {
		return slices.ContainsFunc(p.branches, func(branch *plan) bool { return branch.takesAsItem(list) })
	}
	return p.kind != tree.Array || unquoted(list.Items[0]).Is(tree.Array)
}

func (r *restorer) pairs(p *plan, list *tree.Value) *tree.Value {
	out := tree.NewObject()
	for _, pair := range list.Items {
		key, value := pair.Get(pairKey), pair.Get(pairValue)
		if !key.Is(tree.String) || value == nil {
			return list
		}
		out.Set(key.Text, r.restore(p.items, value))
	}
	return out
}

// union restores by the branch that the reply matches best, and among equals by the first that gives a valid value.
func (r *restorer) union(p *plan, v *tree.Value) *tree.Value {
	var best []*plan
	top := mismatch + 1
	for _, branch := range p.branches {
		if score := branch.match(v); score > top {
			best, top = []*plan{branch}, score
		} else if score == top {
			best = append(best, branch)
		}
	}
	if len(best) == 0 {
		if inner := unquoted(v); inner != v && !r.Accepts(p.node, v) {
			return r.union(p, inner)
		}
		return v
	}
	if len(best) == 1 {
		return r.restore(best[0], v)
	}
	key := attempt{p, v}
	if r.restored == nil {
		r.restored = map[attempt]*tree.Value{}
	}
	if r.restored[key] == nil {
		for i, branch := range best[:min(len(best), maxTrials)] {
			restored := r.restore(branch, v)
			valid := r.Accepts(p.node, restored)
			if valid || i == 0 {
				r.restored[key] = restored
			}
			if valid {
				break
			}
		}
	}
	return r.restored[key]
}

// How well a reply matches a branch, judged without going deeper than its keys.
const (
	mismatch = iota
	sameKind
	moreKeys
	sameKeys
	sameChoice
)

// offers reports whether v is one of the choices, in any capitals.
func (p *plan) offers(v *tree.Value) bool {
	if p.match(v) != mismatch {
		return true
	}
	for word := range p.choices {
		if v.Is(tree.String) && strings.EqualFold(word, v.Text) {
			return true
		}
	}
	return false
}

func (p *plan) match(v *tree.Value) int {
	switch {
	case p.kind != "" && !v.Is(p.kind), p.choices != nil && p.choices[choiceKey(v)] == nil:
		return mismatch
	case p.choices != nil:
		return sameChoice
	case p.fields == nil:
		return sameKeys
	}
	for sent, f := range p.fields {
		item := v.Get(sent)
		if item == nil && f.required || item != nil && f.absence == omitted && f.plan.choices != nil && !f.plan.offers(item) {
			return sameKind
		}
	}
	for _, key := range v.Keys {
		if p.fields[key] == nil && p.items == nil {
			return moreKeys
		}
	}
	return sameKeys
}
