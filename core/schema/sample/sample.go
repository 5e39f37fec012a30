// Package sample makes up values that fit a schema, for rehearsing a workflow without a model.
package sample

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
	"odw-wasm/core/schema/validate"
)

const (
	// Past roomyValues values, arrays get one item. Past leanValues or leanDepth, only what is required is made.
	roomyValues = 200
	leanValues  = 1500
	leanDepth   = 12
	// maxWork bounds one attempt, in values and in tens of characters.
	maxWork  = 50_000
	attempts = 12
	// rejectionCost is the work charged for a value that did not fit, whose check is slow.
	rejectionCost = 20
)

type maker struct {
	*validate.Validator
	seed  uint64
	state uint64
	// attempt counts the failures so far. Later attempts leave more out.
	attempt int
	work    int
	// turns counts the values made for each node, so that neighbours differ.
	turns map[*graph.Node]int
	open  map[*graph.Node]int
	depth int
	// groups has the text of each group of the pattern that is being spelled.
	groups map[int][]rune
}

// Make returns a value that fits the schema. The same seed gives the same value.
func Make(v *validate.Validator, seed uint32) (*tree.Value, error) {
	why := "it needs more values, or deeper ones, than a rehearsal makes"
	for attempt, spent := 0, 0; attempt < attempts && spent < 2*maxWork; attempt++ {
		m := maker{Validator: v, seed: uint64(seed), state: uint64(seed)<<8 | uint64(attempt), attempt: attempt,
			turns: map[*graph.Node]int{}, open: map[*graph.Node]int{}}
		value := m.value(v.Schema.Root, "")
		if spent += m.work; value == nil {
			continue
		}
		violations, err := v.Check(value)
		if err != nil || len(violations) == 0 {
			return value, err
		}
		why = "#" + violations[0].Path + ": " + violations[0].Message
	}
	return nil, graph.Refuse("no value could be made up for the schema (%s); give that part a \"default\" or \"examples\"", why)
}

// below returns a number from 0 up to n, by SplitMix64.
func (m *maker) below(n int) int {
	m.state += 0x9E3779B97F4A7C15
	return int(mix(m.state) % uint64(n))
}

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// turn picks one of count choices. It goes round them, from a start that depends on the seed and the name.
func (m *maker) turn(n *graph.Node, name string, count int) int {
	start := m.seed
	for _, c := range name {
		start = mix(start + uint64(c))
	}
	m.turns[n]++
	return (int(mix(start+1)>>40) + m.turns[n] + m.attempt) % count
}

func (m *maker) lean(shape *graph.Node) bool {
	return m.work > leanValues || m.depth > leanDepth || m.open[shape] > 2
}

// value returns nil if it can make none.
func (m *maker) value(n *graph.Node, name string) *tree.Value {
	if m.depth >= abi.MaxSchemaDepth {
		return nil
	}
	shapes := m.ordered(n, name)
	var value *tree.Value
	for try := 0; len(shapes) > 0 && try < 16+len(shapes) && m.work < maxWork; try++ {
		shape := shapes[try%len(shapes)]
		if m.open[shape] > 4 {
			continue
		}
		m.work++
		m.open[shape]++
		m.depth++
		value = m.shape(shape, name, try/len(shapes))
		m.depth--
		m.open[shape]--
		if value == nil && try >= len(shapes)-1 {
			break
		}
		if value != nil && m.Accepts(n, value) {
			return value
		}
		m.work += rejectionCost
	}
	for _, given := range slices.Concat(n.Annotation("examples").Elements(), []*tree.Value{n.Annotation("default"), n.Annotation("example")}) {
		if given != nil && m.Accepts(n, given) {
			return given
		}
	}
	return value
}

// ordered returns the shapes to try: null last, and the simplest first where room is short.
func (m *maker) ordered(n *graph.Node, name string) []*graph.Node {
	shapes := m.Schema.Shapes(n)
	if len(shapes) < 2 {
		return shapes
	}
	start := m.turn(n, name, len(shapes))
	var first, nulls, last []*graph.Node
	for _, shape := range slices.Concat(shapes[start:], shapes[:start]) {
		switch {
		case shape.Kind().Container() && (m.lean(shape) || m.open[shape] > 1):
			last = append(last, shape)
		case shape.Kind() == tree.Null:
			nulls = append(nulls, shape)
		default:
			first = append(first, shape)
		}
	}
	return slices.Concat(first, nulls, last)
}

