//go:build linux || darwin

package files

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// boundToContent are the attributes that grant rights to a file's old bytes, vouch for them or hold them.
var boundToContent = []string{"security.capability", "security.ima", "security.evm", "com.apple.decmpfs"}

// copyAttributes gives a file the extended attributes of the one at a path, as far as this user may.
// On Linux they include its access control list.
func copyAttributes(to *os.File, from string) {
	names, _ := sized(func(buffer []byte) (int, error) { return unix.Llistxattr(from, buffer) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" || slices.Contains(boundToContent, name) || strings.HasPrefix(name, "com.apple.cs.") {
			continue
		}
		if value, ok := sized(func(buffer []byte) (int, error) { return unix.Lgetxattr(from, name, buffer) }); ok {
			_ = unix.Fsetxattr(int(to.Fd()), name, value, 0)
		}
	}
}

// sized makes a system call that, given no buffer, says how large a one it needs.
func sized(call func(buffer []byte) (int, error)) ([]byte, bool) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err == nil
	}
	buffer := make([]byte, size)
	if size, err = call(buffer); err != nil {
		return nil, false
	}
	return buffer[:size], true
}
