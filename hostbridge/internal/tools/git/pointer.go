package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/hostbridge/internal/sys/paths"
)

// ReadPath reads one of the files in which git keeps the path of another.
func ReadPath(file string) (string, error) {
	path, err := readSpelled(file)
	return filepath.Clean(path), err
}

// readSpelled leaves the path as it is, since .. after a link does not lead back.
func readSpelled(file string) (string, error) {
	text, err := readRegular(file)
	return startingAt(filepath.Dir(file), strings.TrimPrefix(strings.TrimRight(text, "\r\n"), "gitdir: ")), err
}

// readRegular does not wait on a pipe.
func readRegular(file string) (string, error) {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return "", &fs.PathError{Op: "read", Path: file, Err: fs.ErrInvalid}
	}
	data, err := os.ReadFile(file)
	return string(data), err
}

func startingAt(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return folder + string(filepath.Separator) + path
}

// Place is a path that git follows, and where that leads.
type Place struct{ Spelled, Real string }

// Places returns all from which git reads a repository: first its git folder, then the one that this shares with other worktrees,
// its object store, those that it borrows from, and the links in any of these. dotGit is the git folder, or a pointer to it.
func Places(dotGit string) (places []Place) {
	var opened []string
	// open returns nothing for a folder that is missing, or was opened before.
	open := func(folder string) string {
		real, err := paths.Real(folder)
		if err != nil || slices.Contains(opened, real) {
			return ""
		}
		opened, places = append(opened, real), append(places, Place{folder, real})
		entries, _ := os.ReadDir(real)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 || entry.Name() == "hooks" {
				continue
			} else if target, err := paths.Real(filepath.Join(real, entry.Name())); err == nil {
				places = append(places, Place{filepath.Join(real, entry.Name()), target})
			}
		}
		return real
	}
	if pointed, err := readSpelled(dotGit); err == nil {
		dotGit = pointed
	}
	common := open(dotGit)
	if common == "" {
		return nil
	} else if shared, err := readSpelled(filepath.Join(common, "commondir")); err == nil {
		common = shared
		open(common)
	}
	for stores := []string{startingAt(common, "objects")}; len(stores) > 0; stores = stores[1:] {
		if store := open(stores[0]); store != "" {
			stores = append(stores, alternates(store)...)
		}
	}
	return places
}

// alternates returns the object stores that one borrows from.
func alternates(store string) (lenders []string) {
	text, _ := readRegular(filepath.Join(store, "info", "alternates"))
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			line, _ = strconv.Unquote(quoted)
		}
		if line != "" && line[0] != '#' {
			lenders = append(lenders, startingAt(store, line))
		}
	}
	return lenders
}

// Repository returns the folder that the command runs in, and the git folder that git has found from there.
func (p *Plan) Repository() (dir, gitDir string) {
	return p.repo.runner.Dir, filepath.Dir(p.repo.index)
}
