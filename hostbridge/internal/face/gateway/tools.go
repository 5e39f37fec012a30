package gateway

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/wasm/jsonw"
)

// The kinds of tool that a client runs. Each becomes a plain function upstream.
const (
	kindFunction = "function"
	kindCustom   = "custom"
	kindSearch   = "tool_search"
)

const customSchema = `{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["input"]}`

// origin is a tool as the client knows it.
type origin struct{ kind, namespace, name string }

// toolTable maps between the client's tools and the flat names that the model sees.
// It follows from the request alone, so the gateway needs no state.
type toolTable struct {
	origins map[string]origin
	flat    map[[2]string]string
}

// declare offers a JSON list of tools to the model. About is their namespace's description.
func (in *request) declare(tools, namespace, about string) {
	r := jsonw.NewReader(tools)
	for range r.Elements() {
		var kind, name, description, execution string
		var parameters, members, format string // as JSON
		for key := range r.Members() {
			switch key {
			case "type":
				kind = r.Text()
			case "name":
				name = r.Text()
			case "description":
				description = r.Text()
			case "execution":
				execution = r.Text()
			case "parameters":
				parameters = r.Skip()
			case "tools":
				members = r.Skip()
			case "format":
				format = r.Skip()
			default:
				r.Skip()
			}
		}
		switch {
		case kind == "namespace" && namespace == "" && name != "":
			in.declare(members, name, description)
			continue
		case kind == kindSearch && execution == "client":
			name = kindSearch
		case kind == kindCustom && name != "":
			parameters, description = customSchema, describeCustom(description, gjson.Parse(format))
		case kind != kindFunction || name == "":
			in.note("a tool of type %q is left out: the gateway serves named tools that the client runs", kind)
			continue
		}
		flat, fresh := in.tools.add(origin{kind, namespace, name})
		if !fresh {
			continue
		}
		if about != "" { // said once, on the namespace's first tool
			description, about = fmt.Sprintf("%s\n\nAbout the %s tools: %s", description, namespace, about), ""
		}
		offered := provider.Tool{Name: flat, Description: description}
		if parameters != "" && parameters != "null" {
			offered.Parameters = []byte(parameters)
		}
		in.Tools = append(in.Tools, offered)
	}
}

func describeCustom(description string, format gjson.Result) string {
	description += "\n\nHere this tool is a function: put its whole free-form input in the `input` argument."
	if grammar := format.Get("definition").Str; grammar != "" {
		description += fmt.Sprintf(" The input must match this %s grammar:\n%s", format.Get("syntax").Str, grammar)
	}
	return description
}

// add gives a tool a flat name of its own, and says whether the tool is new.
func (t *toolTable) add(tool origin) (flat string, fresh bool) {
	key := [2]string{tool.namespace, tool.name}
	if flat, known := t.flat[key]; known {
		return flat, false
	}
	if t.flat == nil {
		t.origins, t.flat = map[string]origin{}, map[[2]string]string{}
	}
	for flat = t.flatName(tool.namespace, tool.name); t.origins[flat] != (origin{}); {
		flat += "_"
	}
	t.origins[flat], t.flat[key] = tool, flat
	return flat, true
}

func (t *toolTable) flatName(namespace, name string) string {
	if flat, known := t.flat[[2]string{namespace, name}]; known {
		return flat
	}
	if namespace == "" {
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

// origin finds the tool that the model called. Models sometimes leave out the namespace,
// which does no harm if only one tool has the name. The client refuses any other name.
func (t *toolTable) origin(called string) origin {
	if tool, known := t.origins[called]; known {
		return tool
	}
	var matches []origin
	for _, tool := range t.origins {
		if called == tool.name || called == tool.namespace+"."+tool.name {
			matches = append(matches, tool)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return origin{kind: kindFunction, name: called}
}