// shape makes one value. A retry above 0 says that the plain one was rejected.
func (m *maker) shape(n *graph.Node, name string, retry int) *tree.Value {
	if n.Enum != nil {
		return n.Enum[m.turn(n, name, len(n.Enum))]
	}
	kind := n.Kind()
	if kind == "" {
		kinds := []tree.Kind{tree.String, tree.Integer, tree.Object, tree.Array, tree.Boolean, tree.Null}
		if kind = kinds[retry%len(kinds)]; n.Required != nil {
			kind = tree.Object
		}
	}
	switch kind {
	case tree.Null:
		return tree.NewNull()
	case tree.Boolean:
		return tree.NewBool(m.turn(n, name, 2) == 0)
	case tree.Integer, tree.Number:
		return m.number(n, name, kind == tree.Integer)
	case tree.Array:
		return m.array(n, name, retry)
	case tree.Object:
		return m.object(n, retry)
	}
	return m.text(n, name, retry)
}

func (m *maker) array(n *graph.Node, name string, retry int) *tree.Value {
	count := 2 + m.below(2)
	switch {
	case m.lean(n) || retry > 7:
		count = 0
	case n.Prefix != nil:
		count = len(n.Prefix)
	case m.work > roomyValues || m.open[n] > 1:
		count = 1
	}
	contained := 0
	if n.Contains != nil {
		contained = int(min(n.Bound("minContains", 1), maxWork))
	}
	least := max(int(min(n.Bound("minItems", 0), maxWork)), contained)
	count = int(min(float64(max(count, least)), n.Bound("maxItems", maxWork)))
	unique, seen := n.Words.Get("uniqueItems").True(), map[string]bool{}
	out, free := tree.NewArray(), &graph.Node{}
	for misses := 0; len(out.Items) < count && misses < 16; {
		schema := cmp.Or(n.Item(len(out.Items)), free)
		if len(out.Items) < contained {
			schema = graph.All(schema, n.Contains)
		}
		item := m.value(schema, name)
		if item == nil {
			break
		}
		if unique && seen[item.Identity()] {
			misses++
			continue
		}
		if out.Items, misses = append(out.Items, item), 0; unique {
			seen[item.Identity()] = true
		}
	}
	if len(out.Items) < least {
		return nil
	}
	return out
}

func (m *maker) object(n *graph.Node, retry int) *tree.Value {
	required, out := n.RequiredSet(), tree.NewObject()
	room := n.Bound("maxProperties", math.Inf(1)) - float64(len(n.Required))
	for _, name := range n.Keys() {
		if !required[name] && (room < 1 || m.lean(n) || retry+m.attempt/4 > 0 && m.below(2) == 0) {
			continue
		}
		switch value := m.value(n.Declared(name), name); {
		case value == nil && required[name]:
			return nil
		case required[name]:
			out.Set(name, value)
		case value != nil && m.Accepts(n.Declared(name), value):
			out.Set(name, value)
			room--
		}
	}
	want := n.Bound("minProperties", 0)
	if n.Properties.Names == nil && !m.lean(n) && retry < 8 {
		want = max(want, min(2, room))
	}
	for try := 1; float64(len(out.Keys)) < want && try < len(out.Keys)+8; try++ {
		key := "rehearsal_" + strconv.Itoa(try)
		if fields := n.PatternProperties; fields != nil {
			key = m.matching(fields[try%len(fields)].Pattern, 2)
		} else if n.PropertyNames != nil && !m.Accepts(n.PropertyNames, tree.NewString(key)) {
			key = m.value(n.PropertyNames, "key").Str()
		}
		if out.Get(key) != nil {
			continue
		}
		if value := m.value(n.Declared(key), key); value != nil {
			out.Set(key, value)
		}
	}
	return out
}
