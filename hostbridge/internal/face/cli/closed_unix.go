//go:build unix

package cli

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// whenReaderLeaves calls left once nothing reads one of the files any more, though nothing is written to it.
// Only pipes and sockets are watched, since a terminal that closes sends a signal.
func whenReaderLeaves(left func(), files ...*os.File) {
	var watched []unix.PollFd
	for _, file := range files {
		if info, err := file.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			watched = append(watched, unix.PollFd{Fd: int32(file.Fd()), Events: unix.POLLHUP})
		}
	}
	for watched != nil {
		_, err := unix.Poll(watched, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		for _, file := range watched {
			if file.Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
				left()
			}
		}
		return
	}
}
