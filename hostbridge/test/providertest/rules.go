package providertest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
)

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`) })

func checkToolNames(request *Request) error {
	seen := map[string]bool{}
	for _, tool := range request.Tools {
		name := tool.Name
		if request.Adapter == "openai-responses" {
			name = name[strings.LastIndex(name, ".")+1:]
		}
		if !plainName().MatchString(name) || seen[tool.Name] {
			return fmt.Errorf("tool names must be unique and match %s: %q", plainName(), tool.Name)
		}
		seen[tool.Name] = true
	}
	return nil
}

// checkPairs wants each call answered in the next message, and no result without a call.
func checkPairs(request *Request) error {
	open := 0
	var ids []string
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			switch {
			case part.Kind == provider.PartToolCall:
				open, ids = open+1, append(ids, part.CallID)
			case part.Kind == provider.PartToolResult && (open == 0 || !slices.Contains(ids, part.CallID)):
				return fmt.Errorf("the result %q answers no call of the message before", part.CallID)
			case part.Kind == provider.PartToolResult:
				open--
			case open > 0 && message.Role == provider.RoleUser:
				return fmt.Errorf("the calls %q must be answered before anything else is said", ids)
			}
		}
		if message.Role == provider.RoleUser && open > 0 {
			break
		}
	}
	return forbid(open > 0, "not all of the calls %q have a result", ids)
}

func forbid(broken bool, format string, args ...any) error {
	if broken {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// walk applies a rule to a schema and to every schema inside it.
func walk(schema gjson.Result, rule func(node map[string]gjson.Result) error) error {
	if !schema.IsObject() {
		return nil
	}
	node := schema.Map()
	err := rule(node)
	for _, keyword := range []string{"properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems"} {
		for _, child := range node[keyword].ForEach {
			err = cmp.Or(err, walk(child, rule))
		}
	}
	return cmp.Or(err, walk(node["items"], rule), walk(node["additionalProperties"], rule))
}

func without(node map[string]gjson.Result, keywords string) error {
	for keyword := range strings.FieldsSeq(keywords) {
		if node[keyword].Exists() {
			return fmt.Errorf("%s is not permitted", keyword)
		}
	}
	return nil
}

func only(node map[string]gjson.Result, keywords string) error {
	for keyword := range node {
		if !slices.Contains(strings.Fields(keywords), keyword) {
			return fmt.Errorf("unknown name %q", keyword)
		}
	}
	return nil
}

func objectRoot(schema gjson.Result) error {
	return cmp.Or(forbid(schema.Get("type").Str != "object", "the root must have the type object"), without(schema.Map(), "oneOf anyOf allOf enum not"))
}

func hasItems(node map[string]gjson.Result) error {
	return forbid(node["type"].Str == "array" && !node["items"].Exists(), "an array schema is missing items")
}

func closed(node map[string]gjson.Result) error {
	return forbid(node["type"].Str == "object" && node["additionalProperties"].Raw != "false", "additionalProperties must be false")
}

// checkOpenAI holds the rules that Chat and Responses share. Format is the native format's own object.
func checkOpenAI(request *Request, format gjson.Result) error {
	for _, tool := range request.Tools {
		if schema := gjson.ParseBytes(tool.Parameters); schema.Exists() {
			if err := cmp.Or(objectRoot(schema), walk(schema, hasItems)); err != nil {
				return fmt.Errorf("invalid schema for function '%s': %w", tool.Name, err)
			}
		}
	}
	if !format.Get("strict").Bool() {
		return nil
	}
	schema := format.Get("schema")
	err := cmp.Or(objectRoot(schema), walk(schema, func(node map[string]gjson.Result) error {
		return cmp.Or(closed(node), hasItems(node),
			forbid(len(node["required"].Array()) != len(node["properties"].Map()), "required must list every property"),
			without(node, "allOf oneOf not if dependentRequired patternProperties propertyNames minProperties maxProperties uniqueItems contains prefixItems"))
	}))
	return forbid(err != nil, "invalid schema for response_format: %v", err)
}
