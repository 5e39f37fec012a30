package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// parseKey splits a key such as providers.local.models[0] into names and indexes.
// A name with a dot in it is taken whole where the document has it, or where only a model's
// name can stand. Elsewhere it goes in quotes: providers["llama.cpp"].
func parseKey(key string, document gjson.Result) ([]string, error) {
	var path []string
	for rest := key; ; rest = strings.TrimPrefix(rest, ".") {
		var name string
		if name, rest = cutName(rest, path, document); name == "" {
			return nil, fmt.Errorf("%q is not a key such as budget.defaultMaxTokens", key)
		}
		path, document = append(path, name), child(document, name)
		if rest == "" {
			return path, nil
		}
	}
}

// cutName takes the next name off the rest of a key, under path.
func cutName(rest string, path []string, parent gjson.Result) (name, after string) {
	if quoted, err := strconv.QuotedPrefix(strings.TrimPrefix(rest, "[")); err == nil {
		name, _ = strconv.Unquote(quoted)
		_, after, _ = strings.Cut(rest, quoted)
		return name, strings.TrimPrefix(after, "]")
	}
	if strings.HasPrefix(rest, "[") {
		name, after, _ = strings.Cut(rest[1:], "]")
		return name, after
	}
	perModel := len(path) == 3 && path[0] == "providers" && strings.HasPrefix(path[2], "model") && path[2] != "models"
	if perModel || slices.Equal(path, []string{"models", "aliases"}) {
		if dot := strings.LastIndex(rest, "."); dot > 0 && slices.Contains([]string{".input", ".output", ".cacheRead", ".cacheWrite"}, rest[dot:]) {
			return rest[:dot], rest[dot:]
		}
		return rest, ""
	}
	name = rest[:strings.IndexAny(rest+".", ".[")]
	for _, known := range members(parent) {
		if len(known.name) > len(name) && strings.HasPrefix(rest+".", known.name+".") {
			name = known.name
		}
	}
	return name, rest[len(name):]
}

// member is a member of an object, or an item of an array under its index.
type member struct {
	name  string
	value gjson.Result
}

func members(parent gjson.Result) []member {
	var found []member
	if array := parent.IsArray(); array || parent.IsObject() {
		parent.ForEach(func(key, value gjson.Result) bool {
			if array {
				found = append(found, member{strconv.Itoa(len(found)), value})
			} else {
				found = append(found, member{key.Str, value})
			}
			return true
		})
	}
	return found
}

// child returns the value at a path under parent, which may not exist.
func child(parent gjson.Result, path ...string) gjson.Result {
	for _, name := range path {
		all := members(parent)
		parent = gjson.Result{}
		if i := slices.IndexFunc(all, func(m member) bool { return m.name == name }); i >= 0 {
			parent = all[i].value
		}
	}
	return parent
}
