package edit

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const maxDepth = 1000

// node is a JSON value and its position. No library gives the positions in JSON5.
type node struct {
	span
	// members are an object's, or an array's items named by their indexes.
	members []member
}

type member struct {
	name  string
	start int
	value *node
	// comma is the offset of the comma that follows, or 0.
	comma int
}

type jsonParser struct {
	text  string
	at    int
	json5 bool
}

func parseJSON(text string, json5 bool) (*jsonDocument, error) {
	p := &jsonParser{text: text, at: textStart(text), json5: json5}
	doc := &jsonDocument{text: text, json5: json5}
	err := p.skip()
	if err != nil || p.at == len(text) {
		return doc, err
	}
	if text[p.at] != '{' {
		return nil, p.fail("the file must hold an object, { … }")
	}
	if doc.root, err = p.value(0); err == nil && p.at < len(text) {
		err = p.fail("nothing may follow the last }")
	}
	return doc, err
}

func (p *jsonParser) fail(reason string) error {
	if p.at == len(p.text) {
		return errorAt(p.text, len(strings.TrimRightFunc(p.text, unicode.IsSpace)), "the file ends too soon")
	}
	return errorAt(p.text, p.at, "%s", reason)
}

func (p *jsonParser) sees(characters string) bool {
	return p.at < len(p.text) && strings.IndexByte(characters, p.text[p.at]) >= 0
}

// comment moves past a comment, if one starts here and ends.
func (p *jsonParser) comment() bool {
	rest := p.text[p.at:]
	if strings.HasPrefix(rest, "//") {
		p.at = endOfLine(p.text, p.at)
		return true
	}
	if body, ok := strings.CutPrefix(rest, "/*"); ok {
		if length := strings.Index(body, "*/"); length >= 0 {
			p.at += length + len("/**/")
			return true
		}
	}
	return false
}

// skip moves past white space and comments.
func (p *jsonParser) skip() error {
	for p.at < len(p.text) {
		switch r, size := utf8.DecodeRuneInString(p.text[p.at:]); {
		case p.sees(" \t\r\n"), p.json5 && (unicode.IsSpace(r) || r == '\uFEFF'):
			p.at += size
		case strings.HasPrefix(p.text[p.at:], "//") && strings.Contains(strings.TrimSpace(p.text[p.at:endOfLine(p.text, p.at)]), "\r"):
			// Some hosts end the comment there, and some do not.
			return p.fail("this comment's line ends in CR alone; save the file with LF or CRLF")
		case p.comment():
		case strings.HasPrefix(p.text[p.at:], "/*"):
			return p.fail("this comment never ends")
		default:
			return nil
		}
	}
	return nil
}

// value reads a value and what [jsonParser.skip] skips after it.
func (p *jsonParser) value(depth int) (*node, error) {
	n := &node{span: span{start: p.at}}
	var err error
	switch {
	case depth > maxDepth:
		err = p.fail("values are nested more than " + strconv.Itoa(maxDepth) + " deep")
	case p.sees("{"):
		n.members, err = p.members("}", depth)
	case p.sees("["):
		n.members, err = p.members("]", depth)
	case p.seesString():
		_, err = p.string()
	case !scalars()[p.json5].MatchString(p.word()):
		p.at = n.start
		err = p.fail("a value should be here")
	}
	if err != nil {
		return nil, err
	}
	n.end = p.at
	return n, p.skip()
}

// scalars match the values that are not strings, by whether the syntax is JSON5.
var scalars = sync.OnceValue(func() map[bool]*regexp.Regexp {
	return map[bool]*regexp.Regexp{
		false: regexp.MustCompile(`^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$`),
		true:  regexp.MustCompile(`^(true|false|null|[+-]?(Infinity|NaN|0[xX][[:xdigit:]]+|((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?))$`),
	}
})

func (p *jsonParser) word() string {
	start := p.at
	for p.at < len(p.text) {
		r, size := utf8.DecodeRuneInString(p.text[p.at:])
		if unicode.IsSpace(r) || p.sees(`{}[],:/"'`) {
			break
		}
		p.at += size
	}
	return p.text[start:p.at]
}

func (p *jsonParser) members(closer string, depth int) (members []member, err error) {
	for p.at++; ; p.at++ {
		if err := p.skip(); err != nil {
			return nil, err
		}
		if p.sees(closer) {
			break
		}
		m := member{name: strconv.Itoa(len(members)), start: p.at}
		if closer == "}" {
			if m.name, err = p.name(); err != nil {
				return nil, err
			}
		}
		if m.value, err = p.value(depth + 1); err != nil {
			return nil, err
		}
		if p.sees(closer) {
			members = append(members, m)
			break
		}
		if !p.sees(",") {
			return nil, p.fail("a comma or " + closer + " should come before this")
		}
		m.comma = p.at
		members = append(members, m)
	}
	p.at++
	return members, nil
}

// name reads a member's name and its colon.
func (p *jsonParser) name() (name string, err error) {
	if p.seesString() {
		name, err = p.string()
	} else if name = p.word(); !p.json5 || name == "" {
		p.at -= len(name)
		err = p.fail("a name in quotes should be here")
	}
	if err == nil {
		err = p.skip()
	}
	if err != nil {
		return "", err
	}
	if !p.sees(":") {
		return "", p.fail("a colon should come before this")
	}
	p.at++
	return name, p.skip()
}

func (p *jsonParser) seesString() bool { return p.sees(`"`) || p.json5 && p.sees("'") }

func (p *jsonParser) string() (string, error) {
	start, quote := p.at, p.text[p.at]
	for p.at++; p.at < len(p.text) && !p.sees("\r\n"); p.at++ {
		switch {
		case strings.HasPrefix(p.text[p.at:], "\\\r\n"):
			p.at += 2
		case p.sees(`\`) && p.at+1 < len(p.text):
			p.at++
		case p.text[p.at] == quote:
			p.at++
			value, ok := p.unquote(p.text[start:p.at])
			if !ok {
				return "", errorAt(p.text, start, `this string has a bad escape; a backslash is written \\`)
			}
			return value, nil
		}
	}
	return "", p.fail("this string never ends")
}

func (p *jsonParser) unquote(quoted string) (value string, ok bool) {
	body := quoted[1 : len(quoted)-1]
	if !strings.Contains(body, `\`) {
		return body, true
	}
	if p.json5 {
		quoted = `"` + json5Escapes().ReplaceAllStringFunc(body, asJSONEscape) + `"`
	}
	err := json.Unmarshal([]byte(quoted), &value)
	return value, err == nil
}

var json5Escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\\(\r\n|.)|["\t]`) })

func asJSONEscape(escape string) string {
	switch escaped := strings.TrimPrefix(escape, `\`); escaped {
	case "\n", "\r", "\r\n", "\u2028", "\u2029":
		return ""
	case `"`, `\`, "b", "f", "n", "r", "t", "u":
		return `\` + escaped
	case "\t":
		return `\t`
	case "v":
		return `\u000b`
	case "0":
		return `\u0000`
	case "x":
		return `\u00`
	default:
		return escaped
	}
}
