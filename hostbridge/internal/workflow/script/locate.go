package script

import (
	"strconv"
	"strings"
)

// loaded is a script in a VM. QuickJS gives all evaluated text one file name,
// so each script is given a range of line numbers of its own.
type loaded struct {
	file string
	// before is the line ahead of the script's first, and last is its last.
	before, last int
}

// place returns the text that the guest evaluates for a script.
func (v *VM) place(s *Script) string {
	skip := 0
	if len(v.loaded) > 0 {
		skip = v.loaded[len(v.loaded)-1].last + 1
	}
	v.loaded = append(v.loaded, loaded{file: s.File, before: skip + 1, last: skip + 1 + s.lineAt(len(s.Source))})
	return strings.Repeat("\n", skip) + s.function()
}

// locate gives a message the innermost place in a stack trace that is a script's.
func (v *VM) locate(message, stack string) *Error {
	for _, frame := range strings.Split(stack, "<input>:")[1:] {
		digits, _, _ := strings.Cut(frame, ":")
		line, _ := strconv.Atoi(digits)
		for _, script := range v.loaded {
			if script.before < line && line <= script.last {
				return &Error{File: script.file, Line: line - script.before, Message: message}
			}
		}
	}
	return &Error{File: v.loaded[0].file, Message: message}
}
