package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/workflow/script"
)

const maxNameLength = 64

// FreePath returns where in the project a workflow of this name would be saved, unless one is there.
func (l Library) FreePath(name string) (string, error) {
	isPlain := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
	}
	if name == "" || name[0] == '-' || len(name) > maxNameLength || strings.TrimFunc(name, isPlain) != "" {
		return "", fmt.Errorf("%q cannot name a workflow; use up to %d letters, digits, - and _", name, maxNameLength)
	}
	shelf := l.shelves()[0]
	if i := slices.IndexFunc(shelf, func(file saved) bool { return strings.EqualFold(Stem(file.file), name) }); i >= 0 {
		return "", fmt.Errorf("%s is there already; remove it or choose another name", shelf[i].file)
	}
	return filepath.Join(".odw", "workflows", name+".workflow.js"), nil
}

// Save stores a script in the project under a name, and returns its file. It replaces nothing,
// and follows no link out of the project.
func (l Library) Save(name, source string) (string, error) {
	path, err := l.FreePath(name)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(l.Project)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(script.Renamed(source, name))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, root.Remove(path))
	}
	return filepath.Join(l.Project, path), nil
}
