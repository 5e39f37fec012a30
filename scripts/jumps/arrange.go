package jumps

import "slices"

// arrange sorts the parts, finds the loops, and marks what the branches and the tables must reach.
// Any order would be right; a poor one only enters more loops in their middle.
func (f *function) arrange() {
	seen := map[*part]bool{}
	for _, root := range f.parts {
		if root.entered {
			finished := visit(root, seen, nil)
			slices.Reverse(finished)
			f.order = append(f.order, finished...)
		}
	}
	for position, p := range f.order {
		p.position = position
	}
	for _, p := range f.order {
		for _, to := range p.targets() {
			if to.position <= p.position {
				to.loopEnd = p.position
			}
		}
	}
	// A loop holds the whole of each one that starts in it.
	for _, p := range slices.Backward(f.order) {
		for inner := p.position + 1; inner <= p.loopEnd; inner++ {
			p.loopEnd = max(p.loopEnd, f.order[inner].loopEnd)
		}
	}
	for _, p := range f.order {
		for at, i := range p.code {
			if i.to != nil && i.to != unwind {
				i.to.labelled = i.to.labelled || !p.fallsThrough(at)
				i.to.entered = i.to.entered || f.entersLoop(p, i.to)
			}
		}
	}
}

// visit appends the parts that p leads to, each after all that it leads to in turn. It takes first those that
// Go put last, which are the ways out of a loop, so that the loop's own parts end up together.
func visit(p *part, seen map[*part]bool, finished []*part) []*part {
	if seen[p] {
		return finished
	}
	seen[p] = true
	for _, to := range slices.SortedFunc(slices.Values(p.targets()), func(a, b *part) int { return b.pc - a.pc }) {
		finished = visit(to, seen, finished)
	}
	return append(finished, p)
}

func (p *part) targets() (targets []*part) {
	for _, i := range p.code {
		if i.to != nil && i.to != unwind {
			targets = append(targets, i.to)
		}
	}
	return targets
}

// fallsThrough says whether the branch at an index ends the part and goes to the next one.
func (p *part) fallsThrough(at int) bool {
	return at == len(p.code)-1 && p.code[at].to.position == p.position+1
}

// entersLoop says whether a jump lands in the middle of a loop that it comes from outside of.
func (f *function) entersLoop(from, to *part) bool {
	return to.position > from.position &&
		slices.ContainsFunc(f.order[from.position+1:to.position], func(p *part) bool { return p.loopEnd >= to.position })
}
