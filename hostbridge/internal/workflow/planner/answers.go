package planner

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
)

// longList is how many items an agent is taken to find, at the top of an estimate's range.
const longList = 10

// scenario is how a rehearsal's agents answer. The zero value leaves each made-up answer as it is.
type scenario struct {
	// forced gives each outermost list the length, where its schema allows, and each boolean the value of yes.
	forced bool
	length int
	yes    bool
	// usual chooses the length for each answer, as [usualLength] says.
	usual bool
}

type answerKey struct {
	schema string
	turn   int
	scenario
}

// makeUp returns an agent's reply. A schema gets a few replies in turn, which are cached.
func (p *Planner) makeUp(ctx context.Context, schema json.RawMessage, number int, how scenario) (answer string, err error) {
	// Random words from a critic of verify() would reject everything, and so hide what the script does with survivors.
	if gjson.GetBytes(schema, "properties.rejectedItems").Exists() && gjson.GetBytes(schema, "required").Raw == `["approved","confidence"]` {
		return encode(map[string]any{"approved": how.yes || !how.forced, "confidence": 1}), nil
	}
	key := answerKey{string(schema), number % longList, how}
	if answer, ok := p.answers[key]; ok {
		return answer, nil
	}
	if how.forced {
		answer, err = p.makeUpFor(ctx, schema, number, how)
	} else {
		var sample abi.Sample
		sample, err = p.Module.SampleSchema(ctx, abi.SampleRequest{Schema: schema, Seed: uint32(key.turn)})
		answer = string(sample.Value)
	}
	if err == nil {
		p.answers[key] = answer
	}
	return answer, err
}

// makeUpFor returns the answer that is nearest to the scenario and still fits the schema.
func (p *Planner) makeUpFor(ctx context.Context, schema json.RawMessage, number int, how scenario) (string, error) {
	samples := make([]any, longList)
	for i := range samples {
		sample, err := p.makeUp(ctx, schema, number+i, scenario{})
		if err != nil {
			return "", err
		}
		_ = json.Unmarshal([]byte(sample), &samples[i]) // the module made it
	}
	step := 1
	if how.length > 0 {
		step = -1
	}
	for ; 0 <= how.length && how.length <= longList; how.length += step {
		decoded, err := p.Module.DecodeReply(ctx, abi.DecodeRequest{Schema: schema, Text: encode(how.blend(samples))})
		if err != nil || decoded.Valid {
			return string(decoded.Value), err
		}
	}
	return p.makeUp(ctx, schema, number, scenario{})
}

// blend returns the first of some values of one schema, with its lists filled from all of them.
func (s scenario) blend(values []any) any {
	switch first := values[0].(type) {
	case bool:
		return s.yes
	case map[string]any:
		object := map[string]any{}
		for name := range first {
			var members []any
			for _, value := range values {
				if other, _ := value.(map[string]any); other != nil {
					members = append(members, other[name])
				}
			}
			object[name] = s.blend(members)
		}
		return object
	case []any:
		items := []any{}
		for _, value := range values {
			list, _ := value.([]any)
			items = slices.Concat(items, list)
		}
		return items[:min(len(items), s.length)]
	}
	return values[0]
}
