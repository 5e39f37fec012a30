//go:build linux || darwin

package files

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAttributesAreCopiedButNoCapability(t *testing.T) {
	t.Parallel()
	from := filepath.Join(t.TempDir(), "old")
	if err := os.WriteFile(from, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	kept := map[string]string{"user.note": "a\x00b", "user.empty": ""}
	for name, value := range kept {
		if err := unix.Setxattr(from, name, []byte(value), 0); err != nil {
			t.Skip("no extended attributes here:", err)
		}
	}
	capability := append([]byte{0, 0, 0, 2, 1}, make([]byte, 15)...)
	_ = unix.Setxattr(from, "security.capability", capability, 0) // takes privilege
	to, err := os.Create(from + ".new")
	if err != nil {
		t.Fatal(err)
	}
	defer to.Close()
	copyAttributes(to, from)
	buffer := make([]byte, 64)
	for name, want := range kept {
		if n, err := unix.Getxattr(to.Name(), name, buffer); err != nil || string(buffer[:n]) != want {
			t.Errorf("%s is %q, %v", name, buffer[:max(n, 0)], err)
		}
	}
	if _, err := unix.Getxattr(to.Name(), "security.capability", buffer); err == nil {
		t.Error("the capability was copied")
	}
}
