//go:build linux || darwin

package engine_test

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWriteAndItsUndoKeepExtendedAttributes(t *testing.T) {
	r := newRig(t, echo)
	path := r.Write("a", "old")
	if err := unix.Setxattr(path, "user.note", []byte("kept"), 0); err != nil {
		t.Skip("no extended attributes here:", err)
	}
	r.run(`await tools.write_file("a", "new")`, "--allow", "write").is("completed", "")
	r.cli("undo", "last").has("changed", `["a"]`)
	value := make([]byte, 4)
	if _, err := unix.Getxattr(path, "user.note", value); err != nil || string(value) != "kept" {
		t.Errorf("got %q, %v", value, err)
	}
}
