// Package paths says whether a path lies in a folder.
package paths

import "path/filepath"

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
// The folder may be reached through links.
func Holds(dir, path string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	_, inside := Within(dir, path)
	return err == nil && inside
}
