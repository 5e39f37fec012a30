package files

import (
	"strings"
	"testing"
)

func FuzzReplace(f *testing.F) {
	f.Add("a\r\nb\nc\r\na\r\nb", "a\nb", "1\r\n2", true)
	f.Add("x\r\r\ny\xE9\n", "\n", "", true)
	f.Add("one two", "two", "2\n", false)
	f.Fuzz(func(t *testing.T, text, from, to string, all bool) {
		edited, count, err := replace(text, from, to, all)
		if err != nil || strings.Contains(withEnding(text+"."+from+"."+to, "\n"), "\r") {
			return // a lone CR may join an LF
		}
		flat, from, to := withEnding(text, "\n"), withEnding(from, "\n"), withEnding(to, "\n")
		if withEnding(edited, "\n") != strings.ReplaceAll(flat, from, to) || count != strings.Count(flat, from) || !all && count != 1 {
			t.Fatalf("%d replaced, giving %q", count, edited)
		}
		if !strings.Contains(from+to, "\n") && edited != strings.ReplaceAll(text, from, to) {
			t.Fatalf("other bytes changed: %q", edited)
		}
		if ends := strings.Count(text, "\n"); ends > 0 && ends == strings.Count(text, "\r\n") && edited != withEnding(edited, "\r\n") {
			t.Fatalf("a CRLF file became %q", edited)
		}
	})
}
