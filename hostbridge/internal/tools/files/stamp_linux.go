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
	return time.Unix(stat.Ctim.Unix()), stat.Ino
}

// stampsFolders says whether the file system is known to give a folder a new stamp when its entries change. Many remote ones do not.
func stampsFolders(dir *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(dir.Fd()), &system) != nil {
		return false
	}
	const zfs = 0x2fc12fc1
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}
