package tools

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits on what a model is sent from one call.
const (
	maxFileBytes   = 50_000
	maxOutputBytes = 30_000
	maxListBytes   = 20_000
	maxErrorBytes  = 2_000
	maxHitBytes    = 300
)

// runeStart moves an offset back to the start of a character.
func runeStart(s string, at int) int {
	at = min(at, len(s))
	for back := 1; back < utf8.UTFMax && at > 0 && at < len(s) && !utf8.RuneStart(s[at]); back++ {
		at--
	}
	return at
}

// cutMiddle cuts the middle out of a long text: a command's verdict is usually at its end.
func cutMiddle(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := runeStart(s, limit/2), runeStart(s, len(s)-limit/2)
	return fmt.Sprintf("%s\n[%d bytes cut here; to see them, ask for less at a time]\n%s", s[:head], tail-head, s[tail:])
}

// listing shows as many of total items as fit, after the first skip of them.
func listing(noun string, total, skip int, item func(int) string) string {
	if total == 0 {
		return "No " + noun + "."
	} else if skip >= total {
		return fmt.Sprintf("There are only %d %s.", total, noun)
	}
	var out strings.Builder
	next := skip
	for ; next < total && out.Len() < maxListBytes; next++ {
		out.WriteString(item(next) + "\n")
	}
	if next < total {
		fmt.Fprintf(&out, "[%s %d-%d of %d; narrow the call, or go on with offset=%d]", noun, skip+1, next, total, next)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// nameSome names the first few of some files in a note.
func nameSome(what string, names []string) string {
	const shown = 5
	if len(names) == 0 {
		return ""
	} else if len(names) > shown {
		return fmt.Sprintf("\n[%s: %s and %d more]", what, strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return fmt.Sprintf("\n[%s: %s]", what, strings.Join(names, ", "))
}
