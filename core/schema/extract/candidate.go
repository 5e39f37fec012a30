package extract

import (
	"strings"

	"odw-wasm/core/schema/tree"
)

// rank says how much a piece of JSON looks like the answer.
type rank int

const (
	aside  rank = iota // such as [1] or {} in a sentence
	inline             // in a sentence
	block              // in a fence, or on lines of its own
)

// standing is where and how a reply presents a piece of JSON.
type standing struct {
	at   int
	rank rank
	// Offered says that it is set apart, or is the point of its sentence.
	Offered bool
	// Remark says that it is too slight to be taken for the answer, though it may put that in doubt.
	Remark bool
	// opens says that the reply begins with it, and example that the words before call it one.
	opens, example bool
}

// Candidate is a JSON value of a reply.
type Candidate struct {
	Value *tree.Value
	// Broken says why the JSON cannot be read. Value then has only its keys.
	Broken error
	standing
}

// Displaces reports whether c, which does not fit the schema, is more likely the model's answer than fit is.
// alike says that c has the keys or the shape of an answer.
func (c Candidate) Displaces(fit Candidate, alike bool) bool {
	if c.at < fit.at {
		return alike && c.rank > fit.rank
	}
	return alike && (c.Offered || !fit.opens) || fit.example && c.Offered
}

// Rivals reports whether c, which fits too, is as likely the answer as the better placed fit.
func (c Candidate) Rivals(fit Candidate) bool { return c.at > fit.at && c.Offered }

// skeleton returns an object with the keys of broken JSON, or else an empty list.
func skeleton(text string) *tree.Value {
	keys := tree.NewObject()
	for {
		before, rest, found := strings.Cut(text, `":`)
		if !found {
			break
		}
		keys.Set(before[strings.LastIndexByte(before, '"')+1:], tree.NewArray())
		text = rest
	}
	if keys.Keys == nil {
		return tree.NewArray()
	}
	return keys
}
