package schema

import (
	"bytes"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/dialect"
	"odw-wasm/core/schema/extract"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// Decode is schema_decode.
func Decode(in abi.DecodeRequest) (abi.Decoded, error) {
	if len(in.Text) > abi.MaxTextBytes {
		return abi.Decoded{}, tooLarge("the reply", abi.MaxTextBytes)
	}
	if in.Literal && strings.TrimSpace(in.Text) == "" { // a call of a tool without arguments
		in.Text = "{}"
	}
	return with(in.Schema, in.Literal, func(l *loaded) (abi.Decoded, error) {
		conversion, err := l.converted(in.Target)
		if err != nil {
			return abi.Decoded{}, err
		}
		replies, prose, missing := extract.Candidates(in.Text)
		if prose != "" && l.takesOnlyText() {
			replies = []extract.Candidate{{Value: tree.NewString(prose)}}
		} else if missing != nil {
			return abi.Decoded{Errors: []abi.Violation{{Message: missing.Error()}}}, nil
		}
		return l.choose(conversion, replies)
	})
}

// choose decodes the likeliest reply that fits. It gives the errors of a wrong
// attempt at the answer rather than let an example or some other JSON stand in for it.
func (l *loaded) choose(conversion *dialect.Conversion, replies []extract.Candidate) (best abi.Decoded, err error) {
	var attempt *extract.Candidate
	for i, reply := range replies {
		value := conversion.Restore(l.validator, reply.Value)
		decoded, err := l.decode(value)
		if err != nil || len(replies) == 1 {
			return decoded, err
		}
		switch likeness := l.likeness(value); {
		case decoded.Valid && likeness > 0 && (attempt == nil || !attempt.Outweighs(reply)):
			return decoded, nil
		case attempt != nil:
		case likeness >= 0.5:
			attempt, best = &replies[i], decoded
		case i == 0 || decoded.Valid && !best.Valid:
			best = decoded
		}
	}
	return best, nil
}

// likeness is the share of an object's keys that the schema declares, and else 1 for a value of the right type.
func (l *loaded) likeness(value *tree.Value) (most float64) {
	for _, shape := range l.Shapes(l.Root) {
		if shape.Kind() != "" && !value.Is(shape.Kind()) {
			continue
		}
		if shape.Properties.Names == nil || value.Keys == nil {
			return 1
		}
		declared := 0
		for _, key := range value.Keys {
			if shape.Properties.Get(key) != nil {
				declared++
			}
		}
		most = max(most, float64(declared)/float64(len(value.Keys)))
	}
	return most
}

func (l *loaded) takesOnlyText() bool {
	shapes := l.Shapes(l.Root)
	return len(shapes) > 0 && !slices.ContainsFunc(shapes, func(shape *graph.Node) bool { return shape.Kind() != tree.String })
}

// decode tries a value as it is, and then as forgiven.
func (l *loaded) decode(value *tree.Value) (abi.Decoded, error) {
	first, err := l.judge(value)
	if err != nil || first.Valid {
		return first, err
	}
	if forgiven := (forgiver{l.Schema, map[*graph.Node]*graph.Node{}}).forgive(l.Root, value); !bytes.Equal(forgiven.JSON(), first.Value) {
		return l.judge(forgiven)
	}
	return first, nil
}

func (l *loaded) judge(value *tree.Value) (abi.Decoded, error) {
	violations, err := l.validator.Check(value)
	return abi.Decoded{Valid: len(violations) == 0, Value: value.JSON(), Errors: violations}, err
}
