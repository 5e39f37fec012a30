package install

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/diff"
)

// maxShownBytes keeps bundles and the module out of a diff.
const maxShownBytes = 16 << 10

// unified returns a change as a unified diff. It has no lines of context, as other servers' keys stand there.
func (f *file) unified(name string) string {
	label := func(c content) string {
		if c.exists {
			return name
		}
		return "/dev/null"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", label(f.before), label(f.after))
	if f.generated && max(len(f.before.text), len(f.after.text)) > maxShownBytes {
		return out.String() + fmt.Sprintf("%d bytes become %d bytes\n", len(f.before.text), len(f.after.text))
	}

	// A hunk is a run of changed lines, which starts after so many lines of each side.
	var hunk strings.Builder
	var oldSeen, newSeen, removed, added int
	flush := func() {
		if hunk.Len() > 0 {
			fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s", oldSeen+min(removed, 1), removed, newSeen+min(added, 1), added, f.masked(hunk.String()))
		}
		oldSeen, newSeen, removed, added = oldSeen+removed, newSeen+added, 0, 0
		hunk.Reset()
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", []byte(f.before.text), "", []byte(f.after.text))), "+++ \n")
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			flush()
			var oldCount, newCount int
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d,%d", &oldSeen, &oldCount, &newSeen, &newCount)
			oldSeen, newSeen = oldSeen-min(oldCount, 1), newSeen-min(newCount, 1)
		case ' ':
			flush()
			oldSeen, newSeen = oldSeen+1, newSeen+1
		case '-':
			removed++
			hunk.WriteString(line)
		case '+':
			added++
			hunk.WriteString(line)
		default:
			if hunk.Len() > 0 {
				hunk.WriteString(line)
			}
		}
	}
	flush()
	return out.String()
}

// quotedText matches a string in JSON or TOML, with the colon that makes it a key.
var quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`("(?:[^"\\\n]|\\.)*"|'[^'\n]*')( *:)?`) })

// masked hides the values that a hunk only carries over, since a changed line may also hold another server's key.
func (f *file) masked(hunk string) string {
	removed, added, both := strings.Cut(hunk, "\n+")
	if !both || hunk[0] != '-' || f.generated || strings.HasSuffix(f.path, ".md") {
		return hunk
	}
	before, after := quotedIn(removed), quotedIn(added)
	return quotedText().ReplaceAllStringFunc(hunk, func(value string) string {
		if !strings.HasSuffix(value, ":") && before[value] && after[value] {
			return `"…"`
		}
		return value
	})
}

func quotedIn(lines string) map[string]bool {
	values := map[string]bool{}
	for _, value := range quotedText().FindAllString(lines, -1) {
		values[value] = true
	}
	return values
}
