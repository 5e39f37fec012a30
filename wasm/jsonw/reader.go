package jsonw

import (
	"encoding/binary"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"
)

// maxDepth is that of encoding/json.
const maxDepth = 10_000

// Reader checks JSON and walks it in one pass. gjson would scan a value again at each level
// above it, and has no depth limit. After a mistake, every method returns at once.
type Reader struct {
	text      string
	at, depth int
	bad       bool
	// surrogate says that a string held an escape that may be half of a pair.
	surrogate bool
}

// NewReader returns a reader at the start of text.
func NewReader(text string) *Reader { return &Reader{text: text} }

// Valid says whether text is JSON.
func Valid(text string) bool {
	r := Reader{text: text}
	r.Skip()
	return r.Done()
}

// Done says whether all of the text has been read, and was JSON.
func (r *Reader) Done() bool { return r.Peek() == 0 && r.at == len(r.text) && !r.bad }

// Peek returns the first byte of the next value, or 0.
func (r *Reader) Peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// Members yields an object's keys. The loop must read each one's value. Any other value is skipped.
func (r *Reader) Members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := r.open('{', '}'); more; more = r.next('}') {
			if key := r.key(); r.bad || !yield(Unquote(key)) {
				r.fail()
			}
		}
	}
}

// Elements is [Reader.Members] for an array.
func (r *Reader) Elements() func(func() bool) {
	return func(yield func() bool) {
		for more := r.open('[', ']'); more; more = r.next(']') {
			if !yield() {
				r.fail()
			}
		}
	}
}

// Text reads a string. Any other value gives "".
func (r *Reader) Text() string { return Unquote(r.Skip()) }

// Quoted reads a value and returns it as a JSON string: a string as it came, unless
// it may hold half of a surrogate pair, which strict readers refuse. Null is "".
func (r *Reader) Quoted() string {
	r.surrogate = false
	switch value := r.Skip(); {
	case value == "null":
		return `""`
	case !strings.HasPrefix(value, `"`):
		return Quote(value)
	case r.surrogate:
		return Quote(Unquote(value))
	default:
		return value
	}
}

// Skip reads a value and returns its JSON.
func (r *Reader) Skip() string {
	first := r.Peek()
	start := r.at
	switch first {
	case '"':
		r.skipString()
	case '{':
		for more := r.open('{', '}'); more; more = r.next('}') {
			r.key()
			r.Skip()
		}
	case '[':
		for more := r.open('[', ']'); more; more = r.next(']') {
			r.Skip()
		}
	default:
		r.skipScalar()
	}
	if r.bad {
		return ""
	}
	return r.text[start:r.at]
}

// SkipObject reads an object that is known to be valid, if that is what comes next.
func (r *Reader) SkipObject(known string) bool {
	if r.Peek() != '{' || known == "" || !strings.HasPrefix(r.text[r.at:], known) {
		return false
	}
	r.at += len(known)
	return true
}

// key reads a member's key, in its quotes, and the colon after it.
func (r *Reader) key() string {
	if r.Peek() == '"' {
		start := r.at
		if r.skipString(); !r.bad {
			if key := r.text[start:r.at]; r.take(':') {
				return key
			}
		}
	}
	r.fail()
	return ""
}

func (r *Reader) skipScalar() {
	text, end := r.text, r.at
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	digits := end
	for end < len(text) && (text[end]|0x20-'a' < 26 || text[end]-'0' <= 9 || text[end] == '.' || text[end] == '-' || text[end] == '+') {
		end++
	}
	scalar := text[r.at:end]
	whole := digits == end && scalar != "" && scalar[0] != '0'
	if r.at = end; !whole && !gjson.Valid(scalar) {
		r.fail()
	}
}

