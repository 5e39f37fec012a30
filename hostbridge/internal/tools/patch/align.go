package patch

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// exactEdits is the number of edits below which lcs finds the shortest diff. Beyond it, lcs
	// matches what it can at both ends and gives up on the middle.
	exactEdits = 100
	// anchorRounds bounds the passes that look for unique lines, and so the time.
	anchorRounds = 3
)

// span is a run of one version's lines, with a mark for each that the other version lacks.
type span struct {
	lines   []line
	changed []bool
}

func (s span) cut(from, to int) span { return span{s.lines[from:to], s.changed[from:to]} }

func markAll(spans ...span) {
	for _, s := range spans {
		for i := range s.changed {
			s.changed[i] = true
		}
	}
}

// aligner matches the lines of two versions. Its slices are indexed by line, and zero between uses.
type aligner struct{ inA, inB []int32 }

// align marks the lines that only a has and those that only b has. The rest match in order.
func align(a, b span) {
	if a, b = trim(a, b); len(a.lines) == 0 || len(b.lines) == 0 {
		markAll(a, b)
		return
	}
	size := max(slices.Max(a.lines), slices.Max(b.lines)) + 1
	g := aligner{make([]int32, size), make([]int32, size)}
	// A line that the other version has nowhere needs no search.
	locate(g.inA, a.lines)
	locate(g.inB, b.lines)
	restA, restB := a.among(g.inB), b.among(g.inA)
	clear(g.inA)
	clear(g.inB)
	g.match(restA, restB, anchorRounds)
	a.adopt(restA)
	b.adopt(restB)
}

// trim leaves out the lines that both begin and end with.
func trim(a, b span) (span, span) {
	head, tail := commonEnds(a.lines, b.lines)
	return a.cut(head, len(a.lines)-tail), b.cut(head, len(b.lines)-tail)
}

func commonEnds(a, b []line) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// locate notes where each line is, counting from 1, or -1 for one that is there more than once.
func locate(places []int32, lines []line) {
	for i, l := range lines {
		if places[l] == 0 {
			places[l] = int32(i + 1)
		} else {
			places[l] = -1
		}
	}
}

// among marks the lines that have no place, and returns a copy of the others.
func (s span) among(places []int32) span {
	rest := make([]line, 0, len(s.lines))
	for i, l := range s.lines {
		if s.changed[i] = places[l] == 0; !s.changed[i] {
			rest = append(rest, l)
		}
	}
	return span{rest, make([]bool, len(rest))}
}

// adopt takes over the marks of the copy that among made.
func (s span) adopt(rest span) {
	next := 0
	for i, changed := range s.changed {
		if !changed {
			s.changed[i] = rest.changed[next]
			next++
		}
	}
}

// match divides what is too much for lcs: at unique lines, or else where lcs gave up.
func (g aligner) match(a, b span, rounds int) {
	if a, b = trim(a, b); len(a.lines) == 0 || len(b.lines) == 0 {
		markAll(a, b)
		return
	}
	diffs, edits := lcs.DiffRunes(a.lines, b.lines), 0
	for _, d := range diffs {
		edits += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	if edits >= exactEdits && rounds > 0 {
		if anchors := g.anchors(a.lines, b.lines); len(anchors) > 0 {
			var from pair
			for _, to := range append(anchors, pair{len(a.lines), len(b.lines)}) {
				g.match(a.cut(from.a, to.a), b.cut(from.b, to.b), rounds-1)
				from = pair{to.a + 1, to.b + 1}
			}
			return
		}
	}
	for _, d := range diffs {
		gapA, gapB := a.cut(d.Start, d.End), b.cut(d.ReplStart, d.ReplEnd)
		if edits >= exactEdits && len(gapA.lines) < len(a.lines) {
			g.match(gapA, gapB, 0)
		} else {
			markAll(gapA, gapB)
		}
	}
}

// pair is a line's index in each version.
type pair struct{ a, b int }

// anchors returns the most lines that each version has once, and in the same order.
func (g aligner) anchors(a, b []line) []pair {
	locate(g.inA, a)
	locate(g.inB, b)
	var unique []pair
	for i, l := range a {
		if g.inA[l] > 0 && g.inB[l] > 0 {
			unique = append(unique, pair{i, int(g.inB[l]) - 1})
		}
		g.inA[l] = 0
	}
	for _, l := range b {
		g.inB[l] = 0
	}
	return longestIncreasing(unique)
}

// longestIncreasing returns the longest subsequence in which b rises.
func longestIncreasing(pairs []pair) []pair {
	var ends []int // for each length, the pair that ends such a subsequence lowest
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length, _ := slices.BinarySearchFunc(ends, p.b, func(end, b int) int { return pairs[end].b - b })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	rising := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		if rising[n] = pairs[ends[n]]; n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return rising
}
