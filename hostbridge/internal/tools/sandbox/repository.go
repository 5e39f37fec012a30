package sandbox

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/git"
)

// checkoutOf returns the top of the repository that holds a folder, or nothing. One of the whole home folder does not count,
// and nor does one in a folder that all users share.
func checkoutOf(root string) string {
	for dir := root; dir == root || !paths.HoldsHome(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || dir != root && info.Mode()&fs.ModeSticky != 0 {
			break
		} else if exists(dir, ".git", "HEAD") || exists(readPointer(filepath.Join(dir, ".git"))+"/HEAD") {
			return dir
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// repository returns the git folders of the project's checkout, which may lie outside it, and its index.
// A pointer to one is believed only if git made it or it is older than all commands, since one could have written it. The caller holds the lock.
func (v *survey) repository() (gitDirs []string, index string) {
	if v.checkout == "" {
		return nil, ""
	}
	gitDir := filepath.Join(v.checkout, ".git")
	if info, err := os.Lstat(gitDir); err == nil && info.IsDir() {
		return []string{gitDir}, filepath.Join(gitDir, "index")
	}
	pointer := gitDir
	gitDir = readPointer(pointer)
	superproject, _, isSubmodule := strings.Cut(gitDir, "/.git/modules/")
	if common := filepath.Dir(filepath.Dir(gitDir)); readPointer(filepath.Join(gitDir, "gitdir")) == pointer && readPointer(filepath.Join(gitDir, "commondir")) == common {
		if _, planted := paths.Within(v.root, gitDir); !planted {
			return []string{common, pointer}, filepath.Join(gitDir, "index")
		}
	} else if _, inside := paths.Within(superproject, v.checkout); isSubmodule && inside ||
		isGitFolder(gitDir) && slices.ContainsFunc(v.borrowed, func(place git.Place) bool { return place.Real == gitDir }) {
		return []string{gitDir, pointer}, filepath.Join(gitDir, "index")
	}
	return nil, ""
}

// readPointer returns the real path that one of git's files names, or nothing.
func readPointer(file string) string {
	path, err := git.ReadPath(file)
	if err == nil {
		path, err = paths.Real(path)
	}
	if err != nil {
		return ""
	}
	return path
}

// addWritableRepository gives a git folder but for its hooks and settings, and those of its submodules and worktrees.
// It returns the files of settings that do not exist.
func (l *layout) addWritableRepository(gitDir string) (absent []string) {
	if info, err := os.Lstat(gitDir); err != nil || !info.IsDir() { // it points to the real one
		l.add(gitDir, confine.Read)
		return nil
	}
	l.add(gitDir, confine.Write)
	var guard func(dir string)
	guard = func(dir string) {
		folders, _ := os.ReadDir(dir)
		if exists(dir, "HEAD") || dir == gitDir {
			if exists(dir, "objects") {
				_ = os.Mkdir(filepath.Join(dir, "hooks"), 0o777)
			}
			for _, name := range []string{"config", "config.worktree", "commondir", "gitdir", "hooks"} {
				if path := filepath.Join(dir, name); exists(path) {
					l.add(path, confine.Read)
				} else if !slices.Contains(absent, path) {
					absent = append(absent, path)
				}
			}
			folders = slices.DeleteFunc(folders, func(entry fs.DirEntry) bool { return entry.Name() != "modules" && entry.Name() != "worktrees" })
		}
		for _, entry := range folders {
			if entry.IsDir() {
				guard(filepath.Join(dir, entry.Name()))
			}
		}
	}
	guard(gitDir)
	return absent
}

// maskedIndex is a copy of git's index in which the hidden files count as unchanged. Without it, git diff would fail on them.
type maskedIndex struct {
	of    fs.FileInfo
	names []string
	// path is empty if git tracks none of them.
	path string
}

// maskedIndex returns the path of the copy, which it makes in a folder whenever the index or the hidden files have changed.
func (v *survey) maskedIndex(ctx context.Context, index string, rules []confine.Rule, folder string) string {
	var names []string
	for _, rule := range rules {
		if name, inside := paths.Within(v.checkout, rule.Path); inside && rule.Access == confine.Hidden {
			names = append(names, name)
		}
	}
	info, err := os.Stat(index)
	if err != nil || names == nil {
		return ""
	}
	slices.Sort(names)
	if old := v.index; unchanged(old.of, info) && slices.Equal(names, old.names) {
		return old.path
	} else if old.path != "" {
		_ = os.RemoveAll(filepath.Dir(old.path))
	}
	if v.index = (maskedIndex{of: info, names: names}); !mayTrack(index, names) || os.MkdirAll(folder, 0o700) != nil {
		return ""
	}
	repo, err := git.Open(ctx, command.NewRunner(v.checkout, nil).Verbatim())
	if err == nil {
		folder, err = os.MkdirTemp(folder, "")
	}
	if err == nil {
		folder, err = paths.Real(folder)
	}
	if err == nil {
		v.index.path, err = repo.IndexAssuming(ctx, folder, names)
	}
	if err != nil {
		v.index = maskedIndex{}
	}
	return v.index.path
}

// mayTrack spares starting git in the usual case, where the secret files are ignored. Before version 4, an index holds whole names.
func mayTrack(index string, names []string) bool {
	data, _ := os.ReadFile(index)
	return bytes.HasPrefix(data, []byte("DIRC\x00\x00\x00\x04")) || slices.ContainsFunc(names, func(name string) bool {
		return bytes.Contains(data, []byte(name+"\x00")) || bytes.Contains(data, []byte(name+"/"))
	})
}
