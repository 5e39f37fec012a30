package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// SetJSONC puts a value, which must be valid JSON, at a key of a JSONC text. It makes the objects on the way,
// and puts a new member last. In a key, an array's items are named by their indexes.
func SetJSONC(text string, key []string, value string) (string, error) {
	d, err := parseJSON(text, false)
	if err != nil {
		return "", err
	}
	if d.root == nil {
		if len(text) > textStart(text) && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return SetJSONC(text+"{}\n", key, value)
	}
	path := d.walk(key)
	depth := len(path) - 1
	last := path[depth]
	if depth == len(key) {
		return last.replace(text, d.format(value, indentAt(text, last.start))), nil
	}
	for _, name := range slices.Backward(key[depth+1:]) {
		value = "{" + Literal(name) + ":" + value + "}"
	}
	switch opener, parent := text[last.start], strings.Join(key[:depth], "."); {
	case opener == '{':
		return d.appendMember(last, Literal(key[depth])+": ", value), nil
	case opener != '[':
		return "", fmt.Errorf("%s is not an object, so nothing can be set under it", parent)
	case key[depth] != strconv.Itoa(len(last.members)):
		return "", fmt.Errorf("%s is an array, whose next index is %d", parent, len(last.members))
	}
	return d.appendMember(last, "", value), nil
}

// appendMember adds to an object or array, laid out like the last member and after any comment on that.
func (d *jsonDocument) appendMember(parent *node, label, value string) string {
	closer := parent.end - 1
	at := len(strings.TrimRight(d.text[:closer], " \t\r\n"))
	head, tail, outer := d.text[:at], d.text[at:], indentAt(d.text, parent.start)
	indent, ownLine, comma := outer+d.indentStep(), strings.Contains(d.text[at:closer], "\n"), ""
	if len(parent.members) > 0 {
		last := parent.members[len(parent.members)-1]
		if startsLine(d.text, last.start) {
			indent, ownLine = indentAt(d.text, last.start), true
		}
		if last.comma > 0 {
			comma = ","
		} else {
			head = insert(head, last.value.end, ",")
		}
	} else if !ownLine {
		tail, ownLine = lineEnd(d.text)+outer+d.text[closer:], true
	}
	if !ownLine {
		return head + " " + label + oneLine(value) + comma + tail
	}
	return head + lineEnd(d.text) + indent + label + d.format(value, indent) + comma + tail
}

// indentStep returns one level of the document's indentation.
func (d *jsonDocument) indentStep() string { return cmp.Or(d.indentOfMembers(d.root), "  ") }

// format lays out a JSON value that starts on a line with this indentation.
// Each member of an object gets a line of its own, so that the next one can too.
func (d *jsonDocument) format(value, indent string) string {
	if len(value) < 80 && !strings.Contains(value, "{") {
		return oneLine(value)
	}
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(value), indent, d.indentStep()) // the value is valid
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", lineEnd(d.text))
}

func oneLine(value string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(strings.TrimSpace(value)), "", "") // the value is valid
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(out.String())
}
