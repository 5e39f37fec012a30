package planner

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/wasm"
)

// longList is how many items an agent is taken to find, at the top of an estimate's range.
const longList = 10

// temper is how a rehearsal's agents answer. The zero value leaves each made-up answer as it is.
type temper struct {
	// bent makes each outermost list this long, where its schema allows, and each boolean yes.
	bent   bool
	length int
	yes    bool
	// usual chooses the length for each answer, as [usualLength] says.
	usual bool
}

// answers makes up what agents reply. A schema gets a few answers in turn, so that each is made once.
type answers struct {
	module *wasm.Client
	made   map[answerKey]string
}

type answerKey struct {
	schema string
	turn   int
	temper
}

func (a *answers) get(ctx context.Context, schema json.RawMessage, number int, how temper) (answer string, err error) {
	// Random words from a critic of verify() would reject everything, and so hide what the script does with survivors.
	if gjson.GetBytes(schema, "properties.rejectedItems").Exists() && gjson.GetBytes(schema, "required").Raw == `["approved","confidence"]` {
		return encode(map[string]any{"approved": how.yes || !how.bent, "confidence": 1}), nil
	}
	key := answerKey{string(schema), number % longList, how}
	if answer, ok := a.made[key]; ok {
		return answer, nil
	}
	if how.bent {
		answer, err = a.bend(ctx, schema, number, how)
	} else {
		var sample abi.Sample
		sample, err = a.module.SampleSchema(ctx, abi.SampleRequest{Schema: schema, Seed: uint32(key.turn)})
		answer = string(sample.Value)
	}
	if a.made == nil {
		a.made = map[answerKey]string{}
	}
	if err == nil {
		a.made[key] = answer
	}
	return answer, err
}

// bend returns the answer that is nearest to the temper and still fits the schema.
func (a *answers) bend(ctx context.Context, schema json.RawMessage, number int, how temper) (string, error) {
	samples := make([]any, longList)
	for i := range samples {
		sample, err := a.get(ctx, schema, number+i, temper{})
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
		decoded, err := a.module.DecodeReply(ctx, abi.DecodeRequest{Schema: schema, Text: encode(how.blend(samples))})
		if err != nil || decoded.Valid {
			return string(decoded.Value), err
		}
	}
	return a.get(ctx, schema, number, temper{})
}

// blend returns the first of some values of one schema, with its lists filled from all of them.
func (t temper) blend(values []any) any {
	switch first := values[0].(type) {
	case bool:
		return t.yes
	case map[string]any:
		object := map[string]any{}
		for name := range first {
			var members []any
			for _, value := range values {
				if other, _ := value.(map[string]any); other != nil {
					members = append(members, other[name])
				}
			}
			object[name] = t.blend(members)
		}
		return object
	case []any:
		items := []any{}
		for _, value := range values {
			list, _ := value.([]any)
			items = slices.Concat(items, list)
		}
		return items[:min(len(items), t.length)]
	}
	return values[0]
}
