package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
)

// AddTree makes a fresh checkout in dir the same as the project is now, but for secret files, and gives it to an agent.
func (r *Record) AddTree(ctx context.Context, agent int, label, name, dir string) (*Tree, error) {
	// Nobody else knows of the checkout yet, so it is scanned without the lock.
	checkout := r.newWorkspace(name, dir)
	if err := r.scan(ctx, checkout, 0); err != nil {
		return nil, err
	}
	scanned := r.lock(r.main)
	defer r.mu.Unlock()
	start, err := r.snapshot(ctx, r.main, scanned, false)
	if err == nil {
		err = r.copyInto(checkout, dir)
	}
	if err == nil {
		err = r.scan(ctx, checkout, 0)
	}
	if err != nil {
		return nil, err
	}
	r.note(runs.Event{Type: runs.EventWorktree, Call: agent, Detail: runs.Detail{Key: name, Label: label, Message: dir, Saw: &start}})
	tree := r.trees[name]
	tree.workspace = checkout
	checkout.watcher.running = []int{agent} // whatever changes there is the agent's
	return tree, nil
}

// copyInto gives a checkout each file of the project that it lacks or has another version of.
func (r *Record) copyInto(checkout *workspace, dir string) error {
	project, _ := r.main.project() // it has just been scanned
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	wanted, has := r.main.watcher.known, checkout.watcher.known
	for name, file := range has {
		if wanted[name].Version != file.Version && project.Withheld(name) == nil {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	for name, file := range wanted {
		if has[name].Version != file.Version && project.Withheld(name) == nil {
			if err := copyFile(project, root, name, file.Mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func copyFile(project *files.Project, to *os.Root, name string, mode fs.FileMode) error {
	from := path.Join(project.Root(), name)
	// What is in the way can only be an empty folder, or a file of HEAD that is ignored now.
	if err := errors.Join(to.MkdirAll(path.Dir(name), 0o777), to.RemoveAll(name)); err != nil {
		return err
	}
	if mode == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = copied.ReadFrom(source)
	if info, failed := source.Stat(); failed == nil && err == nil {
		err = to.Chtimes(name, info.ModTime(), info.ModTime()) // a very large file is known by its time
	}
	return errors.Join(err, copied.Chmod(mode), copied.Close())
}

// TreeOf returns an agent's latest worktree, or nil.
func (r *Record) TreeOf(agent int) *Tree {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest[agent]
}

// unrecorded compares a worktree with what the record has of it. The caller holds the lock.
func (r *Record) unrecorded(ctx context.Context, tree *Tree) ([]*runs.Change, error) {
	recorded, err := r.versionsIn(tree.Start.Snapshot)
	if err == nil {
		err = r.scan(ctx, tree.workspace, 0)
	}
	if err != nil {
		return nil, err
	}
	for name, chain := range tree.chains {
		recorded[name] = chain[len(chain)-1].After
	}
	project, _ := tree.project() // it has just been scanned
	return slices.DeleteFunc(tree.differences(recorded), func(change *runs.Change) bool {
		return project.Withheld(change.Path) != nil || project.Ignores(change.Path)
	}), nil
}

// Unrecorded names the files of a worktree that are not as the record has them, ignored and secret ones aside.
func (r *Record) Unrecorded(ctx context.Context, tree *Tree) (names []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, err := r.unrecorded(ctx, tree)
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return names, err
}

// ReopenTree has an agent go on in its worktree. What a command changed there before a crash is recorded now.
func (r *Record) ReopenTree(ctx context.Context, tree *Tree) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, err := r.unrecorded(ctx, tree)
	if err != nil {
		return err
	}
	tree.watcher.running = []int{tree.Agent}
	return r.noteFound(ctx, tree.workspace, tree.Agent, changes)
}

// CloseTree records the last of an agent's changes in its worktree.
func (r *Record) CloseTree(ctx context.Context, tree *Tree) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.scan(ctx, tree.workspace, tree.Agent)
	tree.watcher = watcher{}
	return err
}

// Unapplied names the files that an agent changed in a worktree, and that the project does not have so.
func (r *Record) Unapplied(tree *Tree) (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, n := range r.unapplied(tree, (*entry).stands) {
		now := r.current(r.main, n.path)
		if merged, ok := r.merge(n.before, now, n.after); !ok || merged != now {
			names = append(names, n.path)
		}
	}
	return names
}

// Tree returns the worktree of a name, or nil.
func (r *Record) Tree(name string) *Tree {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trees[name]
}

// Empty says that the record has no change in a worktree.
func (r *Record) Empty(tree *Tree) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.standing(tree)) == 0
}
