//go:build !linux && !darwin

package files

import (
	"io/fs"
	"os"
	"time"
)

func changeTimeAndInode(info fs.FileInfo) (changed time.Time, inode uint64) { return info.ModTime(), 0 }

// copyAttributes copies extended attributes only on Linux and macOS.
func copyAttributes(*os.File, string) {}
