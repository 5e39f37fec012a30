package patch

import (
	"bytes"
	"slices"

	"golang.org/x/text/encoding/unicode"
)

// Merge makes the changes from base to theirs in ours, by lines. On a conflict it returns nil and false.
//
// Changes that only touch are both taken, and one that both sides made is taken once. Changes
// conflict if they overlap, insert different lines at one point, or could go in more than one place
// because lines repeat. So does binary content, unless two versions are equal.
//
// Unless the sides share a change, Merge(theirs, merged, base) gives ours back or conflicts.
// The result may be one of the arguments.
func Merge(base, ours, theirs []byte) (merged []byte, ok bool) {
	switch {
	case bytes.Equal(base, theirs), bytes.Equal(ours, theirs):
		return ours, true
	case bytes.Equal(base, ours):
		return theirs, true
	}
	for _, version := range [][]byte{base, ours, theirs} {
		if bytes.HasPrefix(version, []byte("\xFF\xFE")) {
			return mergeUTF16(unicode.LittleEndian, base, ours, theirs)
		} else if bytes.HasPrefix(version, []byte("\xFE\xFF")) {
			return mergeUTF16(unicode.BigEndian, base, ours, theirs)
		}
	}
	return mergeText(base, ours, theirs)
}

// mergeUTF16 merges by way of UTF-8, if that loses nothing.
func mergeUTF16(order unicode.Endianness, versions ...[]byte) ([]byte, bool) {
	utf16 := unicode.UTF16(order, unicode.IgnoreBOM)
	var texts [3][]byte
	for i, version := range versions {
		texts[i], _ = utf16.NewDecoder().Bytes(version)
		again, _ := utf16.NewEncoder().Bytes(texts[i])
		if !bytes.Equal(again, version) || len(version) > 0 && !bytes.HasPrefix(texts[i], []byte(byteOrderMark)) {
			return nil, false
		}
	}
	merged, ok := mergeText(texts[0], texts[1], texts[2])
	if !ok {
		return nil, false
	}
	merged, err := utf16.NewEncoder().Bytes(merged)
	return merged, err == nil
}

func mergeText(base, ours, theirs []byte) ([]byte, bool) {
	if isBinary(base) || isBinary(ours) || isBinary(theirs) {
		return nil, false
	}
	var t table
	v := t.read(base, ours, theirs)
	result, shared, ok := t.merge(v)
	if !ok {
		return nil, false
	}
	// Where lines can be matched in several ways, reading from the end picks another.
	mirrored, _, ok := t.combine(reversed(v.base.lines), reversed(v.ours.lines), reversed(v.theirs.lines))
	if slices.Reverse(mirrored); !ok || !slices.Equal(mirrored, result.lines) {
		return nil, false
	}
	merged := t.format(result)
	if !shared {
		if back, _, ok := t.merge(t.read(theirs, merged, base)); ok && !bytes.Equal(t.format(back), ours) {
			return nil, false
		}
	}
	return merged, true
}

type versions struct{ base, ours, theirs document }

func (t *table) read(base, ours, theirs []byte) versions {
	ending := lineEnding(ours, theirs, base)
	return versions{t.parse(base, ending), t.parse(ours, ending), t.parse(theirs, ending)}
}

// merge is combine for whole documents. If ours changed how the text ends, its last line keeps its ending.
func (t *table) merge(v versions) (merged document, shared, ok bool) {
	if merged.lines, shared, ok = t.combine(v.base.lines, v.ours.lines, v.theirs.lines); !ok {
		return merged, false, false
	}
	if merged.hasBOM = v.ours.hasBOM; v.ours.hasBOM == v.base.hasBOM {
		merged.hasBOM = v.theirs.hasBOM
	}
	if merged.addedEnding = v.ours.addedEnding; v.ours.endsLike(v.base) {
		merged.addedEnding = v.theirs.addedEnding
	}
	shared = shared || v.ours.hasBOM != v.base.hasBOM && v.theirs.hasBOM != v.base.hasBOM ||
		v.ours.addedEnding != v.base.addedEnding && v.ours.endsLike(v.theirs)
	return merged, shared, true
}

func reversed(lines []line) []line {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}
