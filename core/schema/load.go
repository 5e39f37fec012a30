package schema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema/dialect"
	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/shorthand"
	"odw-wasm/core/schema/tree"
	"odw-wasm/core/schema/validate"
)

// The cache is emptied when it holds this many schemas, or bytes of them.
const (
	maxCached      = 512
	maxCachedBytes = 2 << 20
)

// loaded is a schema with all that has been worked out about it.
type loaded struct {
	*graph.Schema
	source      *tree.Value
	literal     bool
	validator   *validate.Validator
	conversions map[string]*dialect.Conversion
}

type cacheKey struct {
	text    string
	literal bool
}

// cache is locked for the whole of a call, since what it holds is filled in lazily.
var cache struct {
	sync.Mutex
	schemas map[cacheKey]*loaded
	bytes   int
}

// with runs a function on the loaded schema. A literal schema is never taken for shorthand.
func with[Out any](text []byte, literal bool, use func(*loaded) (Out, error)) (out Out, err error) {
	cache.Lock()
	defer cache.Unlock()
	schema := cache.schemas[cacheKey{string(text), literal}]
	if schema == nil {
		key := cacheKey{string(text), literal}
		if schema, err = load(key.text, literal); err != nil {
			return out, err
		}
		if cache.schemas == nil || len(cache.schemas) >= maxCached || cache.bytes+len(text) > maxCachedBytes {
			cache.schemas, cache.bytes = map[cacheKey]*loaded{}, 0
		}
		cache.schemas[key] = schema
		cache.bytes += len(text)
	}
	schema.Effort = graph.Effort{}
	return use(schema)
}

func load(text string, literal bool) (*loaded, error) {
	if text == "" {
		return nil, &abi.Error{Code: abi.CodeBadRequest, Message: `the request has no "schema"`}
	}
	source, err := parse("the schema", strings.ToValidUTF8(text, "\uFFFD"), abi.MaxSchemaBytes)
	if err == nil && !literal {
		source, err = shorthand.Expand(source)
	}
	if err != nil {
		return nil, err
	}
	read, err := graph.Read(source)
	return &loaded{Schema: read, source: source, literal: literal, validator: validate.New(read), conversions: map[string]*dialect.Conversion{}}, err
}

func parse(what, text string, limit int) (*tree.Value, error) {
	if len(text) > limit {
		return nil, tooLarge(what, limit)
	}
	value, err := tree.Parse(text)
	if err == nil {
		return value, nil
	}
	code := abi.CodeBadRequest
	if !errors.Is(err, tree.ErrSyntax) {
		code = abi.CodeTooLarge
	}
	return nil, &abi.Error{Code: code, Message: what + " cannot be read: " + err.Error()}
}

func tooLarge(what string, limit int) error {
	return &abi.Error{Code: abi.CodeTooLarge, Message: fmt.Sprintf("%s is larger than the limit of %d MB", what, limit>>20)}
}

// converted returns nil for the empty target, which is plain JSON Schema.
func (l *loaded) converted(target string) (*dialect.Conversion, error) {
	if target == "" || l.conversions[target] != nil {
		return l.conversions[target], nil
	}
	conversion, err := dialect.Convert(l.Schema, target, l.literal)
	if err == nil {
		l.conversions[target] = conversion
	}
	return conversion, err
}

// wellFormed fails if a part of the schema had to be left out.
func (l *loaded) wellFormed() error {
	if l.Faults != nil {
		return graph.Refuse("%s", strings.Join(l.Faults[:min(len(l.Faults), 5)], "\n"))
	}
	return nil
}

// usable fails if no reply could ever be right.
func (l *loaded) usable() error {
	if err := l.wellFormed(); err != nil {
		return err
	}
	if why := l.Contradiction(); why != "" {
		return graph.Refuse("no value can fit the schema: %s", why)
	}
	return nil
}
