package tree

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/wasm/jsonw"
)

// maxValues keeps a tree well inside the module's memory.
const maxValues = 1_000_000

// Why text could not be parsed.
var (
	ErrSyntax  = errors.New("it is not valid JSON")
	ErrTooDeep = errors.New("it nests deeper than the limit of 128 levels")
	ErrTooMany = errors.New("it holds more than the limit of 1,000,000 values")
)

// Parse reads exactly one JSON value. Of a repeated key the last value counts, as in JavaScript.
func Parse(text string) (*Value, error) {
	b := builder{Reader: jsonw.NewReader(text)}
	value := b.build(1)
	switch {
	case b.err != nil:
		return nil, b.err
	case !b.Done():
		return nil, ErrSyntax
	}
	return value, nil
}

// builder allocates values in batches, since allocation is dear in WebAssembly.
type builder struct {
	*jsonw.Reader
	spare []Value
	made  int
	err   error
}

func (b *builder) build(depth int) *Value {
	if len(b.spare) == 0 {
		b.spare = make([]Value, min(4+b.made, 256))
	}
	v := &b.spare[0]
	b.spare, b.made = b.spare[1:], b.made+1
	switch first := b.Peek(); {
	case b.made > maxValues+1:
		b.err = ErrTooMany
	case (first == '[' || first == '{') && depth > abi.MaxSchemaDepth:
		b.err = ErrTooDeep
	case first == '[':
		v.Kind = Array
		for range b.Elements() {
			if v.Items = append(v.Items, b.build(depth+1)); b.err != nil {
				break
			}
		}
	case first == '{':
		v.Kind = Object
		for key := range b.Members() {
			if v.Set(key, b.build(depth+1)); b.err != nil {
				break
			}
		}
	case first == '"':
		v.Kind, v.Text = String, b.Text()
	case first == 'n':
		v.Kind, v.Text = Null, b.Skip()
	case first == 't' || first == 'f':
		v.Kind, v.Text = Boolean, b.Skip()
	default:
		v.Kind, v.Text = Number, b.Skip()
	}
	return v
}

// JSON returns v without spaces.
func (v *Value) JSON() []byte { return v.appendTo(make([]byte, 0, v.Length()*9/8+16)) }

// Length returns about the length of v's JSON. It leaves out escapes.
func (v *Value) Length() int {
	length := len(v.Text) + 3
	for _, key := range v.Keys {
		length += len(key) + 3
	}
	for _, item := range v.Items {
		length += item.Length()
	}
	return length
}

func (v *Value) String() string { return string(v.JSON()) }

// Brief returns v's JSON, cut to about limit bytes.
func (v *Value) Brief(limit int) string { return Clip(v.String(), limit) }

// Clip cuts text to about limit bytes and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func (v *Value) appendTo(out []byte) []byte {
	if v.Kind == String {
		return appendString(out, v.Text)
	}
	if !v.Kind.Container() {
		return append(out, v.Text...)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == Object {
			out = append(appendString(out, v.Keys[i]), ':')
		}
		out = item.appendTo(out)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, s string) []byte { return (&jsonw.Writer{Bytes: out}).String(s).Bytes }

// Identity returns a text that two values share exactly if JSON Schema calls them equal.
func (v *Value) Identity() string {
	if v.Kind == Number {
		return strconv.FormatFloat(v.Float()+0, 'g', -1, 64)
	}
	if !v.Kind.Container() {
		return v.String()
	}
	parts := make([]string, len(v.Items))
	for i, item := range v.Items {
		if parts[i] = item.Identity(); v.Kind == Object {
			parts[i] = strconv.Quote(v.Keys[i]) + parts[i]
		}
	}
	if v.Kind == Object {
		slices.Sort(parts)
	}
	return string(v.Kind) + "(" + strings.Join(parts, ",") + ")"
}

// Equal reports whether JSON Schema calls two values equal.
func (v *Value) Equal(other *Value) bool {
	switch {
	case v.Kind != other.Kind || len(v.Items) != len(other.Items):
		return false
	case v.Kind == Number:
		return v.Float() == other.Float()
	case v.Kind.Container():
		return v.Identity() == other.Identity()
	}
	return v.Text == other.Text
}

// MultipleOf divides in decimal, so that 19.99 is a multiple of 0.01.
func (v *Value) MultipleOf(step *Value) bool {
	digits, exponent := v.decimal()
	divisor, stepExponent := step.decimal()
	if exponent < stepExponent {
		return digits == 0
	}
	for digits %= divisor; exponent > stepExponent; exponent-- {
		digits = digits * 10 % divisor
	}
	return digits == 0
}

// decimal returns a number's magnitude as digits × 10^exponent, with no zero at the end of digits.
func (v *Value) decimal() (digits uint64, exponent int) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(math.Abs(v.Float()), 'e', -1, 64), "e")
	mantissa = strings.Replace(mantissa, ".", "", 1)
	digits, _ = strconv.ParseUint(mantissa, 10, 64)
	exponent, _ = strconv.Atoi(power)
	return digits, exponent - len(mantissa) + 1
}

// Pointer extends a JSON Pointer by one key.
func Pointer(parent, key string) string {
	return parent + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
