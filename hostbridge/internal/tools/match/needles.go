package match

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Past these, looking for needles is no faster than the automaton.
const (
	maxNeedles     = 8
	minNeedleBytes = 2
)

// needles are texts of which every match holds at least one.
type needles struct {
	list []needle
	// lower means that they are to be found in the text with its ASCII letters in lower case.
	lower bool
}

type needle struct {
	text []byte
	rare int // the index of the byte to look for first
}

func needlesOf(tree *syntax.Regexp) (n needles) {
	literals := required(tree)
	if selectivity(literals) == 0 {
		return n
	}
	n.lower = slices.ContainsFunc(literals, func(l literal) bool { return l.anyCase })
	for _, l := range literals {
		text := []byte(l.text)
		if n.lower {
			text, _ = lowerASCII(nil, text)
		}
		n.list = append(n.list, needle{text, rarest(text)})
	}
	return n
}

type literal struct {
	text    string
	anyCase bool
}

// required returns literals of which every match of tree holds one, or nil if it knows of none.
func required(tree *syntax.Regexp) (best []literal) {
	switch tree.Op {
	case syntax.OpLiteral:
		anyCase, longest := tree.Flags&syntax.FoldCase != 0, ""
		// U+FFFD also matches bytes that are not UTF-8, and only ASCII is put in lower case.
		unusable := func(r rune) bool { return r == utf8.RuneError || anyCase && r >= utf8.RuneSelf }
		for run := range strings.FieldsFuncSeq(string(tree.Rune), unusable) {
			if len(run) > len(longest) {
				longest = run
			}
		}
		return []literal{{longest, anyCase}}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if tree.Op != syntax.OpRepeat || tree.Min > 0 {
			return required(tree.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if literals := required(part); selectivity(literals) > selectivity(best) {
				best = literals
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			literals := required(choice)
			if literals == nil {
				return nil
			}
			best = append(best, literals...)
		}
	}
	return best
}

// selectivity ranks sets of literals: the longer the shortest, the better, and then the fewer.
func selectivity(literals []literal) int {
	if len(literals) == 0 || len(literals) > maxNeedles {
		return 0
	}
	shortest := 6 // longer is hardly rarer
	for _, l := range literals {
		shortest = min(shortest, len(l.text))
	}
	if shortest < minNeedleBytes {
		return 0
	}
	return shortest*maxNeedles - len(literals)
}

// rarest guesses which byte of text is the least common in source code.
func rarest(text []byte) (index int) {
	const commonestFirst = " e\tt\nrnsaiolcdu_p,f.m()0\"/h=g1:b-xyv*2;kw{}'SETACRI"
	rank := func(c byte) uint { return uint(strings.IndexByte(commonestFirst, c)) }
	for i, c := range text {
		if rank(c) >= rank(text[index]) {
			index = i
		}
	}
	return index
}

// haystack returns the bytes in which to look for needles, or nil if they cannot be relied on.
func (m *Matcher) haystack(text []byte) []byte {
	for i := range m.next {
		m.next[i] = -1
	}
	if len(m.next) == 0 {
		return nil
	} else if !m.needles.lower {
		return text
	}
	var ascii bool
	m.lowered, ascii = lowerASCII(m.lowered, text)
	// The long s and the Kelvin sign are cases of ASCII letters.
	if !ascii && (bytes.Contains(text, []byte("\u017F")) || bytes.Contains(text, []byte("\u212A"))) {
		return nil
	}
	return m.lowered
}

// nextNeedle returns the first place at or after from where a needle starts, or len(haystack).
func (m *Matcher) nextNeedle(haystack []byte, from int) int {
	for i, n := range m.needles.list {
		if m.next[i] < from {
			m.next[i] = n.find(haystack, from)
		}
	}
	return slices.Min(m.next)
}

func (n needle) find(haystack []byte, from int) int {
	for ; from+len(n.text) <= len(haystack); from++ {
		skip := bytes.IndexByte(haystack[from+n.rare:], n.text[n.rare])
		if skip < 0 {
			break
		}
		if from += skip; haystack[from] == n.text[0] && bytes.HasPrefix(haystack[from:], n.text) {
			return from
		}
	}
	return len(haystack)
}

// lowerASCII copies text into buffer with A to Z in lower case, eight bytes at a step, and
// reports whether all of it was ASCII.
func lowerASCII(buffer, text []byte) (lowered []byte, ascii bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	lowered = append(append(buffer[:0], text...), 0, 0, 0, 0, 0, 0, 0)
	var seen uint64
	for rest := lowered; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		seen |= word
		low := word &^ highs
		upper := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ word & highs
		binary.LittleEndian.PutUint64(rest, word|upper>>2)
	}
	return lowered[:len(text)], seen&highs == 0
}
