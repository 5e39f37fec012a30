package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Create makes a tree under parentDir from the project's HEAD, and writes nothing in the project's repository.
// It replaces a half-made tree of that name; if there is a whole one, the error wraps [fs.ErrExist].
// fill, if not nil, is called once HEAD is checked out and before the tree counts as whole.
func Create(ctx context.Context, project, parentDir, name string, fill func(*Tree) error) (*Tree, error) {
	from, err := readOrigin(ctx, project)
	if err != nil {
		return nil, err
	}
	at, err := slotFor(parentDir, name)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(string(at)), 0o700); err != nil {
		return nil, err
	}
	unlock, err := at.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := at.sweep(ctx); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(string(at)); err == nil {
		return nil, fmt.Errorf("the worktree %s: %w", at, fs.ErrExist)
	}

	r := record{Base: from.head, GitDir: from.commonDir, Prefix: from.repo.Prefix, Refs: map[string]string{}}
	for name, ref := range from.refs {
		r.Refs[name] = ref.object
	}
	for r.Branch = range from.refs.ownNames(at.name()) {
		if from.refs.free(r.Branch) {
			break
		}
	}
	if err := at.build(ctx, from, r, fill); err != nil {
		return nil, errors.Join(err, at.remove(context.WithoutCancel(ctx)))
	}
	return r.tree(at), nil
}

// build saves the record first, so that whatever a crash leaves is known to be a tree's.
func (s slot) build(ctx context.Context, from *origin, r record, fill func(*Tree) error) error {
	if err := s.save(r); err != nil {
		return err
	}
	t := r.tree(s)
	if err := from.clone(ctx, t.Top, t.Branch); err != nil {
		return err
	}
	if err := os.MkdirAll(t.Dir, 0o777); err != nil { // HEAD may have nothing in the project's folder
		return err
	}
	if fill != nil {
		if err := fill(t); err != nil {
			return err
		}
	}
	r.Ready = true
	return s.save(r)
}
