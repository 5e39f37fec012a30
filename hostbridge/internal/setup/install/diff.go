package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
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

	shift := 0 // how many more lines the new text has before the edit
	for _, edit := range udiff.Lines(f.before.text, f.after.text) {
		removed, added := slices.Collect(strings.Lines(f.before.text[edit.Start:edit.End])), slices.Collect(strings.Lines(edit.New))
		at := strings.Count(f.before.text[:edit.Start], "\n")
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", at+min(len(removed), 1), len(removed), at+shift+min(len(added), 1), len(added))
		out.WriteString(f.masked(marked("-", removed) + marked("+", added)))
		shift += len(added) - len(removed)
	}
	return out.String()
}

func marked(mark string, lines []string) string {
	text := strings.Join(append([]string{""}, lines...), mark)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n\\ No newline at end of file\n"
	}
	return text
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
