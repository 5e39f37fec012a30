package patch

// A hunk replaces the old lines from start to end with the new lines from newStart to newEnd.
type hunk struct {
	start, end, newStart, newEnd int
	// slideUp is how many lines higher it could be to the same effect, because lines repeat.
	slideUp int
}

func (h hunk) inserts() bool { return h.start == h.end }
func (h hunk) deletes() bool { return h.newStart == h.newEnd }

func (h hunk) moved(by int) hunk {
	return hunk{start: h.start + by, end: h.end + by, newStart: h.newStart + by, newEnd: h.newEnd + by}
}

// diff returns the hunks that turn a into b. No two touch, and each is as low as it can be.
func diff(a, b []line) []hunk {
	removed, added := make([]bool, len(a)), make([]bool, len(b))
	align(span{a, removed}, span{b, added})
	var hunks []hunk
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		h := hunk{start: i, newStart: j}
		for i < len(a) && removed[i] {
			i++
		}
		for j < len(b) && added[j] {
			j++
		}
		if h.end, h.newEnd = i, j; !h.inserts() || !h.deletes() {
			hunks = append(hunks, h)
		}
	}
	return joinHunks(a, b, hunks)
}

// joinHunks joins the hunks that can slide together, so that a replaced line is one hunk even among its like.
func joinHunks(a, b []line, hunks []hunk) []hunk {
	joined := hunks[:0]
	for i, h := range hunks {
		for len(joined) > 0 {
			last := joined[len(joined)-1]
			gap := h.start - last.end
			if h.room(a, b, -1, gap) < gap {
				break
			}
			h = h.moved(-gap)
			h.start, h.newStart, joined = last.start, last.newStart, joined[:len(joined)-1]
		}
		above, below := 0, len(a)
		if len(joined) > 0 {
			above = joined[len(joined)-1].end
		}
		if i+1 < len(hunks) {
			below = hunks[i+1].start
		}
		head, tail := commonEnds(a[h.start:h.end], b[h.newStart:h.newEnd])
		h = hunk{start: h.start + head, end: h.end - tail, newStart: h.newStart + head, newEnd: h.newEnd - tail}
		if !h.inserts() || !h.deletes() {
			h = h.moved(h.room(a, b, +1, below-h.end))
			h.slideUp = h.room(a, b, -1, h.start-above)
			joined = append(joined, h)
		}
	}
	return joined
}

// room returns how far, up to a limit, a hunk can slide up (-1) or down (+1). A replacement stays where it is.
func (h hunk) room(a, b []line, direction, limit int) (n int) {
	lines, start, end := a, h.start, h.end
	if h.inserts() {
		lines, start, end = b, h.newStart, h.newEnd
	} else if !h.deletes() {
		return 0
	}
	if direction < 0 {
		start, end = start-1, end-1
	}
	for n < limit && lines[start+n*direction] == lines[end+n*direction] {
		n++
	}
	return n
}
