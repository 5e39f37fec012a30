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
	return slot(t.Top).exclusively(ctx, slot.remove)
}

// Sweep deletes what is left of a tree that is half made, half removed or without its folder.
// It leaves a whole one, and waits for one that is being made.
func Sweep(ctx context.Context, parentDir, name string) error {
	at, err := slotFor(parentDir, name)
	if err != nil {
		return err
	}
	return at.exclusively(ctx, slot.sweep)
}

func (s slot) exclusively(ctx context.Context, remove func(slot, context.Context) error) error {
	unlock, err := s.lock(ctx)
	if errors.Is(err, fs.ErrNotExist) { // the parent folder is gone
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	return remove(s, ctx)
}

func (s slot) sweep(ctx context.Context) error {
	if _, err := s.loadWhole(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.remove(ctx)
}

// remove deletes the record last. A folder without one is not a tree, and stays.
func (s slot) remove(ctx context.Context) error {
	r, err := s.load()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if r.Ready {
		r.Ready = false
		if err := s.save(r); err != nil {
			return err
		}
	}
	if r.tree(s).Linked {
		if err := s.unlink(ctx, r); err != nil {
			return err
		}
	}
	if err := removeAll(string(s)); err != nil {
		return err
	}
	return os.Remove(s.recordFile())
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
