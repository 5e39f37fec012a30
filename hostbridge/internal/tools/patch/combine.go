package patch

import "slices"

// revision is one side of a merge, with the hunks that are yet to be taken from it.
type revision struct {
	lines []line
	hunks []hunk
}

func (r *revision) added(h hunk) []line { return r.lines[h.newStart:h.newEnd] }

// combine applies the changes of both sides to base. shared says that they had one in common.
func (t *table) combine(base, ours, theirs []line) (merged []line, shared, ok bool) {
	a, b := &revision{ours, diff(base, ours)}, &revision{theirs, diff(base, theirs)}
	merged = make([]line, 0, max(len(ours), len(theirs)))
	done := 0
	for len(a.hunks)+len(b.hunks) > 0 {
		from := a
		switch {
		case t.leads(a, b):
		case t.leads(b, a):
			from = b
		case t.absorb(a, b):
			shared = true
		case t.absorb(b, a):
			from, shared = b, true
		default:
			return nil, false, false
		}
		h := from.hunks[0]
		if h.start < done {
			return nil, false, false
		}
		merged = append(append(merged, base[done:h.start]...), from.added(h)...)
		from.hunks, done = from.hunks[1:], h.end
	}
	return append(merged, base[done:]...), shared, true
}

// leads reports whether a's next hunk is a change of its own that comes before all of b's.
func (t *table) leads(a, b *revision) bool {
	if len(a.hunks) == 0 || len(b.hunks) == 0 {
		return len(a.hunks) > 0
	}
	first, second := a.hunks[0], b.hunks[0]
	if !first.precedes(second) {
		return false
	}
	if first.end < second.start-second.slideUp {
		return true
	}
	// An insertion that the hunk beside it also holds may be meant once or twice.
	doubtful := first.inserts() && t.repeats(a.added(first), b.added(second)) ||
		second.inserts() && t.repeats(b.added(second), a.added(first))
	return !doubtful
}

// precedes reports whether h comes before next when both are at their highest and at their lowest,
// and cannot come after it.
func (h hunk) precedes(next hunk) bool {
	return h.end <= next.start && h.end-h.slideUp <= next.start-next.slideUp && next.end-next.slideUp > h.start
}

func (t *table) repeats(part, whole []line) bool {
	part = t.significant(part)
	_, found := find(part, whole)
	return found && len(part) > 0
}

// absorb drops the hunks of b that meet a's next one, if that makes each of their changes too.
func (t *table) absorb(a, b *revision) bool {
	outer := a.hunks[0]
	text, rest := a.added(outer), b.hunks
	for ; len(rest) > 0 && !outer.precedes(rest[0]); rest = rest[1:] {
		inner, part := rest[0], b.added(rest[0])
		same := inner.start == outer.start && inner.end == outer.end
		var held bool
		switch {
		case same && slices.Equal(part, text):
			held = true
		case inner.inserts():
			head, _ := commonEnds(part, text)
			atEdge := head == len(part) || len(part) <= len(text) && slices.Equal(part, text[len(text)-len(part):])
			held = same && atEdge && len(t.significant(part)) > 0
		case !inner.deletes() && outer.start <= inner.start && inner.end <= outer.end:
			text, held = find(part, text)
		}
		if !held {
			return false
		}
	}
	if len(rest) == len(b.hunks) {
		return false
	}
	b.hunks = rest
	return true
}

// find looks for the lines of part in whole, in order, and returns what follows the last.
func find(part, whole []line) (rest []line, found bool) {
	for _, l := range part {
		at := slices.Index(whole, l)
		if at < 0 {
			return nil, false
		}
		whole = whole[at+1:]
	}
	return whole, true
}
