package worktree_test

import (
	"path/filepath"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/tools/worktree"
)

func publish(t *testing.T, tree *worktree.Tree, want string) {
	t.Helper()
	if got, err := tree.Publish(t.Context()); strings.Join(got, " ") != want || err != nil {
		t.Errorf("Publish() = %q, %v; want %s", got, err, want)
	}
}

const commit = "\ngit commit -q --allow-empty -m "

func TestWhereWorkIsPublished(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, agent, meanwhile, want string }{
		"no commit":             {"", "echo x > file; git add file; git branch new; git branch -f side main; git checkout -qf v1", "", ""},
		"an unborn branch":      {"", "git checkout --orphan new", "", ""},
		"its own branch":        {"", commit + "work", "", "odw/a"},
		"a new branch":          {"", "git switch -c fix/it" + commit + "work; git tag v2; git checkout --detach", "", "fix/it"},
		"a new root":            {"", "git checkout --orphan new" + commit + "work", "", "new"},
		"the user's branch":     {"", "git switch main" + commit + "work", "", "odw/a-main"},
		"one they deleted":      {"", "git switch main" + commit + "work", "git branch -D main", "odw/a-main"},
		"one they made":         {"", "git switch -c fix" + commit + "work", "git branch fix", "odw/a-fix"},
		"one they are starting": {"", "git switch -c fix" + commit + "work", "git checkout --orphan fix", "odw/a-fix"},
		"under one of theirs":   {"", "git switch -c fix/it" + commit + "work", "git branch fix", "odw/a-fix-it"},
		"theirs in capitals":    {"", "git switch -c fix" + commit + "work", "git branch FIX", "odw/a-fix"},
		"a tag's name":          {"", "git switch -c v1" + commit + "work", "", "odw/a-v1"},
		"its name was taken":    {"git branch odw/a main", commit + "work", "", "odw/a-2"},
		"its name is taken":     {"", commit + "work", "git branch odw/a main", "odw/a-2"},
		"a branch named odw":    {"git branch odw", commit + "work", "", "odw-a"},
		"detached":              {"", "git checkout --detach" + commit + "work", "", "odw/a-detached"},
		"tagged":                {"", commit + "work; git tag -am v2 v2; git reset --hard HEAD^", "", "odw/a-tag"},
		"stashed":               {"", "for n in 1 2; do echo $n > file; git stash -m work; done", "", "odw/a-stash odw/a-stash-2"},
		"a pruned branch": {"git branch old $(git commit-tree -m old HEAD^{tree})", commit + "work",
			"git branch -D old; git reflog expire --expire=now refs/heads/side HEAD; git gc --prune=now", "odw/a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, parent := repository(t)
			sh(t, project, c.before)
			tree := create(t, project, parent, "a")
			sh(t, tree.Dir, c.agent)
			sh(t, project, c.meanwhile)
			state := everything
			if c.want != "" {
				state = "git for-each-ref | grep -v -e 'heads/" + strings.ReplaceAll(c.want, " ", "$' -e 'heads/") + "$'; git status --short; git stash list"
			}
			before := sh(t, project, state)
			publish(t, tree, c.want)
			expect(t, project, state, before)
			before = sh(t, project, everything)
			publish(t, tree, c.want)
			expect(t, project, everything, before)
			for _, branch := range strings.Fields(c.want) {
				expect(t, project, "git log -1 --format=%s "+branch+" | grep -o work; git fsck --no-dangling 2> /dev/null", "work")
			}
		})
	}
}

func TestPublishingAgainMovesOnlyWhatIsStillTheTreesOwn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ user, unchanged, changed, fix string }{
		"untouched":   {"", "fix", "fix", "amended"},
		"deleted":     {"git branch -D fix", "", "fix", "amended"},
		"moved":       {"git branch -f fix main", "fix", "odw/a-fix", "one"},
		"checked out": {"git worktree add ../../other fix", "fix", "odw/a-fix", "first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, parent := repository(t)
			tree := create(t, project, parent, "a")
			sh(t, tree.Dir, "git switch -c fix"+commit+"first")
			publish(t, tree, "fix")
			sh(t, project, c.user)
			publish(t, tree, c.unchanged)
			sh(t, tree.Dir, commit+"amended --amend")
			publish(t, tree, c.changed)
			expect(t, project, "git log -1 --format=%s fix; git log -1 --format=%s "+c.changed, c.fix+" amended")
		})
	}
}

func TestAnotherTreesBranchIsNotMoved(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	first := create(t, project, parent, "a")
	sh(t, first.Dir, "git switch -c fix"+commit+"first")
	publish(t, first, "fix")
	second := create(t, project, parent, "b")
	sh(t, second.Dir, "git switch fix"+commit+"second")
	publish(t, second, "odw/b-fix")
	expect(t, project, "git merge -q fix; git log --format=%s", "first two one")
}

func TestPublishingOutlivesTheProjectsCheckout(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	sh(t, project, "git worktree add ../../other")
	tree := create(t, filepath.Join(project, "..", "..", "other"), parent, "a")
	sh(t, tree.Dir, commit+"work")
	sh(t, project, "git worktree remove ../../other")
	publish(t, tree, "odw/a")
}

func TestATreeWithoutItsRepositoryIsNotTheOneAroundIt(t *testing.T) {
	t.Parallel()
	project, _ := repository(t)
	tree := create(t, project, filepath.Join(project, "trees"), "a")
	sh(t, tree.Top, "rm -rf .git")
	if names, err := tree.Changed(t.Context()); err == nil {
		t.Errorf("listed %q", names)
	}
}
