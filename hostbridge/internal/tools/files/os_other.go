//go:build !linux && !darwin

package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

func changeTimeAndInode(info fs.FileInfo) (changed time.Time, inode uint64) { return info.ModTime(), 0 }

func stampIn(dir *os.File, base string) (Stamp, error) {
	info, err := os.Lstat(filepath.Join(dir.Name(), base))
	if err != nil {
		return Stamp{}, err
	}
	return stampOf(info), nil
}

func stampsFolders(*os.File) bool { return false }

// copyAttributes copies extended attributes only on Linux and macOS.
func copyAttributes(*os.File, string) {}
