package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/tools/git"
)

// A tip is a commit to publish, with all that leads to it.
type tip struct {
	commit string
	// branch is its branch in the tree. If it has none, kind says what else holds it.
	branch, kind string
}

// key tells a tip from the others across calls of Publish.
func (t tip) key() string {
	if t.branch != "" {
		return heads + t.branch
	}
	return t.commit
}

// work is what was committed in a tree.
type work struct {
	tips []tip
	// starts are the commits of the project that it builds on.
	starts []string
}

// findWork returns the branches with commits that the tree did not start with, and such commits on no branch.
func findWork(ctx context.Context, repo *git.Repo, r metadata) (w work, err error) {
	tips, err := readTips(ctx, repo, r)
	if err != nil || len(tips) == 0 {
		return w, err
	}
	// This lists each new commit with its parents, and after a dash the known ones where it stopped. The user may have pruned some.
	known := append(slices.Collect(maps.Values(r.Refs)), r.Base)
	output, err := repo.Feed(ctx, revisions(tips, known), "--no-replace-objects", "rev-list", "--parents", "--boundary", "--ignore-missing", "--stdin")
	if err != nil {
		return w, err
	}
	parents := map[string][]string{}
	for row := range strings.Lines(output) {
		commits := strings.Fields(row)
		if start, isStart := strings.CutPrefix(commits[0], "-"); isStart {
			w.starts = append(w.starts, start)
		} else {
			parents[commits[0]] = commits[1:]
		}
	}
	held := map[string]bool{}
	for _, t := range tips {
		if _, isNew := parents[t.commit]; !isNew || t.branch == "" && held[t.commit] {
			continue
		}
		w.tips = append(w.tips, t)
		for queue := []string{t.commit}; len(queue) > 0; queue = queue[1:] {
			if !held[queue[0]] {
				held[queue[0]] = true
				queue = append(queue, parents[queue[0]]...)
			}
		}
	}
	return w, nil
}

// revisions spells a range of commits for git's standard input.
func revisions(tips []tip, without []string) string {
	var input strings.Builder
	for _, t := range tips {
		input.WriteString(t.commit + "\n")
	}
	for _, commit := range without {
		input.WriteString("^" + commit + "\n")
	}
	return input.String()
}

// readTips returns the branches and tags that are new or have moved, HEAD and the stash. Branches come first.
func readTips(ctx context.Context, repo *git.Repo, r metadata) (tips []tip, err error) {
	now, err := readRefs(ctx, repo)
	if err != nil {
		return nil, err
	}
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if ref := now[name]; ref.target != "" || ref.object == r.Refs[name] {
			continue
		} else if branch, ok := strings.CutPrefix(name, heads); ok {
			tips = append(tips, tip{commit: ref.object, branch: branch})
		} else if strings.HasPrefix(name, "refs/tags/") {
			tags = append(tags, ref.object)
		}
	}
	for _, other := range []struct {
		kind      string
		arguments []string
	}{
		{"detached", []string{"--no-walk", "HEAD"}},
		{"tag", append([]string{"--no-walk"}, tags...)},
		{"stash", []string{"--walk-reflogs", "refs/stash"}},
	} {
		if len(other.arguments) == 1 {
			continue
		}
		output, err := repo.Output(ctx, slices.Concat([]string{"rev-list", "--ignore-missing"}, other.arguments, []string{"--"})...)
		if err != nil {
			return nil, err
		}
		for _, commit := range strings.Fields(output) {
			tips = append(tips, tip{commit: commit, kind: other.kind})
		}
	}
	return tips, nil
}
