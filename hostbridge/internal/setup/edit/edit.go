// Package edit changes files that people also edit by hand, and keeps every byte that a change does not concern.
//
// [Syntax.Parse] opens a JSONC, JSON5 or TOML config, and [ParseMarkdown] a page of instructions. In both, a removal
// is the exact inverse of an insertion. [SetJSONC] sets any one value, as `odw-wasm config set` does.
package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Syntax is the language of a config file.
type Syntax string

// The syntaxes. JSONC is JSON with comments and trailing commas.
const (
	JSONC Syntax = "jsonc"
	JSON5 Syntax = "json5"
	TOML  Syntax = "toml"
)

// Table is the fields of an entry, in the order in which they are written.
type Table []Field

// Field has a value that is a string, a number, a bool, a []string or a [Table].
type Field struct {
	Name  string
	Value any
}

// Trace records what an insertion changed around its entry, so that [Document.Remove] can undo that too.
type Trace struct {
	// Parents counts the objects that were made around the entry.
	Parents int `json:"parents,omitempty"`
	// Opened says that an empty object was spread over lines to take them.
	Opened bool `json:"opened,omitempty"`
}

// Document is a parsed config. Its edits return new text and leave the document as it is.
type Document interface {
	// Get returns the value at a key, in the types of encoding/json, or nil.
	Get(key ...string) any
	// Insert adds an entry at a key that has no value.
	Insert(key []string, entry Table) (string, Trace, error)
	// Replace puts a [Literal] in place of a value, and returns the old value's text.
	Replace(key []string, literal string) (text, was string)
	// Remove takes out the entry at a key, if there is one.
	Remove(key []string, trace Trace) string
}

// Parse reads a config. A blank text is an empty config. An error starts with a line number.
func (s Syntax) Parse(text string) (Document, error) {
	if s == TOML {
		return parseTOML(text)
	}
	return parseJSON(text, s == JSON5)
}

// errorAt starts its message with the offset's line number. It quotes none of the text, since configs hold keys.
func errorAt(text string, offset int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", 1+strings.Count(text[:offset], "\n"), fmt.Sprintf(format, args...))
}

// Literal formats a string, a number, a bool or a list of strings in a way that every syntax reads.
func Literal(value any) string {
	if list, ok := value.([]string); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = Literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these always encode
	return strings.TrimSuffix(raw.String(), "\n")
}

// nested returns entry inside one table for each name of key.
func nested(key []string, entry Table) Table {
	if len(key) == 0 {
		return entry
	}
	return Table{{key[0], nested(key[1:], entry)}}
}
