package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	mostGaps     = 20
	mostGapNames = 8
)

// coverage says how many files were read, and which were not.
type coverage struct {
	covered, missed int
	// gaps has the smallest first, since a few files that failed matter more than a vendored tree.
	gaps []gap
}

// gap is all that was left out for one reason.
type gap struct {
	reason string
	names  []string
	files  int
}

func readCoverage(value gjson.Result) *coverage {
	c := &coverage{covered: int(value.Get("covered").Int())}
	if covered := value.Get("covered"); covered.IsArray() {
		c.covered = len(covered.Array())
	}
	places := map[string]int{}
	for _, entry := range value.Get("notCovered").Array() {
		name, reason := entry.String(), cmp.Or(text.Line(entry.Get("reason").String(), longestTitle), "no reason given")
		if entry.IsObject() {
			name = entry.Get("name").String()
		}
		if _, seen := places[reason]; !seen {
			places[reason], c.gaps = len(c.gaps), append(c.gaps, gap{reason: reason})
		}
		g, files := &c.gaps[places[reason]], max(int(entry.Get("files").Int()), 1)
		g.names, g.files, c.missed = append(g.names, cmp.Or(text.Line(name, 120), "(no name)")), g.files+files, c.missed+files
	}
	slices.SortStableFunc(c.gaps, func(a, b gap) int { return cmp.Compare(a.files, b.files) })
	return c
}

// lines has one for each reason. prose and name each make text of their kind fit where the lines go.
func (c *coverage) lines(prose, name func(string) string) (lines []string) {
	if c == nil {
		return nil
	}
	shown, rest := first(c.gaps, mostGaps)
	for _, g := range shown {
		names, more := first(g.names, mostGapNames)
		var listed []string
		for _, one := range names {
			listed = append(listed, name(one))
		}
		if len(more) > 0 {
			listed = append(listed, fmt.Sprintf("and %s more", number(len(more))))
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", prose(g.reason), count(g.files, "file"), strings.Join(listed, ", ")))
	}
	files := 0
	for _, g := range rest {
		files += g.files
	}
	if files > 0 {
		lines = append(lines, fmt.Sprintf("and %s, for %s", count(files, "more file"), count(len(rest), "other reason")))
	}
	return lines
}
