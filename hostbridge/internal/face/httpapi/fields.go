package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
)

// No field that is honoured lies deeper than deepestField. A refusal names up to mostNamed others.
const (
	deepestField = 4
	mostNamed    = 20
)

// fields says where each value of a JSON object goes, by its dotted path. Any other value is refused by name.
type fields map[string]any

func (f fields) readBody(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	return f.read("", bytes.TrimPrefix(body, []byte("\ufeff")))
}

// read takes an object, whose own path in the request is prefix.
func (f fields) read(prefix string, encoded []byte) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &object); err != nil {
		if prefix == "" {
			return badRequest("the request must be a JSON object")
		}
		return badRequest("%s must be an object", strings.TrimSuffix(prefix, "."))
	}
	var unknown []string
	if err := f.walk(prefix, "", object, &unknown); err != nil || unknown == nil {
		return err
	}
	message := "odw-wasm does not honour " + strings.Join(unknown[:min(len(unknown), mostNamed)], ", ") + "; leave out what is named"
	if slices.ContainsFunc(unknown, func(path string) bool { return strings.Contains(path, "safety") }) {
		message += ". No request can set permissions: they come from the user's config, or from a person's approval"
	}
	return &refusal{http.StatusBadRequest, "unsupported", message}
}

func (f fields) walk(prefix, at string, object map[string]json.RawMessage, unknown *[]string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		path, value := at+key, object[key]
		var inner map[string]json.RawMessage
		switch target, known := f[path]; {
		case string(value) == "null":
		case known:
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(value, target)); ok {
				return badRequest("%s must be %s", prefix+path, kindOf(wrong.Type))
			}
		case strings.Count(path, ".") < deepestField && json.Unmarshal(value, &inner) == nil:
			if err := f.walk(prefix, path+".", inner, unknown); err != nil {
				return err
			}
		default:
			*unknown = append(*unknown, text.Line(prefix+path, 80))
		}
	}
	return nil
}

func kindOf(target reflect.Type) string {
	kinds := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Slice: "a list"}
	return cmp.Or(kinds[target.Kind()], "a whole number")
}

// strategyFields ties ODW-JS's strategy to a run's options. budget.maxAgents is an addition.
func strategyFields(options *runs.Options) fields {
	return fields{
		"budget.maxTokens": &options.MaxTokens, "budget.maxCostUSD": &options.MaxCostUSD, "budget.maxAgents": &options.MaxAgents,
		"budget.model": &options.Model, "concurrency.max": &options.Concurrency,
		"replan.maxReplans": &options.MaxReplans, "replan.maxDepth": &options.MaxReplanDepth,
		"safety.dryRun": &options.DryRun,
	}
}

// readStrategy lays a strategy, which the request holds at a path, over the options.
func readStrategy(options *runs.Options, path string, strategy json.RawMessage) error {
	if strategy == nil {
		return nil
	}
	wanted := strategyFields(options)
	if err := wanted.read(path+".", strategy); err != nil {
		return err
	}
	// To ODW-JS a zero turns something off, and to a run it means the default.
	var given map[string]map[string]any
	_ = json.Unmarshal(strategy, &given) // it has just been read
	for _, field := range slices.Sorted(maps.Keys(wanted)) {
		if group, name, _ := strings.Cut(field, "."); given[group][name] == 0.0 {
			return badRequest("%s.%s must be above 0; leave it out for the default", path, field)
		}
	}
	return nil
}

// strategyOf is the strategy that asks for these options.
func strategyOf(options runs.Options) map[string]map[string]any {
	strategy := map[string]map[string]any{"budget": {}}
	for field, target := range strategyFields(&options) {
		if !reflect.ValueOf(target).Elem().IsZero() {
			group, name, _ := strings.Cut(field, ".")
			if strategy[group] == nil {
				strategy[group] = map[string]any{}
			}
			strategy[group][name] = target
		}
	}
	return strategy
}
