package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

const (
	defaultDepth = 30
	maxNotes     = 200
	// wrapperKey holds a root that is not an object.
	wrapperKey = "value"
)

// Conversion is a schema in a target's dialect, with the way back.
type Conversion struct {
	Notes []string
	// schema gives way to text once that is asked for, which decoding never does.
	schema *tree.Value
	text   []byte
	plan   *plan
	// rewrites says that some value travels in another form than its own.
	rewrites bool
}

// JSON returns the schema. Callers must not change it.
func (c *Conversion) JSON() []byte {
	if c.text == nil {
		c.text, c.schema = c.schema.JSON(), nil
	}
	return c.text
}

// part is a converted subschema.
type part struct {
	schema *tree.Value
	plan   *plan
}

type converter struct {
	rules
	source *graph.Schema
	notes  []string

	// room is what is left of the bytes that the output may take. Once it is
	// spent, containers are no longer spelled out and descriptions are left off.
	room                                                          int
	properties, optional, unions, branches, enumValues, nameBytes int

	open        map[*graph.Node]bool
	defined     map[*graph.Node]part
	definitions *tree.Value
	defNames    names
	briefs      map[*tree.Value]string
	// quoteRoom bounds the work on quotations, which are made before they take any room.
	quoteRoom int
}

// Convert rewrites a schema for a target. The root that it gives is always a plain object.
// A tool's schema stands for its arguments, so one that says nothing is an object with none.
func Convert(source *graph.Schema, target string, tool bool) (*Conversion, error) {
	r, err := rulesOf(target)
	if err != nil {
		return nil, err
	}
	r.maxDepth = cmp.Or(r.maxDepth, defaultDepth)
	// The room for writing references out grows with the schema, not with their expansion.
	for room := cmp.Or(r.maxBytes, 256<<10+8*source.Root.Source.Length()); ; room = room * 3 / 4 {
		c := converter{
			rules: r, source: source, room: room, quoteRoom: room, open: map[*graph.Node]bool{}, defined: map[*graph.Node]part{},
			definitions: tree.NewObject(), defNames: names{}, briefs: map[*tree.Value]string{},
		}
		root := c.root(tool)
		if c.definitions.Keys != nil {
			root.schema.Set("$defs", c.definitions)
		}
		out := &Conversion{Notes: c.notes, schema: root.schema, plan: root.plan, rewrites: root.plan.rewrites(map[*plan]bool{})}
		if r.maxBytes == 0 || len(out.JSON()) <= r.maxBytes || room == 0 {
			return out, nil
		}
	}
}

func within(count, limit int) bool { return limit == 0 || count <= limit }

func (c *converter) note(n *graph.Node, format string, args ...any) {
	switch {
	case len(c.notes) < maxNotes:
		if note := n.At.String() + ": " + fmt.Sprintf(format, args...); !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	case len(c.notes) == maxNotes:
		c.notes = append(c.notes, "further rewrites are not listed")
	}
}

func (c *converter) root(tool bool) part {
	n := c.source.Root
	shapes := c.source.Shapes(n)
	objects := slices.DeleteFunc(slices.Clone(shapes), func(shape *graph.Node) bool {
		return shape.Enum != nil || shape.Kind() != tree.Object && (!tool || shape.Kind() != "")
	})
	if tool && len(shapes) == 0 {
		objects = []*graph.Node{{}}
	}
	if len(objects) > 0 && (tool || len(objects) == len(shapes)) {
		object := *graph.Fold(objects)
		object.Types = []tree.Kind{tree.Object}
		if len(object.Keys()) == 0 && object.Additional == nil && !tool && n.Source.Get("properties") == nil {
			object.Additional = &graph.Node{}
		}
		if c.fits(&object, 0) {
			root := part{tree.Typed(tree.Object), &plan{node: n, kind: tree.Object}}
			hints := c.object(&object, root, 1)
			if len(objects) > 1 {
				c.note(n, "the union at the root is folded into one object")
				hints = append(hints, combinations(objects))
			}
			c.finish(&object, root, hints)
			c.annotate(n, root, &object)
			return root
		}
	}
	c.note(n, "the root is wrapped in an object, as its property %q", wrapperKey)
	c.properties, c.nameBytes = c.properties+1, c.nameBytes+len(wrapperKey)
	inner := c.node(n, 1, false)
	return part{c.record([]string{wrapperKey}, inner.schema), &plan{form: wrapped, items: inner.plan}}
}

