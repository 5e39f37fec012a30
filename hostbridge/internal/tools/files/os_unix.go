//go:build unix

package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// nonBlocking keeps the opening of a FIFO from waiting for a writer.
const nonBlocking = unix.O_NONBLOCK

// openIn opens a file of an open folder, never through a link. It skips the bookkeeping of
// os.File, which costs more than reading a small file does.
func openIn(dir *os.File, base string) (io.ReadCloser, error) {
	for {
		fd, err := unix.Openat(int(dir.Fd()), base, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC|nonBlocking, 0)
		if !errors.Is(err, unix.EINTR) {
			return descriptor(fd), err
		}
	}
}

type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := unix.Read(int(d), buffer)
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err == nil && n == 0:
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func hasSeveralNames(full string) bool {
	var stat unix.Stat_t
	return unix.Stat(full, &stat) == nil && stat.Nlink > 1
}

// copyOwner gives file the owner and group of like, as far as this user may.
func copyOwner(file *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
