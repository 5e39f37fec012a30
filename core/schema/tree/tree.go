// Package tree is JSON in memory, with its key order and the spelling of its numbers.
package tree

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is a type of JSON, by its name in JSON Schema.
type Kind string

// The kinds. No value has the kind Integer: it names the numbers without a fraction.
const (
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Number  Kind = "number"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Known reports whether JSON Schema has such a type.
func (k Kind) Known() bool {
	return k == Null || k == Boolean || k == Integer || k == Number || k == String || k.Container()
}

// Container reports whether values of the kind hold other values.
func (k Kind) Container() bool { return k == Array || k == Object }

// Value is one JSON value. Methods that only read take nil for "absent".
type Value struct {
	Kind Kind
	// Text is a string's content, or the spelling of any other scalar.
	Text string
	// Items holds an array's items, or an object's values in the order of Keys.
	Items []*Value
	Keys  []string

	index map[string]int
}

// An object with more keys than this gets an index.
const scannedKeys = 12

// NewNull returns null.
func NewNull() *Value { return &Value{Kind: Null, Text: "null"} }

// NewBool returns true or false.
func NewBool(b bool) *Value { return &Value{Kind: Boolean, Text: strconv.FormatBool(b)} }

// NewString returns a string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewNumber returns a number.
func NewNumber(f float64) *Value {
	if math.Abs(f) >= 1e21 {
		return &Value{Kind: Number, Text: strconv.FormatFloat(f, 'g', -1, 64)}
	}
	return &Value{Kind: Number, Text: strconv.FormatFloat(f, 'f', -1, 64)}
}

// NewArray returns an array.
func NewArray(items ...*Value) *Value { return &Value{Kind: Array, Items: items} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{Kind: Object} }

// Typed returns the schema {"type": kind}.
func Typed(kind Kind) *Value { return NewObject().Set("type", NewString(string(kind))) }

// Is reports whether v is present and of the kind.
func (v *Value) Is(kind Kind) bool {
	if kind == Integer {
		return v.Is(Number) && v.isWhole()
	}
	return v != nil && v.Kind == kind
}

// isWhole needs the number's value only if it has a point or a negative exponent.
func (v *Value) isWhole() bool {
	if strings.IndexByte(v.Text, '.') < 0 && strings.LastIndexByte(v.Text, '-') <= 0 {
		return true
	}
	value := v.Float()
	return value == math.Trunc(value)
}

// True reports whether v is the boolean true.
func (v *Value) True() bool { return v.Is(Boolean) && v.Text == "true" }

// Str returns a string's content, or "" for anything else.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// Float returns the nearest finite float64 to a number.
func (v *Value) Float() float64 {
	f, _ := strconv.ParseFloat(v.Text, 64)
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

// Elements returns Items, or nothing if v is absent.
func (v *Value) Elements() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Members ranges over an object's keys and values.
func (v *Value) Members(yield func(string, *Value) bool) {
	if v == nil {
		return
	}
	for i, key := range v.Keys {
		if !yield(key, v.Items[i]) {
			return
		}
	}
}

// Position returns the place of a key in an object, or -1.
func (v *Value) Position(key string) int {
	if v == nil {
		return -1
	}
	if v.index == nil {
		return slices.Index(v.Keys, key)
	}
	return v.index[key] - 1
}

// Get returns an object's value for a key, or nil.
func (v *Value) Get(key string) *Value {
	if i := v.Position(key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// Set gives an object's key a value and returns the object. A key keeps its first place.
func (v *Value) Set(key string, item *Value) *Value {
	if i := v.Position(key); i >= 0 {
		v.Items[i] = item
		return v
	}
	if v.Keys == nil {
		v.Keys, v.Items = make([]string, 0, 4), make([]*Value, 0, 4)
	}
	v.Keys, v.Items = append(v.Keys, key), append(v.Items, item)
	if len(v.Keys) > scannedKeys {
		if v.index == nil {
			v.index = map[string]int{}
		}
		for i := len(v.index); i < len(v.Keys); i++ {
			v.index[v.Keys[i]] = i + 1
		}
	}
	return v
}

// Move takes an object's key from one place to an earlier one.
func (v *Value) Move(from, to int) {
	for ; from > to; from-- {
		v.Keys[from], v.Keys[from-1], v.Items[from], v.Items[from-1] = v.Keys[from-1], v.Keys[from], v.Items[from-1], v.Items[from]
		if v.index != nil {
			v.index[v.Keys[from]], v.index[v.Keys[from-1]] = from+1, from
		}
	}
}

// Filter returns a copy of an object with the keys that keep accepts.
func (v *Value) Filter(keep func(key string) bool) *Value {
	out := NewObject()
	for key, item := range v.Members {
		if keep(key) {
			out.Set(key, item)
		}
	}
	return out
}

// Copy returns a shallow copy of an object.
func (v *Value) Copy() *Value { return v.Filter(func(string) bool { return true }) }

// Size counts the values in v, with v itself.
func (v *Value) Size() int {
	size := 1
	for _, item := range v.Items {
		size += item.Size()
	}
	return size
}
