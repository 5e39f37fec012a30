package config

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"odw-wasm/hostbridge/internal/setup/edit"
)

// document is a config's text, and its value for reading.
type document struct {
	text string
	root gjson.Result
}

func parse(text string) document { return document{text, gjson.ParseBytes(jsonc.ToJSON([]byte(text)))} }

// set puts a JSON value at a path, and makes the objects on the way to it.
func (d document) set(path []string, value string) (document, error) {
	text, err := edit.SetJSONC(d.text, path, value)
	if err != nil {
		return d, err
	}
	return parse(text), nil
}

// unset removes the value at a path, if there is one.
func (d document) unset(path []string) (document, error) {
	parsed, err := edit.JSONC.Parse(d.text)
	if err != nil {
		return d, err
	}
	return parse(parsed.Remove(path, edit.Trace{})), nil
}

// quote returns text as a JSON string.
func quote(text string) string { return edit.Literal(text) }
