package dialect

import (
	"slices"
	"strings"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// maxBrief bounds each piece of JSON that is quoted in a description.
const maxBrief = 1500

// finish gives a converted shape its remaining keywords, or moves them to its description.
func (c *converter) finish(n *graph.Node, p part, hints []string) {
	if p.plan.form == text {
		return
	}
	subject := n.Kind()
	if subject == tree.Integer {
		subject = tree.Number
	}
	words := n.Words
	applies := func(keyword string) bool { return graph.Subject(keyword) == "" || graph.Subject(keyword) == subject }
	if subject != "" && words != nil && slices.ContainsFunc(words.Keys, func(keyword string) bool { return !applies(keyword) }) {
		words = words.Filter(applies)
	}
	if subject == "" && n.Required != nil {
		hints = append(hints, "It must have the keys "+tree.Clip(strings.Join(n.Required, ", "), maxBrief)+".")
	}
	c.describe(p.schema, append(append([]string{words.Get("description").Str()}, hints...), c.place(n, p, words))...)
	if n.Source != nil {
		sortLike(p.schema, n.Source)
	}
}

// place sets the keywords that the target keeps, and returns a sentence with the others.
func (c *converter) place(n *graph.Node, p part, words *tree.Value) string {
	var moved, keywords []string
	for keyword, v := range words.Members {
		// A rule or a default is about the value, and is wrong for what only stands for it.
		sameValue := keyword == "title" || c.keywords == everyRule && p.schema.Get("$ref") == nil ||
			p.plan.kind == n.Kind() && p.plan.form == direct && (keyword != "default" || p.plan.isDefault(v))
		switch {
		case keyword == "description" || c.room < 0:
		case sameValue && c.keeps(n, keyword, v):
			p.schema.Set(keyword, v)
			c.room -= len(keyword) + v.Length()
		case keyword == "title":
		case keyword != "default" || !v.Is(tree.Null):
			moved, keywords = append(moved, keyword+": "+c.brief(v)), append(keywords, keyword)
		}
	}
	if keywords != nil {
		c.note(n, "moved to the description: %s", strings.Join(keywords, ", "))
	}
	if moved == nil {
		return ""
	}
	return "(" + strings.Join(moved, ", ") + ")"
}

// isDefault reports whether a default can be sent as it is.
func (p *plan) isDefault(v *tree.Value) bool {
	return v.Is(p.kind) && !p.kind.Container() && (p.choices == nil || p.choices[choiceKey(v)] != nil)
}

// annotate adds what describes n itself, where its shapes have not brought that along.
func (c *converter) annotate(n *graph.Node, p part, shapes ...*graph.Node) {
	words := tree.NewObject()
	for _, keyword := range []string{"description", "title", "default"} {
		v := n.Annotation(keyword)
		if v != nil && (len(shapes) > 1 || shapes[0].Words.Get(keyword) != v) {
			words.Set(keyword, v)
		}
	}
	if words.Keys == nil {
		return
	}
	if c.keywords != everyRule {
		words = words.Filter(func(keyword string) bool { return keyword != "title" })
	}
	// The plan is a stand-in, so that nothing but prose lands beside a union or a reference.
	moved := c.place(n, part{p.schema, &plan{form: union}}, words)
	if own := words.Get("description").Str(); own != "" && c.room > 0 {
		home := c.descriptionHome(p.schema)
		inner := home.Get("description").Str()
		home.Set("description", tree.NewString(own+prefixed("\n", inner)))
		c.room -= len(own)
	}
	c.describe(p.schema, moved)
}

// describe adds sentences to a schema's description.
func (c *converter) describe(schema *tree.Value, sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" && c.room > 0 {
			home := c.descriptionHome(schema)
			if before := home.Get("description").Str(); before != "" {
				sentence = before + "\n" + sentence
			}
			c.room -= len(sentence) - len(home.Get("description").Str()) + 16
			home.Set("description", tree.NewString(sentence))
		}
	}
}

// descriptionHome returns the object that may hold a schema's description.
func (c *converter) descriptionHome(schema *tree.Value) *tree.Value {
	if branches := schema.Get("anyOf"); branches != nil && c.bareUnions {
		return branches.Items[0]
	}
	if schema.Get("$ref") != nil && c.bareRefs {
		*schema = *tree.NewObject().Set("anyOf", tree.NewArray(schema.Copy()))
	}
	return schema
}

// sortLike puts a schema's keywords in the order of its source, with new ones last.
func sortLike(schema, source *tree.Value) {
	placed := 0
	for _, key := range source.Keys {
		if i := slices.Index(schema.Keys, key); i >= 0 {
			schema.Move(i, placed)
			placed++
		}
	}
}
