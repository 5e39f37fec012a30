package validate

import (
	"testing"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/schematest"
	"odw-wasm/core/schema/tree"
)

// damage calls try with each copy of a value that has one part replaced or taken out.
func damage(v *tree.Value, try func(*tree.Value)) {
	for _, other := range []*tree.Value{tree.NewNull(), tree.NewNumber(-7), tree.NewString("x:"), tree.NewArray(v), tree.NewObject().Set("new", v)} {
		try(other)
	}
	for i, item := range v.Items {
		if v.Is(tree.Object) {
			try(v.Filter(func(key string) bool { return key != v.Keys[i] }))
		}
		damage(item, func(changed *tree.Value) {
			whole, _ := tree.Parse(v.String())
			whole.Items[i] = changed
			try(whole)
		})
	}
}

func TestTheShortCutAndTheMessagesAgreeWithTheLibrary(t *testing.T) {
	shortCuts, rejections := 0, 0
	for seed := range uint64(150) {
		text, values := schematest.Random(seed, 1)
		source, _ := tree.Parse(string(text))
		read, err := graph.Read(source)
		if err != nil {
			t.Fatal(err)
		}
		v := New(read)
		value, _ := tree.Parse(string(values[0]))
		damage(value, func(value *tree.Value) {
			accepted, short := v.library().accepts(read.Root, value), v.plainlyFits(read.Root, value)
			r := report{Validator: v}
			if r.check(read.Root, value, ""); short != accepted && (short || !read.Conditional) || accepted != (r.raised == 0) {
				t.Fatalf("%s on %s: library %v, short cut %v, messages %v", text, value, accepted, short, r.found)
			}
			if short {
				shortCuts++
			} else if !accepted {
				rejections++
			}
		})
	}
	if shortCuts < 100 || rejections < 100 {
		t.Errorf("only %d short cuts and %d rejections", shortCuts, rejections)
	}
}
