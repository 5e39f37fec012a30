package files

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func changeTimeAndInode(info fs.FileInfo) (changed time.Time, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix()), stat.Ino
}

// stampsFolders says whether the file system is known to give a folder a new stamp when its entries change. Many remote ones do not.
func stampsFolders(dir *os.File) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(dir.Fd()), &system) == nil && unix.ByteSliceToString(system.Fstypename[:]) == "apfs"
}
