// Package paths says whether a path lies in a folder.
package paths

import (
	"os"
	"path/filepath"
)

// Within returns a path's slash-separated name inside a folder, which is "." for the folder itself.
// It looks at no file, so resolve the links in both first.
func Within(dir, path string) (name string, inside bool) {
	name, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(name) {
		return "", false
	}
	return filepath.ToSlash(name), true
}

// Holds says whether a path with no links in it is an existing folder, or lies under it.
// The folder may be reached through links, or spelt in other capitals where the system allows that.
func Holds(dir, path string) bool {
	folder, err := os.Stat(dir)
	path = filepath.Clean(path)
	for below := ""; err == nil && filepath.IsAbs(path) && path != below; below, path = path, filepath.Dir(path) {
		if place, err := os.Lstat(path); err == nil && os.SameFile(folder, place) {
			return true
		}
	}
	return false
}
