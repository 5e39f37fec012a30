package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/tools/git"
)

// Publish gives the project's repository each branch of the tree that has commits of its own, and
// returns their names there. With no commits it writes nothing.
//
// A new branch keeps its name where that is free. Work on a branch whose name is taken, and commits
// that only a detached HEAD, a tag or the stash holds, go under odw/NAME-….
//
// It may be called again. It then moves a branch that it made, unless someone else has moved it or
// has it checked out. One that was deleted comes back only if it has new work.
func (t *Tree) Publish(ctx context.Context) (branches []string, err error) {
	p := publisher{at: location(t.Top)}
	unlock, err := p.at.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if p.metadata, err = p.at.loadReady(); err != nil {
		return nil, err
	}
	if p.tree, err = openTop(ctx, t.Top); err != nil {
		return nil, err
	}
	if t.Linked {
		return p.publishLinked(ctx)
	}
	found, err := findWork(ctx, p.tree, p.metadata)
	if err != nil || len(found.tips) == 0 {
		return nil, err
	}
	if p.project, err = p.tree.At(ctx, p.metadata.GitDir); err != nil {
		return nil, err
	}
	if err := p.send(ctx, found); err != nil {
		return nil, err
	}
	for _, tip := range found.tips {
		branch, failure := p.place(ctx, tip)
		if err = errors.Join(err, failure); branch != "" && !slices.Contains(branches, branch) {
			branches = append(branches, branch)
		}
	}
	return branches, err
}

type publisher struct {
	at            location
	metadata      metadata
	tree, project *git.Repo
}

// send copies the work's objects into the project. A fetch would obey both repositories' settings, which can name programs.
func (p *publisher) send(ctx context.Context, found work) error {
	tips := slices.DeleteFunc(slices.Clone(found.tips), func(t tip) bool { return p.metadata.Published[t.key()].Commit == t.commit })
	if len(tips) == 0 {
		return nil
	}
	folder, err := os.MkdirTemp(filepath.Join(string(p.at), ".git"), "publish-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	base := filepath.Join(folder, "work")
	names, err := p.tree.Feed(ctx, revisions(tips, found.starts), "pack-objects", "--quiet", "--revs", base)
	if err != nil {
		return err
	}
	for _, name := range strings.Fields(names) {
		pack, err := os.ReadFile(base + "-" + name + ".pack")
		if err == nil {
			_, err = p.project.Feed(ctx, string(pack), "unpack-objects", "-q")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// place points a branch of the project at a tip and returns its name, or "" if the user has deleted it.
func (p *publisher) place(ctx context.Context, t tip) (string, error) {
	theirs, err := readRefs(ctx, p.project)
	if err != nil {
		return "", err
	}
	if earlier, ok := p.metadata.Published[t.key()]; ok {
		switch now, exists := theirs[heads+earlier.Branch]; {
		case earlier.Commit == t.commit && !exists:
			return "", nil
		case earlier.Commit == t.commit:
			return earlier.Branch, nil
		case now == ref{object: earlier.Commit} && p.point(ctx, earlier.Branch, t.commit, earlier.Commit) == nil:
			return earlier.Branch, p.remember(t, earlier.Branch)
		}
	}
	// take gives the tip a branch if it can. A name that seems free may be lost to another tree.
	var failures []error
	take := func(branch string) bool {
		if theirs[heads+branch].object == t.commit {
			return true
		} else if !theirs.free(branch) {
			return false
		} else if failure := p.point(ctx, branch, t.commit, ""); failure != nil {
			failures = append(failures, failure)
			return false
		}
		err = p.remember(t, branch)
		return true
	}
	if p.mayKeepName(ctx, t.branch) && take(t.branch) {
		return t.branch, err
	}
	name := p.at.name()
	if t.branch != p.metadata.Branch {
		name += "-" + strings.ReplaceAll(cmp.Or(t.branch, t.kind), "/", "-")
	}
	for branch := range theirs.candidateNames(name) {
		if take(branch) {
			return branch, err
		} else if len(failures) > 2 {
			break
		}
	}
	return "", failures[len(failures)-1]
}

// mayKeepName reports whether a branch is the tree's own, and not one that the user had or is about to begin.
func (p *publisher) mayKeepName(ctx context.Context, branch string) bool {
	if branch == "" || branch == "HEAD" || branch[0] == '-' || p.metadata.Refs[heads+branch] != "" {
		return false
	}
	checkouts, err := p.project.Output(ctx, "worktree", "list", "--porcelain")
	unborn := "HEAD " + strings.Repeat("0", len(p.metadata.Base)) + "\nbranch " + heads + branch + "\n"
	return err == nil && !strings.Contains(checkouts, unborn)
}

// point sets a branch of the project if it is still at old, which is "" for a new one.
func (p *publisher) point(ctx context.Context, branch, commit, old string) error {
	_, err := p.project.Output(ctx, "update-ref", "--no-deref", "-m", "odw-wasm: from the worktree "+p.at.name(), heads+branch, commit, old)
	return err
}

func (p *publisher) remember(t tip, branch string) error {
	if p.metadata.Published == nil {
		p.metadata.Published = map[string]publication{}
	}
	p.metadata.Published[t.key()] = publication{Branch: branch, Commit: t.commit}
	return p.at.save(p.metadata)
}