func (r *Reader) skipString() {
	text := r.text
	for i := r.at + 1; i < len(text); {
		if i+8 <= len(text) {
			marks := special(word(text[i : i+8]))
			if marks == 0 {
				i += 8
				continue
			}
			i += firstMark(marks)
		}
		switch c := text[i]; {
		case c == '"':
			r.at = i + 1
			return
		case c >= ' ' && c != '\\':
			i++
		case c == '\\' && i+1 < len(text) && unescaped[text[i+1]] != 0:
			i = skipUsual(text, i+2)
		case escapedRune(text[i:]) >= 0:
			r.surrogate = r.surrogate || text[i+2] == 'd' || text[i+2] == 'D'
			i += 6
		default:
			i = len(text)
		}
	}
	r.fail()
}

// skipUsual passes over a string's text from i, eight bytes at a time, while its only escapes are \n, \t and \".
// Source code has one every few bytes, and stopping at each would take most of the time.
func skipUsual(text string, i int) int {
	var carried uint64 // marks the first byte, if the one before was a backslash
	for ; i+9 <= len(text); i += 8 {
		x, next := word(text[i:i+8]), word(text[i+1:i+9])
		if special(x) == 0 {
			carried = 0
			continue
		}
		slashes := ^differs(x, '\\') & highs
		otherEscapes := slashes & differs(next, 'n') & differs(next, 't') & differs(next, '"')
		bareQuotes := ^differs(x, '"') &^ (slashes<<8 | carried)
		controls := (x - ones*' ') &^ x
		if (otherEscapes|bareQuotes|controls)&highs != 0 {
			break
		}
		carried = slashes >> 56
	}
	return i + int(carried>>7)
}

// differs sets the high bit of just those bytes that are not c.
func differs(x uint64, c byte) uint64 {
	x ^= ones * uint64(c)
	return (x&^highs + ^uint64(highs)) | x
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Unquote returns the text of a valid JSON string, and "" for any other value.
func Unquote(quoted string) string {
	if len(quoted) < 2 || quoted[0] != '"' {
		return ""
	}
	rest := quoted[1 : len(quoted)-1]
	if strings.IndexByte(rest, '\\') < 0 {
		return rest
	}
	// Eight bytes are copied at a time, and those from a backslash on are then written over.
	text, size := make([]byte, len(rest)+8), 0
	for i := 0; i < len(rest); {
		if i+8 <= len(rest) {
			x := word(rest[i : i+8])
			binary.LittleEndian.PutUint64(text[size:], x)
			plain := firstMark(special(x))
			if i, size = i+plain, size+plain; plain == 8 {
				continue
			}
		}
		switch {
		case rest[i] != '\\':
			text[size] = rest[i]
			i, size = i+1, size+1
		case rest[i+1] != 'u':
			text[size] = unescaped[rest[i+1]]
			i, size = i+2, size+1
		default:
			r := escapedRune(rest[i:])
			if i += 6; utf16.IsSurrogate(r) {
				if r = utf16.DecodeRune(r, escapedRune(rest[i:])); r != utf8.RuneError {
					i += 6
				}
			}
			size += utf8.EncodeRune(text[size:], r)
		}
	}
	return unsafe.String(&text[0], size)
}

// escapedRune returns the value of the \uXXXX that opens text, or -1.
func escapedRune(text string) (r rune) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for i := 2; i < 6; i++ {
		switch c := text[i]; {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// open enters an object or an array, and says whether it holds anything.
func (r *Reader) open(start, end byte) bool {
	if !r.take(start) {
		r.Skip()
		return false
	}
	if r.take(end) {
		return false
	}
	if r.depth++; r.depth > maxDepth {
		r.fail()
	}
	return !r.bad
}

func (r *Reader) next(end byte) bool {
	if r.take(',') {
		return true
	}
	if r.depth--; !r.take(end) {
		r.fail()
	}
	return false
}

func (r *Reader) take(c byte) bool {
	if r.Peek() != c {
		return false
	}
	r.at++
	return true
}

func (r *Reader) fail() { r.at, r.bad = len(r.text), true }
