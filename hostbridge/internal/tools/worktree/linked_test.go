package worktree_test

import (
	"path/filepath"
	"testing"

	"odw-wasm/hostbridge/internal/tools/worktree"
)

// link leaves a linked worktree and its record, as earlier versions did.
func link(t *testing.T, project, parent string) *worktree.Tree {
	sh(t, project, `git worktree add -b odw/a '`+parent+`/a'
		printf '{"branch":"odw/a","base":"%s","ready":true}' $(git rev-parse HEAD) > '`+parent+`/a.json'`)
	tree, err := worktree.Open(t.Context(), parent, "a")
	if err == nil {
		err = tree.Locate(t.Context(), project)
	}
	if err != nil || tree.Dir != filepath.Join(parent, "a", "app") {
		t.Fatalf("opened %+v, %v", tree, err)
	}
	return tree
}

func TestALinkedWorktreeIsPublishedAndRemoved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, want string }{
		"no commit":      {"echo more >> file", ""},
		"its own branch": {commit + "work", "odw/a"},
		"a new branch":   {"git switch -c fix" + commit + "work", "fix"},
		"detached":       {"git checkout --detach" + commit + "work", "odw/a-detached"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, parent := repository(t)
			sh(t, project, "git worktree add --detach ../../unmounted; rm -r ../../unmounted")
			tree := link(t, project, parent)
			sh(t, tree.Dir, c.agent)
			publish(t, tree, c.want)
			publish(t, tree, c.want)
			if err := tree.Remove(t.Context()); err != nil {
				t.Error(err)
			}
			expect(t, project, "git branch --format='%(refname:short)' | grep -vx -e main -e side || true", c.want)
			expect(t, project, "ls ../.git/worktrees; ls -A '"+parent+"'", "unmounted")
		})
	}
}

func TestALinkedWorktreeIsRemovedAfterItsRepository(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	tree := link(t, project, parent)
	sh(t, project, "rm -rf ../.git")
	if err := tree.Remove(t.Context()); err != nil {
		t.Error(err)
	}
	expect(t, parent, "ls -A", "")
}
