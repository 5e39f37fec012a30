package patch

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

const contextLines = 3

// writeHunks prints the body of a unified diff.
func writeHunks(out *bufio.Writer, before, after []byte) (added, removed int) {
	var t table
	a, b := t.split(before), t.split(after)
	show := func(sign byte, lines []line) int {
		for _, l := range lines {
			_ = out.WriteByte(sign)
			if _, _ = out.WriteString(t.texts[l]); !strings.HasSuffix(t.texts[l], "\n") {
				_, _ = out.WriteString("\n\\ No newline at end of file\n")
			}
		}
		return len(lines)
	}
	for hunks := diff(a, b); len(hunks) > 0; {
		n := 1
		for n < len(hunks) && hunks[n].start-hunks[n-1].end <= 2*contextLines {
			n++
		}
		first, last := hunks[0], hunks[n-1]
		above, below := min(contextLines, first.start), min(contextLines, len(a)-last.end)
		fmt.Fprintf(out, "@@ -%s +%s @@\n", lineRange(first.start-above, last.end+below), lineRange(first.newStart-above, last.newEnd+below))
		done := first.start - above
		for _, h := range hunks[:n] {
			show(' ', a[done:h.start])
			removed += show('-', a[h.start:h.end])
			added += show('+', b[h.newStart:h.newEnd])
			done = h.end
		}
		show(' ', a[done:done+below])
		hunks = hunks[n:]
	}
	return added, removed
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
