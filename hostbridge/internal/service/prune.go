package service

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools/record"
	"odw-wasm/hostbridge/internal/tools/sandbox"
	"odw-wasm/hostbridge/internal/tools/worktree"
)

// Pruned is what [Service.Prune] did, or would do.
type Pruned struct {
	// Deleted holds the ids of the runs that went.
	Deleted   []string   `json:"deleted"`
	Worktrees []Worktree `json:"worktrees"`
	// Held are the runs that a process took up after they were selected. They stay, with their worktrees.
	Held []string `json:"-"`
}

// Worktree is an isolated agent's checkout, and what became of it.
type Worktree struct {
	Dir  string `json:"dir"`
	Run  string `json:"run"`
	Kept bool   `json:"kept"`
	// Reason says why it was kept or, if it went, what ignored files went with it.
	Reason string `json:"reason,omitempty"`

	// checkout is nil if err says why it could not be opened.
	checkout *worktree.Tree
	err      error
}

// Prune deletes some runs, with their kept contents and each worktree whose work was applied or is empty.
// A run with work that is not yet applied goes only with force, and its worktree stays even then.
// The worktrees that earlier runs left behind so are named too.
func (s *Service) Prune(ctx context.Context, selected []*runs.Run, force, dryRun bool) (Pruned, error) {
	pruned := Pruned{Deleted: []string{}, Worktrees: []Worktree{}}
	db, err := s.open()
	if err != nil {
		return pruned, err
	}
	byRun := map[string][]Worktree{}
	for _, name := range worktree.Names(s.Home.Path("worktrees")) {
		checkout, err := worktree.Open(ctx, s.Home.Path("worktrees"), name)
		if errors.Is(err, fs.ErrNotExist) {
			if !dryRun {
				_ = worktree.Sweep(ctx, s.Home.Path("worktrees"), name) // the next prune tries again
			}
			continue
		}
		id, _, _ := strings.Cut(name, "-")
		byRun[id] = append(byRun[id], Worktree{Dir: s.Home.Path("worktrees", name), Run: id, checkout: checkout, err: err})
	}
	var doomed []*runs.Run
	for _, run := range selected {
		trees := byRun[run.ID]
		if err := s.inspectWorktrees(ctx, db, run, trees); err != nil {
			return pruned, err
		}
		pruned.Worktrees = append(pruned.Worktrees, trees...)
		if force || !slices.ContainsFunc(trees, func(tree Worktree) bool { return tree.Kept }) {
			doomed = append(doomed, run)
		}
	}
	for id, trees := range byRun {
		if _, err := db.Get(id); errors.Is(err, ErrNotFound) {
			for _, tree := range trees {
				tree.Kept, tree.Reason = true, "its run is gone; delete it when you are done with it"
				pruned.Worktrees = append(pruned.Worktrees, tree)
			}
		} else if err != nil {
			return pruned, err
		}
	}
	slices.SortFunc(pruned.Worktrees, func(a, b Worktree) int { return strings.Compare(a.Dir, b.Dir) })
	if dryRun {
		pruned.Deleted = idsOf(doomed)
		return pruned, nil
	}
	deleted, failure := db.Delete(doomed)
	pruned.Deleted = idsOf(deleted)
	for _, run := range doomed { // deleted keeps their order
		if len(deleted) > 0 && deleted[0] == run {
			deleted = deleted[1:]
			sandbox.Discard(s.Home, run.ID)
		} else {
			pruned.Held = append(pruned.Held, run.ID)
		}
	}
	pruned.Worktrees = slices.DeleteFunc(pruned.Worktrees, func(tree Worktree) bool { return slices.Contains(pruned.Held, tree.Run) })
	for i, tree := range pruned.Worktrees {
		if !tree.Kept {
			branches, err := tree.checkout.Publish(ctx)
			if len(branches) > 0 {
				pruned.Worktrees[i].Reason = strings.TrimPrefix(tree.Reason+"; its commits are on "+text.Some(branches), "; ")
			}
			if err == nil {
				err = tree.checkout.Remove(ctx)
			}
			if err != nil {
				pruned.Worktrees[i].Kept, pruned.Worktrees[i].Reason = true, err.Error()
			}
		}
	}
	return pruned, failure
}

func idsOf(all []*runs.Run) []string {
	ids := make([]string, len(all))
	for i, run := range all {
		ids[i] = run.ID
	}
	return ids
}

// inspectWorktrees decides which of a run's worktrees are kept.
func (s *Service) inspectWorktrees(ctx context.Context, db *store.Store, run *runs.Run, trees []Worktree) error {
	if len(trees) == 0 {
		return nil
	}
	config := s.fileSettings(ctx)
	changes, done, err := s.openRecord(db, run, nil, config, policy.Policy{})
	if err != nil {
		return err
	}
	defer done()
	for i := range trees {
		tree := &trees[i]
		if tree.err == nil {
			tree.Kept, tree.Reason, tree.err = inspectWorktree(ctx, changes, changes.Tree(filepath.Base(tree.Dir)), tree.checkout)
		}
		if tree.err != nil {
			tree.Kept, tree.Reason = true, tree.err.Error()
		}
	}
	return nil
}

// inspectWorktree says whether a worktree has anything that is nowhere else.
func inspectWorktree(ctx context.Context, changes *record.Record, tree *record.Tree, checkout *worktree.Tree) (keep bool, reason string, err error) {
	if tree == nil { // format 1 has no record of it
		changed, err := checkout.Changed(ctx)
		ignored, also := checkout.Ignored(ctx)
		if other := append(changed, ignored...); len(other) > 0 {
			return true, "it has changes to " + text.Some(other), nil
		}
		return false, "", errors.Join(err, also)
	}
	// An agent that started over has replaced the work in its earlier worktree.
	if unapplied := changes.Unapplied(tree); len(unapplied) > 0 && changes.TreeOf(tree.Agent) == tree {
		return true, "its changes to " + text.Some(unapplied) + " have not been applied", nil
	}
	unrecorded, err := changes.Unrecorded(ctx, tree)
	if err != nil {
		return true, "", err
	}
	outside, err := checkout.Unfollowed(ctx)
	if other := append(unrecorded, outside...); err != nil || len(other) > 0 {
		return true, "it has other changes, to " + text.Some(other), err
	}
	ignored, err := checkout.Ignored(ctx)
	switch {
	case err != nil || len(ignored) == 0:
	case changes.Empty(tree):
		return true, "all its work is in files that git ignores: " + text.Some(ignored), nil
	default:
		reason = "with it went the ignored files " + text.Some(ignored)
	}
	return false, reason, err
}
