package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes the tree whatever it holds, but no published branch. For a linked one it also
// removes git's entry, and its branch if that has no commit.
func (t *Tree) Remove(ctx context.Context) error {
	return location(t.Top).whileLocked(ctx, location.remove)
}

// Sweep deletes what is left of a tree that is half made, half removed or without its folder.
// It leaves a finished one, and waits for one that is being made.
func Sweep(ctx context.Context, parentDir, name string) error {
	at, err := locate(parentDir, name)
	if err != nil {
		return err
	}
	return at.whileLocked(ctx, location.sweep)
}

func (l location) whileLocked(ctx context.Context, remove func(location, context.Context) error) error {
	unlock, err := l.lock(ctx)
	if errors.Is(err, fs.ErrNotExist) { // the parent folder is gone
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	return remove(l, ctx)
}

func (l location) sweep(ctx context.Context) error {
	if _, err := l.loadReady(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return l.remove(ctx)
}

// remove deletes the metadata last. A folder without any is not a tree, and stays.
func (l location) remove(ctx context.Context) error {
	r, err := l.load()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if r.Ready {
		r.Ready = false
		if err := l.save(r); err != nil {
			return err
		}
	}
	if r.tree(l).Linked {
		if err := l.unlink(ctx, r); err != nil {
			return err
		}
	}
	if err := removeAll(string(l)); err != nil {
		return err
	}
	return os.Remove(l.metadataFile())
}

// removeAll also removes read-only folders, such as Go's module cache has.
func removeAll(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(folder)
}
