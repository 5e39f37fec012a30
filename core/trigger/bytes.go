package trigger

import (
	"encoding/binary"
	"strings"
)

// lowerCase is the bit that makes an ASCII letter small.
const lowerCase = 'a' - 'A'

// lowered returns text with its ASCII letters small and every offset unchanged. It takes eight bytes at a time.
func lowered(text string) string {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	out := make([]byte, len(text)+8)
	copy(out, text)
	for i := 0; i < len(text); i += 8 {
		x := binary.LittleEndian.Uint64(out[i:])
		low := x &^ highs
		capitals := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ x & highs
		binary.LittleEndian.PutUint64(out[i:], x|capitals>>2)
	}
	return string(out[:len(text)])
}

// indexFrom returns where c next occurs, or the length of text.
func indexFrom(text string, at int, c byte) int {
	if found := strings.IndexByte(text[at:], c); found >= 0 {
		return at + found
	}
	return len(text)
}

func lineEnd(text string, at int) int { return indexFrom(text, at, '\n') }

// runLength counts how many times text opens with its first byte.
func runLength(text string) int {
	length := 1
	for length < len(text) && text[length] == text[0] {
		length++
	}
	return length
}

func isLetter(c byte) bool { return (c|lowerCase)-'a' <= 'z'-'a' }

// isNamePart holds the characters of a YAML key or a tag.
func isNamePart(r rune) bool { return r >= 'a' && r <= 'z' || r == '_' || r == '-' }
