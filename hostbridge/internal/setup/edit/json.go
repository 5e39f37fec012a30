package edit

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

type jsonDocument struct {
	text  string
	json5 bool
	// root is nil if the text holds nothing but comments.
	root *node
}

// index finds a member by name. Of two with one name, hosts read the last.
func (n *node) index(name string) int {
	for i, m := range slices.Backward(n.members) {
		if m.name == name {
			return i
		}
	}
	return -1
}

// walk returns the root and the values along a key, as far as they exist.
func (d *jsonDocument) walk(key []string) (path []*node) {
	for n := d.root; n != nil; {
		path = append(path, n)
		if len(path) > len(key) || n.index(key[len(path)-1]) < 0 {
			break
		}
		n = n.members[n.index(key[len(path)-1])].value
	}
	return path
}

func (d *jsonDocument) Get(key ...string) any {
	if path := d.walk(key); len(path) > len(key) {
		return d.decode(path[len(key)])
	}
	return nil
}

func (d *jsonDocument) decode(n *node) any {
	switch raw := n.of(d.text); {
	case raw[0] == '{':
		object := map[string]any{}
		for _, m := range n.members {
			object[m.name] = d.decode(m.value)
		}
		return object
	case raw[0] == '[':
		list := []any{}
		for _, m := range n.members {
			list = append(list, d.decode(m.value))
		}
		return list
	case raw[0] == '"', raw[0] == '\'':
		value, _ := (&jsonParser{json5: d.json5}).unquote(raw)
		return value
	case raw == "true", raw == "false":
		return raw == "true"
	case raw == "null":
		return nil
	default:
		return json.Number(raw)
	}
}

// Insert makes the entry its object's first member, so that no line of the user's needs a new comma.
func (d *jsonDocument) Insert(key []string, entry Table) (string, Trace, error) {
	text, path := d.text, d.walk(key)
	if path == nil {
		return appendParagraph(text, layout{"\n", "  "}.value(nested(key, entry))), Trace{Parents: len(key)}, nil
	}
	depth := len(path) - 1
	object := path[depth]
	if depth == len(key) || text[object.start] != '{' {
		return "", Trace{}, errorAt(text, object.start, "%s must be an object, { … }", strings.Join(key[:depth], "."))
	}
	added := Field{key[depth], nested(key[depth+1:], entry)}
	trace := Trace{Parents: len(key) - depth - 1}

	outer := lineEnd(text) + indentAt(text, object.start)
	lines := layout{step: d.indentStep()}
	lines.newLine = outer + lines.step
	if indent := d.indentOfMembers(object); indent != "" {
		lines.newLine = lineEnd(text) + indent
	}
	switch at, ends := d.endOfOpeningLine(object); {
	case ends && len(object.members) > 0:
		return insert(text, at, lines.newLine+lines.member(added)+","), trace, nil
	case ends:
		return insert(text, at, lines.newLine+lines.member(added)), trace, nil
	case len(object.members) > 0:
		return insert(text, at, layout{}.member(added)+", "), trace, nil
	case object != d.root && !strings.Contains(d.root.of(text), "\n"):
		return insert(text, at, layout{}.member(added)), trace, nil
	default:
		trace.Opened = true
		return insert(text, at, lines.newLine+lines.member(added)+outer), trace, nil
	}
}

func (d *jsonDocument) indentOfMembers(object *node) string {
	if len(object.members) == 0 || !startsLine(d.text, object.members[0].start) {
		return ""
	}
	return indentAt(d.text, object.members[0].start)
}

// endOfOpeningLine moves from an object's { past blanks and comments, and reports whether the line ends there.
func (d *jsonDocument) endOfOpeningLine(object *node) (at int, ends bool) {
	p := &jsonParser{text: d.text, at: object.start + 1}
	for {
		if p.sees(" \t") {
			p.at++
		} else if !p.comment() {
			return p.at, p.at == endOfLine(d.text, p.at)
		}
	}
}

func (d *jsonDocument) Replace(key []string, literal string) (text, was string) {
	path := d.walk(key)
	if len(path) <= len(key) {
		return d.text, ""
	}
	return path[len(key)].replace(d.text, literal), path[len(key)].of(d.text)
}

func (d *jsonDocument) Remove(key []string, trace Trace) string {
	path := d.walk(key)
	if len(path) <= len(key) {
		return d.text
	}
	// An object that was made for the entry goes with it, unless it has been given anything else.
	depth := len(key) - 1
	for ; trace.Parents > 0 && d.holdsOneMemberOnly(path[depth]); trace.Parents, depth = trace.Parents-1, depth-1 {
		if depth == 0 {
			return cutParagraph(d.text, d.root.span)
		}
	}
	object := path[depth]
	return d.cut(object, object.index(key[depth]), trace.Opened && trace.Parents == 0)
}

func (d *jsonDocument) holdsOneMemberOnly(object *node) bool {
	around := d.text[object.start:object.members[0].start] + d.text[object.members[0].value.end:object.end]
	return len(object.members) == 1 && !strings.Contains(around, "/")
}

// cut removes a member with one comma, and with its lines if it has them to itself.
func (d *jsonDocument) cut(object *node, index int, closeUp bool) string {
	text, m := d.text, object.members[index]
	gone := span{m.start, m.value.end}
	if m.comma > 0 {
		text = span{m.comma, m.comma + 1}.replace(text, "")
	}
	switch {
	case startsLine(text, gone.start) && isBlank(text[gone.end:endOfLine(text, gone.end)]):
		before := text[:lineStart(text, gone.start)]
		gone.start = len(before) - len(lineEnd(before))
		if closeUp && len(object.members) == 1 && m.comma == 0 &&
			strings.TrimSpace(text[gone.end:object.end]) == "}" && !strings.Contains(text[object.start:gone.start], "//") {
			_, next, _ := strings.Cut(text[gone.end:], "\n")
			gone.end = len(text) - len(strings.TrimLeft(next, " \t"))
		}
	case m.comma == gone.end && text[gone.end] == ' ':
		gone.end++
	}
	text = gone.replace(text, "")
	if m.comma == 0 && index > 0 {
		comma := object.members[index-1].comma
		text = span{comma, comma + 1}.replace(text, "")
	}
	return text
}

// layout formats JSON. Its zero value keeps to one line.
type layout struct {
	// newLine is a line end and the indentation at which the value stands. step indents further.
	newLine, step string
}

func (l layout) member(field Field) string { return Literal(field.Name) + ": " + l.value(field.Value) }

func (l layout) value(value any) string {
	table, ok := value.(Table)
	if !ok {
		return Literal(value)
	}
	inner := layout{l.newLine + l.step, l.step}
	members := make([]string, len(table))
	for i, field := range table {
		members[i] = inner.member(field)
	}
	return "{" + inner.newLine + strings.Join(members, ","+cmp.Or(inner.newLine, " ")) + l.newLine + "}"
}
