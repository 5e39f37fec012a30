package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
)

// document is a config's text, which parses. Edits splice it, so every byte that they do not concern stays.
type document struct {
	text string
	// root is parsed from a copy with the comments and trailing commas blanked, so its offsets fit text.
	root gjson.Result
}

func parse(text string) document {
	plain := string(jsonc.ToJSON([]byte(text)))
	if strings.TrimSpace(plain) == "" {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return parse(text + "{}\n")
	}
	return document{text, gjson.Parse(plain)}
}

func (d document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// indentAt returns the space that starts the line at an offset, and whether nothing else comes before it there.
func (d document) indentAt(offset int) (indent string, first bool) {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	rest := strings.TrimLeft(line, " \t")
	return line[:len(line)-len(rest)], rest == ""
}

// step returns one level of the document's indentation.
func (d document) step() string {
	if top := members(d.root); len(top) > 0 {
		if indent, first := d.indentAt(top[0].start); first && indent != "" {
			return indent
		}
	}
	return "  "
}

// format lays out a JSON value that starts on a line with this indentation.
// Each member of an object gets a line of its own, so that the next one can too.
func (d document) format(value, indent string) string {
	if len(value) < 80 && !strings.Contains(value, "{") {
		return oneLine(value)
	}
	var laid bytes.Buffer
	_ = json.Indent(&laid, []byte(value), indent, d.step()) // every caller's value is JSON
	return strings.ReplaceAll(strings.TrimSpace(laid.String()), "\n", d.newline())
}

func oneLine(value string) string {
	var laid bytes.Buffer
	_ = json.Indent(&laid, []byte(strings.TrimSpace(value)), "", "")
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(laid.String())
}

// set puts a JSON value at a path, and makes the objects on the way to it.
func (d document) set(path []string, value string) (document, error) {
	parent := d.root
	for i, name := range path {
		if next := child(parent, name); next.Exists() {
			parent = next
			continue
		}
		for _, name := range slices.Backward(path[i+1:]) {
			value = "{" + quote(name) + ":" + value + "}"
		}
		switch count := len(members(parent)); {
		case parent.IsObject():
			return d.add(parent, quote(name)+": ", value), nil
		case parent.IsArray() && name == strconv.Itoa(count):
			return d.add(parent, "", value), nil
		case parent.IsArray():
			return d, fmt.Errorf("%s is an array, whose next index is %d", strings.Join(path[:i], "."), count)
		}
		return d, fmt.Errorf("%s is not an object, so nothing can be set under it", strings.Join(path[:i], "."))
	}
	indent, _ := d.indentAt(parent.Index)
	return parse(d.text[:parent.Index] + d.format(value, indent) + d.text[parent.Index+len(parent.Raw):]), nil
}

// closer returns the offset of the bracket that ends an object or array.
func closer(parent gjson.Result) int {
	return parent.Index + len(strings.TrimRight(parent.Raw, " \t\r\n")) - 1
}

// commaAfter returns the offset of the comma that follows a value, trailing or not, or -1.
func (d document) commaAfter(end, closing int) int {
	// With a value in the bracket's place, a trailing comma is not blanked.
	between := string(jsonc.ToJSON([]byte(d.text[end:closing] + "0")))
	if rest := strings.TrimLeft(between, " \t\r\n"); rest[0] == ',' {
		return end + len(between) - len(rest)
	}
	return -1
}

// add appends a member to an object or array, in the manner of those before it.
func (d document) add(parent gjson.Result, label, value string) document {
	closing := closer(parent)
	// New text goes after any comment on the last member.
	at := len(strings.TrimRight(d.text[:closing], " \t\r\n"))
	head, tail := d.text[:at], d.text[at:]
	outer, _ := d.indentAt(parent.Index)
	indent, ownLine, trailing := outer+d.step(), true, ""
	if all := members(parent); len(all) > 0 {
		last := all[len(all)-1]
		if lastIndent, first := d.indentAt(last.start); first {
			indent = lastIndent
		} else {
			ownLine = strings.Contains(d.text[at:closing], "\n")
		}
		if d.commaAfter(last.end(), closing) >= 0 {
			trailing = ","
		} else {
			head = head[:last.end()] + "," + head[last.end():]
		}
	} else if !strings.Contains(d.text[at:closing], "\n") {
		tail = d.newline() + outer + d.text[closing:]
	}
	if !ownLine {
		return parse(head + " " + label + oneLine(value) + trailing + tail)
	}
	return parse(head + d.newline() + indent + label + d.format(value, indent) + trailing + tail)
}

// unset removes the member at a path, and reports whether there was one.
func (d document) unset(path []string) (document, bool) {
	parent := child(d.root, path[:len(path)-1]...)
	all := members(parent)
	i := slices.IndexFunc(all, func(m member) bool { return m.name == path[len(path)-1] })
	if i < 0 {
		return d, false
	}
	head, tail := d.text[:all[i].start], d.text[all[i].end():]
	if comma := d.commaAfter(all[i].end(), closer(parent)); comma >= 0 {
		tail = d.text[all[i].end():comma] + strings.TrimLeft(d.text[comma+1:], " ")
	} else if i > 0 {
		comma = d.commaAfter(all[i-1].end(), all[i].start)
		head = head[:comma] + head[comma+1:]
	}
	if line, rest, _ := strings.Cut(tail, "\n"); strings.TrimSpace(line) == "" && strings.HasSuffix(strings.TrimRight(head, " \t"), "\n") {
		head, tail = strings.TrimRight(head, " \t"), rest
	}
	return parse(head + tail), true
}

// quote returns text as a JSON string.
func quote(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(out.String())
}
