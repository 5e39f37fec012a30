package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/tools/git"
)

// Changed lists the files that differ from Base, committed or not, but for those that git ignores.
// A submodule's folder starts empty, and is listed if it no longer is. Names are relative to Dir.
func (t *Tree) Changed(ctx context.Context) ([]string, error) {
	repo, err := openTop(ctx, t.Top)
	if err != nil {
		return nil, err
	}
	tracked, err := repo.List(ctx, "diff", "-z", "--name-only", "--no-renames", t.Base, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := repo.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	return t.relative(slices.Concat(tracked, untracked, t.usedSubmodules(ctx, repo))), nil
}

// Unfollowed lists those of the [Tree.Changed] files that a run's record does not follow: outside Dir,
// in node_modules, or with a name that is not UTF-8.
func (t *Tree) Unfollowed(ctx context.Context) ([]string, error) {
	names, err := t.Changed(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, "../") && !strings.Contains("/"+name, "/node_modules/") && utf8.ValidString(name)
	}), err
}

// Ignored lists what git ignores anywhere in the tree, relative to Dir. A whole folder has a slash after it.
func (t *Tree) Ignored(ctx context.Context) ([]string, error) {
	repo, err := openTop(ctx, t.Top)
	if err != nil {
		return nil, err
	}
	status, err := repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal", "--ignore-submodules=all")
	var names []string
	for _, row := range status {
		if name, ok := strings.CutPrefix(row, "!! "); ok {
			names = append(names, name)
		}
	}
	return t.relative(names), err
}

// usedSubmodules returns the submodules' folders that hold anything. git does not look into them.
func (t *Tree) usedSubmodules(ctx context.Context, repo *git.Repo) (folders []string) {
	settings, _ := repo.List(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // fails if there are none
	for _, setting := range settings {
		if _, folder, _ := strings.Cut(setting, "\n"); filepath.IsLocal(folder) {
			if entries, _ := os.ReadDir(filepath.Join(t.Top, folder)); len(entries) > 0 {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// relative turns names from Top into sorted names from Dir.
func (t *Tree) relative(names []string) []string {
	for i, name := range names {
		path, _ := filepath.Rel(t.Dir, filepath.Join(t.Top, name))
		if names[i] = filepath.ToSlash(path); strings.HasSuffix(name, "/") {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
