// Package worktree gives an agent a checkout of its own. Each is a separate repository that borrows
// the project's objects, so git commands in it reach neither the user's stash nor their branches.
// The package runs no hook or filter, and many trees may be used at once, from any process.
//
// Enter it at [Create] or [Open]. What agents change in their worktrees is followed by package record.
package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/git"
)

// Tree is a copy of a project's repository.
type Tree struct {
	// Dir is the project's folder in the copy, and Top the root of the copy.
	Dir, Top string
	// Branch is the branch that it started on, and Base the commit.
	Branch, Base string
	// Linked says that it is a linked worktree of the user's repository, as earlier versions made.
	// Such a tree does not know the project's folder, so Dir is Top until [Tree.Locate] is called.
	Linked bool
}

// Open finds a finished tree again. If there is none, the error wraps [fs.ErrNotExist].
func Open(_ context.Context, parentDir, name string) (*Tree, error) {
	at, err := locate(parentDir, name)
	if err != nil {
		return nil, err
	}
	r, err := at.loadReady()
	if err != nil {
		return nil, err
	}
	return r.tree(at), nil
}

// Names lists the trees under parentDir. Those that [Open] does not find are for [Sweep].
func Names(parentDir string) (names []string) {
	entries, _ := os.ReadDir(parentDir)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), metadataSuffix); ok && name == safeName(name) {
			names = append(names, name)
		}
	}
	return names
}

// Locate sets a linked tree's Dir from the project that it was made for. Any other is left as it is.
func (t *Tree) Locate(ctx context.Context, project string) error {
	if !t.Linked {
		return nil
	}
	repo, err := git.Open(ctx, command.NewRunner(project, nil))
	if err == nil {
		t.Dir = filepath.Join(t.Top, repo.Prefix)
	}
	return err
}

// openTop opens the repository whose root is top, and never one above it.
func openTop(ctx context.Context, top string) (*git.Repo, error) {
	repo, err := git.Open(ctx, command.NewRunner(top, nil))
	if err == nil && repo.Prefix != "" {
		return nil, fmt.Errorf("the repository in %s: %w", top, fs.ErrNotExist)
	}
	return repo, err
}
