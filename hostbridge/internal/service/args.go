package service

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/sys/text"
)

// ReadArgs is [ParseArgs] on a file. One named .json must hold JSON.
func ReadArgs(path string) (string, error) {
	content, err := text.ReadFile(path, abi.MaxTextBytes)
	if err != nil {
		return "", err
	}
	content = strings.TrimRight(text.WithLF(content), "\n")
	args, err := parseArgs(content, strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".json"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return args, nil
}

// ParseArgs turns what a user typed into JSON. It is taken as JSON if it is that, comments
// and trailing commas aside, and otherwise as text, unless it was plainly meant as JSON.
func ParseArgs(typed string) (string, error) { return parseArgs(typed, false) }

func parseArgs(typed string, mustBeJSON bool) (string, error) {
	trimmed := strings.TrimSpace(typed)
	if json.Valid([]byte(trimmed)) {
		return trimmed, nil
	}
	value, err := hujson.Parse([]byte(trimmed + "\n"))
	if err == nil {
		value.Minimize()
		if kind := value.Value.Kind(); kind == '{' || kind == '[' || mustBeJSON {
			return value.String(), nil
		}
	} else if mustBeJSON || meantAsJSON(trimmed) {
		return "", fmt.Errorf("the arguments look like JSON but are not (%s); to pass them as text, write them as a JSON string",
			strings.TrimPrefix(err.Error(), "hujson: "))
	}
	encoded, err := json.Marshal(typed)
	return string(encoded), err
}

// meantAsJSON tells `{a: 1}` and `["a" "b"]` from text such as `[draft] fix the parser`.
func meantAsJSON(s string) bool {
	rest, isList := strings.CutPrefix(s, "[")
	return strings.HasPrefix(s, "{") || isList && strings.IndexAny(strings.TrimSpace(rest), `"'{[`) == 0
}
