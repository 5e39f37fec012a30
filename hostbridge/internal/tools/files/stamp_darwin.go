package files

import (
	"io/fs"
	"syscall"
	"time"
)

func changeTimeAndInode(info fs.FileInfo) (changed time.Time, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix()), stat.Ino
}
