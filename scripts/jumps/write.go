package jumps

import (
	"slices"

	"odw-wasm/wasm/format"
)

// writer lays a function's parts out as nested regions: the whole function, and each loop.
// A region starts at its first part, unless it has a table and pc is not zero. So each branch to a loop that has one sets pc.
type writer struct {
	*function
	out []byte
	// labels holds the positions that each open label leads to, the innermost last.
	labels []span
}

// span is a row of positions, both ends included.
type span struct{ first, last int }

// nowhere is the label of a block inside a part.
var nowhere = span{0, -1}

func (w *writer) copy(code ...instruction) {
	for _, i := range code {
		w.out = append(w.out, i.raw...)
	}
}

func (w *writer) open(op byte, leadsTo span) {
	w.out, w.labels = append(w.out, op, format.NoResult), append(w.labels, leadsTo)
}

func (w *writer) close() { w.out, w.labels = append(w.out, format.End), w.labels[:len(w.labels)-1] }

// label returns the number of the innermost label that leads to a part. For [unwind], that is past all of ours.
func (w *writer) label(to *part) int {
	for at, label := range slices.Backward(w.labels) {
		if label.first <= to.position && to.position <= label.last {
			return len(w.labels) - 1 - at
		}
	}
	return len(w.labels)
}

func (w *writer) region(first, last int, isLoop bool) {
	if isLoop {
		w.open(format.Loop, span{first, first})
		defer w.close()
	}
	// Its items are single parts and whole loops. Each that is branched to follows the end of a block.
	var items []span
	opensLoop := func(at int) bool { return w.order[at].loopEnd >= 0 && (at > first || !isLoop) }
	for at := first; at <= last; at = items[len(items)-1].last + 1 {
		if items = append(items, span{at, at}); opensLoop(at) {
			items[len(items)-1].last = w.order[at].loopEnd
		}
	}
	needsBlock := func(item span) bool {
		p := w.order[item.first]
		return item.first > first && (p.labelled || p.entered || opensLoop(item.first))
	}
	for _, item := range slices.Backward(items) {
		if needsBlock(item) {
			w.open(format.Block, item)
		}
	}
	if w.hasTable(first, last) {
		w.table(span{first, last}, items[0])
	}
	for _, item := range items {
		if needsBlock(item) {
			w.close()
		}
		if opensLoop(item.first) {
			w.region(item.first, item.last, true)
		} else {
			w.part(w.order[item.first])
		}
	}
}

func (w *writer) hasTable(first, last int) bool {
	return last > first && slices.ContainsFunc(w.order[first+1:last+1], func(p *part) bool { return p.entered })
}

// table sends each value of pc to the item that holds its part. A value that should never come traps.
func (w *writer) table(region, firstItem span) {
	w.out = append(w.out, format.LocalGet, pc)
	w.open(format.If, firstItem)
	w.open(format.Block, nowhere)
	var labels []int
	for _, index := range w.partOf {
		label := 0
		if p := w.parts[index]; p.entered && region.first <= p.position && p.position <= region.last {
			label = w.label(p)
		}
		labels = append(labels, label)
	}
	for labels[len(labels)-1] == 0 {
		labels = labels[:len(labels)-1]
	}
	w.out = append(w.out, format.LocalGet, pc)
	if lowest := slices.IndexFunc(labels, func(label int) bool { return label != 0 }); lowest > 0 {
		w.constant(lowest)
		w.out, labels = append(w.out, format.Subtract), labels[lowest:]
	}
	w.out = format.AppendNumber(append(w.out, format.BranchTable), len(labels))
	for _, label := range append(labels, 0) {
		w.out = format.AppendNumber(w.out, label)
	}
	w.close()
	w.out = append(w.out, format.Unreachable)
	w.close()
}

func (w *writer) part(p *part) {
	for at, i := range p.code {
		switch {
		case nesting(i) > 0:
			w.labels = append(w.labels, nowhere)
		case nesting(i) < 0:
			w.labels = w.labels[:len(w.labels)-1]
		case i.to == nil, i.to == unwind:
		case w.entersLoop(p, i.to):
			w.setPC(i.to.pc)
		case w.hasTable(i.to.position, i.to.loopEnd):
			w.setPC(0)
		}
		if i.to == nil {
			w.copy(i)
		} else if !p.fallsThrough(at) {
			w.out = format.AppendNumber(append(w.out, i.op), w.label(i.to))
		}
	}
}

func (w *writer) setPC(value int) {
	w.constant(value)
	w.out = append(w.out, format.LocalSet, pc)
}

// constant writes a number that is not negative, as signed LEB128.
func (w *writer) constant(value int) {
	const sign, more = 0x40, 0x80
	if w.out = format.AppendNumber(append(w.out, format.I32Const), value); w.out[len(w.out)-1]&sign != 0 {
		w.out[len(w.out)-1] |= more
		w.out = append(w.out, 0)
	}
}
