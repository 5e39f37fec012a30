package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlDocument struct {
	text       string
	values     map[string]any
	statements []statement
}

// statement is a table's header, or a key with its value.
type statement struct {
	// span is its lines, or just itself if it is in an inline table.
	span
	// key is whole, from the top of the file.
	key            []string
	value          span
	header, inline bool
}

func parseTOML(text string) (Document, error) {
	d := &tomlDocument{text: text}
	body := []byte(text[textStart(text):])
	if err := toml.Unmarshal(body, &d.values); err != nil {
		line := 1
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = placed.Position()
		}
		return nil, fmt.Errorf("%d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset(body); parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			d.addKeyValue(table, expression, false)
		} else {
			var raw span
			table, raw = d.keyOf(expression)
			d.statements = append(d.statements, statement{span: d.lines(raw), key: table, header: true})
		}
	}
	return d, parser.Error()
}

func (d *tomlDocument) spanOf(n *unstable.Node) span {
	start := textStart(d.text) + int(n.Raw.Offset)
	return span{start, start + int(n.Raw.Length)}
}

func (d *tomlDocument) lines(s span) span {
	return span{lineStart(d.text, s.start), endOfLine(d.text, s.end)}
}

func (d *tomlDocument) keyOf(n *unstable.Node) (key []string, raw span) {
	for names := n.Key(); names.Next(); {
		if key == nil {
			raw.start = d.spanOf(names.Node()).start
		}
		key, raw.end = append(key, string(names.Node().Data)), d.spanOf(names.Node()).end
	}
	return key, raw
}

func (d *tomlDocument) addKeyValue(table []string, n *unstable.Node, inline bool) {
	key, raw := d.keyOf(n)
	s := statement{span: d.spanOf(n), key: slices.Concat(table, key), inline: inline}
	s.value = span{s.end - len(strings.TrimLeft(d.text[raw.end:s.end], " \t=")), s.end}
	if !inline {
		s.span = d.lines(s.span)
	}
	d.statements = append(d.statements, s)
	if n.Value().Kind == unstable.InlineTable {
		for members := n.Value().Children(); members.Next(); {
			d.addKeyValue(s.key, members.Node(), true)
		}
	}
}

func (d *tomlDocument) Get(key ...string) any {
	var value any = d.values
	for _, name := range key {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

func within(key, table []string) bool {
	return len(key) >= len(table) && slices.Equal(key[:len(table)], table)
}

// Insert adds a table at the end. TOML lets nothing extend an inline table, so one that is in the way takes the entry itself.
func (d *tomlDocument) Insert(key []string, entry Table) (string, Trace, error) {
	for _, s := range slices.Backward(d.statements) {
		if !within(key, s.key) {
			continue
		}
		table, ok := d.Get(s.key...).(map[string]any)
		if !ok || len(s.key) == len(key) {
			return "", Trace{}, errorAt(d.text, s.start, "%s must be a table", strings.Join(s.key, "."))
		}
		if !s.header {
			added := tomlKey(key[len(s.key):]...) + " = " + tomlValue(entry)
			if len(table) > 0 {
				added = " " + added + ","
			}
			return insert(d.text, s.value.start+1, added), Trace{}, nil
		}
	}
	return appendParagraph(d.text, "["+tomlKey(key...)+"]\n"+tomlFields(entry, "\n")), Trace{}, nil
}

func (d *tomlDocument) Replace(key []string, literal string) (text, was string) {
	for _, s := range d.statements {
		if !s.header && slices.Equal(s.key, key) {
			return s.value.replace(d.text, literal), s.value.of(d.text)
		}
	}
	return d.text, ""
}

// Remove takes out every statement of the entry, wherever it stands. Comments on lines of their own stay.
func (d *tomlDocument) Remove(key []string, _ Trace) string {
	var gone []statement
	for _, s := range d.statements {
		last := len(gone) - 1
		switch {
		case !within(s.key, key):
		case last >= 0 && s.start < gone[last].end:
		case last >= 0 && !s.inline && strings.TrimSpace(d.text[gone[last].end:s.start]) == "":
			gone[last].end = s.end
		default:
			gone = append(gone, s)
		}
	}
	text := d.text
	for _, s := range slices.Backward(gone) {
		if s.inline {
			text = cutInline(text, s.span)
		} else {
			text = cutParagraph(text, s.span)
		}
	}
	return text
}

// cutInline removes a member of an inline table, with the comma on one side of it.
func cutInline(text string, member span) string {
	before, after := text[:member.start], text[member.end:]
	if rest, ok := strings.CutPrefix(strings.TrimLeft(after, " \t"), ","); ok {
		return strings.TrimSuffix(before, " ") + rest
	}
	// In a table of several lines, the comma may stand on a later one.
	for rest := after; ; {
		if rest = strings.TrimLeft(rest, " \t\r\n"); strings.HasPrefix(rest, ",") {
			return before + after[:len(after)-len(rest)] + rest[1:]
		} else if !strings.HasPrefix(rest, "#") {
			break
		}
		rest = rest[endOfLine(rest, 0):]
	}
	return strings.TrimSuffix(strings.TrimRight(before, " \t"), ",") + after
}

func tomlKey(key ...string) string {
	isBare := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
	}
	names := slices.Clone(key)
	for i, name := range names {
		if name == "" || strings.TrimFunc(name, isBare) != "" {
			names[i] = Literal(name)
		}
	}
	return strings.Join(names, ".")
}

func tomlValue(value any) string {
	if table, ok := value.(Table); ok {
		return "{ " + tomlFields(table, ", ") + " }"
	}
	return Literal(value)
}

func tomlFields(table Table, between string) string {
	fields := make([]string, len(table))
	for i, field := range table {
		fields[i] = tomlKey(field.Name) + " = " + tomlValue(field.Value)
	}
	return strings.Join(fields, between)
}
