// Package edit adds one entry to a file that a person keeps, and takes it out again.
// Every edit is a splice, so all other bytes stay, and a removal is the exact inverse of an insertion.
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

// Trace is what an insertion changed that the text alone does not tell.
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
	// Replace puts a [Literal] in place of a value, and returns how that value was spelled.
	Replace(key []string, literal string) (text, was string)
	// Remove takes out the entry at a key, if there is one.
	Remove(key []string, trace Trace) string
}

// Parse reads a config. A blank text is an empty config. Its error is a [*LineError].
func (s Syntax) Parse(text string) (Document, error) {
	if s == TOML {
		return parseTOML(text)
	}
	return parseJSON(text, s == JSON5)
}

// LineError says where a text is malformed. It quotes none of it, since configs hold keys.
type LineError struct {
	Line   int
	Reason string
}

func (e *LineError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Reason) }

func errorAt(text string, offset int, format string, args ...any) error {
	return &LineError{Line: 1 + strings.Count(text[:offset], "\n"), Reason: fmt.Sprintf(format, args...)}
}

// Literal spells a string, a number, a bool or a list of strings in a way that every syntax reads.
func Literal(value any) string {
	if list, ok := value.([]string); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = Literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var spelled bytes.Buffer
	encoder := json.NewEncoder(&spelled)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these always encode
	return strings.TrimSuffix(spelled.String(), "\n")
}

// nested returns entry inside one table for each name of key.
func nested(key []string, entry Table) Table {
	if len(key) == 0 {
		return entry
	}
	return Table{{key[0], nested(key[1:], entry)}}
}