// combinations tells the model which keys of a folded union go together, and what for.
func combinations(objects []*graph.Node) string {
	var sets []string
	for _, object := range objects[:min(len(objects), 40)] {
		var keys []string
		required := object.RequiredSet()
		for _, name := range object.Keys() {
			if enum := object.Declared(name).Enum; len(enum) == 1 {
				name += "=" + enum[0].Brief(60)
			} else if !required[name] {
				name += "?"
			}
			keys = append(keys, name)
		}
		purpose := prefixed(": ", tree.Clip(object.Words.Get("description").Str(), 400))
		sets = append(sets, "("+tree.Clip(strings.Join(keys, ", "), 400)+purpose+")")
	}
	return "Use one of these sets of properties: " + strings.Join(sets, " or ") + "."
}

// node converts a subschema that lies inside depth containers.
// With nullIsAbsent it also takes null, which stands for a key left out.
func (c *converter) node(n *graph.Node, depth int, nullIsAbsent bool) part {
	shapes := coalesce(c.source.Shapes(n))
	if len(shapes) == 0 {
		c.note(n, "no value fits this part, so it is sent without rules")
		shapes = []*graph.Node{{At: n.At}}
	}
	c.room -= 24 * len(shapes)
	var p part
	if len(shapes) == 1 && !nullIsAbsent {
		p = c.shape(shapes[0], depth)
	} else {
		p = c.union(n, shapes, depth, nullIsAbsent)
	}
	c.annotate(n, p, shapes...)
	return p
}

// shape converts one form of a value.
func (c *converter) shape(n *graph.Node, depth int) part {
	kind := n.Kind()
	p := part{tree.Typed(kind), &plan{node: n, kind: kind}}
	var hints []string
	switch {
	case kind == "" && c.needsType:
		return c.asText(n, "any value")
	case kind == "":
		p.schema = tree.NewObject()
	case kind == tree.Null && (c.nulls == nullUnknown || c.nulls == nullAsFlag):
		return c.nullMarker(n)
	case kind == tree.Null:
	case n.Enum != nil:
		p, hints = c.enum(n)
	case kind.Container():
		return c.container(n, depth)
	}
	c.finish(n, p, hints)
	return p
}

func (c *converter) container(n *graph.Node, depth int) part {
	if known, ok := c.defined[n]; ok {
		return c.reference(known)
	}
	if c.open[n] && !c.refs || !c.fits(n, depth) {
		return c.opaque(n, "is too deep, too large or recursive for the target")
	}
	if c.isFreeForm(n) {
		return c.opaque(n, "")
	}
	p := part{tree.Typed(n.Kind()), &plan{node: n, kind: n.Kind()}}
	shared := c.refs && (n.Uses > 1 || c.open[n])
	if shared {
		name := c.defNames.like(definitionName(n))
		c.nameBytes += len(name)
		c.definitions.Set(name, p.schema)
		c.defined[n] = part{tree.NewString("#/$defs/" + name), p.plan}
	}
	c.open[n] = true
	if n.Kind() == tree.Array {
		c.finish(n, p, c.array(n, p, depth+1))
	} else {
		c.finish(n, p, c.object(n, p, depth+1))
	}
	delete(c.open, n)
	if shared {
		return c.reference(c.defined[n])
	}
	return p
}

func (c *converter) reference(to part) part {
	return part{tree.NewObject().Set("$ref", to.schema), to.plan}
}

// fits reports whether a container can be spelled out within the target's limits.
func (c *converter) fits(n *graph.Node, depth int) bool {
	// The margins are for the names that this package adds.
	keys, levels, bytes := n.Keys(), 1, 100
	for _, key := range keys {
		bytes += len(key) + 8
	}
	if n.Kind() == tree.Object && c.needsPairs(n) || c.hasMaybeLists() {
		levels = 3
	}
	return c.room > bytes && depth+levels <= c.maxDepth &&
		within(c.properties+len(keys)+3, c.maxProperties) && within(c.nameBytes+bytes, c.maxNameBytes)
}

