package dialect

import (
	"cmp"
	"strings"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// maxQuote bounds a quoted subschema together with all that it refers to.
const maxQuote = 4 * maxBrief

// outline quotes the schema of a value whose structure the target is not given.
func (c *converter) outline(n *graph.Node) string {
	return prefixed("Its schema: ", c.outlineOf(n))
}

func (c *converter) outlineOf(n *graph.Node) string {
	if !n.Source.Is(tree.Object) || c.room < 0 {
		return ""
	}
	rules := n.Source.Filter(func(keyword string) bool { return isQuoted(keyword) && keyword != "description" })
	if len(rules.Keys) == 0 || len(rules.Keys) == 1 && rules.Get("type").Is(tree.String) && n.Kind().Container() {
		return ""
	}
	return c.quote(n.Source, "description")
}

func isReference(keyword string) bool { return listed("$ref $dynamicRef $recursiveRef", keyword) }

func isQuoted(keyword string) bool {
	return graph.IsKeyword(keyword) && keyword != "title" && keyword != "definitions" && (!strings.HasPrefix(keyword, "$") || isReference(keyword))
}

func (c *converter) brief(v *tree.Value) string {
	if v == nil {
		return "{}"
	}
	return c.quote(v, "")
}

// quote writes a part of the source, less one keyword, for a description. The model does not see
// the source's definitions, so the quotation brings those that it needs as its own $defs.
func (c *converter) quote(v *tree.Value, without string) string {
	if c.briefs[v] != "" {
		return c.briefs[v]
	}
	q := quotation{source: c.source, room: maxQuote, references: map[*tree.Value]string{v: "#"}, taken: names{}}
	out, limit := q.copy(v, without), maxBrief
	if q.needed != nil && c.quoteRoom > 0 {
		definitions := tree.NewObject()
		for i := 0; i < len(q.needed) && q.room > 0; i++ {
			definitions.Set(strings.TrimPrefix(q.references[q.needed[i]], "#/$defs/"), q.copy(q.needed[i], ""))
		}
		out, limit = out.Set("$defs", definitions), maxQuote
	}
	c.briefs[v] = out.Brief(limit)
	c.quoteRoom -= len(c.briefs[v])
	return c.briefs[v]
}

type quotation struct {
	source *graph.Schema
	// room ends the copying once the text is sure to be clipped.
	room       int
	needed     []*tree.Value
	references map[*tree.Value]string
	taken      names
}

func (q *quotation) copy(v *tree.Value, without string) *tree.Value {
	if q.room -= len(v.Text) + 1; !v.Kind.Container() {
		return &tree.Value{Kind: v.Kind, Text: tree.Clip(v.Text, maxQuote)}
	}
	out, n := &tree.Value{Kind: v.Kind}, q.source.NodeOf(v)
	for i := 0; i < len(v.Items) && q.room > 0; i++ {
		switch {
		case v.Is(tree.Array):
			out.Items = append(out.Items, q.copy(v.Items[i], ""))
		case n != nil && (!isQuoted(v.Keys[i]) || v.Keys[i] == without):
		case n == nil || !isReference(v.Keys[i]):
			q.room -= len(v.Keys[i])
			out.Set(v.Keys[i], q.copy(v.Items[i], ""))
		case n.Refs != nil:
			out.Set("$ref", tree.NewString(q.reference(n.Refs[0])))
		}
	}
	return out
}

func (q *quotation) reference(to *graph.Node) string {
	if q.references[to.Source] == "" {
		q.references[to.Source] = "#/$defs/" + q.taken.like(definitionName(to))
		q.needed = append(q.needed, to.Source)
	}
	return q.references[to.Source]
}

func definitionName(n *graph.Node) string { return cmp.Or(n.At, &graph.Place{Key: "root"}).Key }
