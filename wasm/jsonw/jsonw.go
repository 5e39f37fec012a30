// Package jsonw writes and walks JSON text, on paths where reflection would cost too much.
// [Writer] writes it, and [NewReader] reads it.
package jsonw

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Writer holds the text so far. The caller supplies the punctuation.
type Writer struct{ Bytes []byte }

// Raw appends text that is already JSON.
func (w *Writer) Raw(json string) *Writer {
	w.Bytes = append(w.Bytes, json...)
	return w
}

// Next is [Writer.Raw] for a member or an element: it adds a comma unless this is the first.
func (w *Writer) Next(json string) *Writer {
	if n := len(w.Bytes); n > 0 && w.Bytes[n-1] != '[' && w.Bytes[n-1] != '{' {
		w.Bytes = append(w.Bytes, ',')
	}
	return w.Raw(json)
}

// Int appends a whole number.
func (w *Writer) Int(n int64) *Writer {
	w.Bytes = strconv.AppendInt(w.Bytes, n, 10)
	return w
}

// Float appends a finite number.
func (w *Writer) Float(n float64) *Writer {
	w.Bytes = strconv.AppendFloat(w.Bytes, n, 'g', -1, 64)
	return w
}

// String appends text in quotes. A byte that is not UTF-8 becomes U+FFFD.
func (w *Writer) String(text string) *Writer {
	const hex, room = "0123456789abcdef", 16
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	out := append(slices.Grow(w.Bytes, len(text)+room), '"')
	for i := 0; i < len(text); {
		if cap(out)-len(out) < room {
			out = slices.Grow(out, len(text)-i+room)
		}
		// Eight bytes are copied at a time, and those from one that needs an escape are then written over.
		if size := len(out); i+8 <= len(text) {
			x := word(text[i : i+8])
			binary.LittleEndian.PutUint64(out[size:size+8], x)
			plain := firstMark(special(x))
			if i, out = i+plain, out[:size+plain]; plain == 8 {
				continue
			}
		}
		switch c := text[i]; {
		case escaped[c] != 0:
			out = append(out, '\\', escaped[c])
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
		i++
	}
	w.Bytes = append(out, '"')
	return w
}

var escaped = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// Strings are searched eight bytes at a time, as one number.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// special sets the high bit of the first byte that is a control, a quote or a backslash, and perhaps of later ones.
func special(x uint64) uint64 {
	return ((x - ones*' ') | ((x ^ (ones * '"')) - ones) | ((x ^ (ones * '\\')) - ones)) &^ x & highs
}

func firstMark(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// Quote returns text as a JSON string.
func Quote(text string) string { return string(new(Writer).String(text).Bytes) }
