//go:build !linux && !darwin

package files

import (
	"io/fs"
	"time"
)

func identify(info fs.FileInfo) (changed time.Time, inode uint64) { return info.ModTime(), 0 }
