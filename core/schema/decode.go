package schema

import (
	"bytes"
	"slices"
	"strings"

	"odw-wasm/core/abi"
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
			return invalid(missing.Error()), nil
		}
		return l.choose(conversion, replies)
	})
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