// isFreeForm reports whether a container says nothing of its content, on a target that needs to be told.
func (c *converter) isFreeForm(n *graph.Node) bool {
	if n.Kind() == tree.Array {
		return c.needsType && c.takesAnything(itemsOf(n))
	}
	if !c.closesObjects() || len(c.sendableKeys(n)) > 0 {
		return false
	}
	if extras := extrasOf(n); extras != nil {
		return c.takesAnything(extras)
	}
	return n.Additional == nil || c.extras == extrasImpossible
}

func (c *converter) takesAnything(n *graph.Node) bool {
	shapes := c.source.Shapes(n)
	return len(shapes) == 0 || slices.ContainsFunc(shapes, func(shape *graph.Node) bool { return shape.Kind() == "" })
}

// opaque sends a container without its inner structure, which the description gives instead.
func (c *converter) opaque(n *graph.Node, why string) part {
	if c.closesObjects() || c.needsType && n.Kind() == tree.Array {
		return c.asText(n, "an "+string(n.Kind())+cmp.Or(prefixed(" that ", why), " of any content"))
	}
	c.note(n, "this part %s, so only the description gives its structure", why)
	p := part{tree.Typed(n.Kind()), &plan{node: n, kind: n.Kind()}}
	c.leaveOpen(p.schema, n.Kind())
	c.describe(p.schema, n.Words.Get("description").Str(), c.outline(n))
	return p
}

// leaveOpen makes the schema of a container take any content.
func (c *converter) leaveOpen(schema *tree.Value, kind tree.Kind) {
	switch kind {
	case tree.Array:
		schema.Set("items", tree.NewObject())
	case tree.Object:
		if schema.Set("properties", tree.NewObject()); c.extras == extrasOptIn {
			schema.Set("additionalProperties", tree.NewBool(true))
		}
	}
}

// asText carries a value as JSON inside a string.
func (c *converter) asText(n *graph.Node, what string) part {
	c.note(n, "%s is carried as JSON text", what)
	p := part{tree.Typed(tree.String), &plan{form: text, node: n, kind: tree.String}}
	c.describe(p.schema, n.Words.Get("description").Str(), "A JSON "+cmp.Or(string(n.Kind()), "value")+", written out as text.", c.outline(n))
	return p
}

func (c *converter) array(n *graph.Node, p part, depth int) (hints []string) {
	items := itemsOf(n)
	if n.Prefix != nil && c.tuples {
		prefix := tree.NewArray()
		for _, position := range n.Prefix {
			item := c.node(position, depth, false)
			prefix.Items, p.plan.prefix = append(prefix.Items, item.schema), append(p.plan.prefix, item.plan)
		}
		if p.schema.Set("prefixItems", prefix); n.Items == nil || !n.Items.Never {
			items = n.Items
		}
	} else if n.Prefix != nil {
		c.note(n, "the tuple is sent as a list")
		var positions []string
		for _, position := range n.Prefix {
			positions = append(positions, c.brief(position.Source))
		}
		hints = append(hints, "The first items are, in order: "+tree.Clip(strings.Join(positions, ", "), maxQuote)+".")
	}
	if n.Items != nil && n.Items.Never {
		hints = append(hints, fmt.Sprintf("At most %d items.", len(n.Prefix)))
	}
	item := c.node(cmp.Or(items, &graph.Node{At: n.At}), depth, false)
	p.schema.Set("items", item.schema)
	p.plan.items = item.plan
	return hints
}

// itemsOf returns what any item of an array fits, or nil for anything.
func itemsOf(n *graph.Node) *graph.Node {
	if n.Items == nil && n.Bound("maxItems", float64(len(n.Prefix)+1)) > float64(len(n.Prefix)) {
		return nil
	}
	return graph.Any(append(slices.Clone(n.Prefix), n.Items)...)
}

func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
