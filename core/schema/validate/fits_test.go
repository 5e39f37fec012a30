package validate

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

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

func TestTheVerdictAndTheMessagesAgreeWithAnotherValidator(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(150) {
		text, values := schematest.Random(seed, 1)
		source, _ := tree.Parse(string(text))
		read, err := graph.Read(source)
		if err != nil {
			t.Fatal(err)
		}
		// The other takes no lookahead, and divides in binary.
		var peer jsonschema.Schema
		var other *jsonschema.Resolved
		if !bytes.Contains(text, []byte("multipleOf")) && json.Unmarshal(text, &peer) == nil {
			other, _ = peer.Resolve(nil)
		}
		value, _ := tree.Parse(string(values[0]))
		damage(value, func(value *tree.Value) {
			r := report{Validator: New(read)}
			accepted := r.Accepts(read.Root, value)
			if r.check(read.Root, value, ""); accepted != (r.raised == 0) {
				t.Fatalf("%s on %s: accepted %v, messages %v", text, value, accepted, r.found)
			}
			var plain any
			if other != nil && json.Unmarshal(value.JSON(), &plain) == nil {
				if verdicts[accepted]++; accepted != (other.Validate(plain) == nil) {
					t.Fatalf("%s on %s: accepted %v, but the other says %v", text, value, accepted, other.Validate(plain))
				}
			}
		})
	}
	if verdicts[true] < 100 || verdicts[false] < 100 {
		t.Errorf("compared only %v", verdicts)
	}
}
