package worktree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"odw-wasm/hostbridge/worktree"
)

func sh(t *testing.T, dir, commands string) string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, output)
	}
	return strings.TrimSpace(string(output))
}

// repository returns the folder app of a repository that is on a side branch, with unsaved work.
func repository(t *testing.T) (project, parent string) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top := t.TempDir()
	sh(t, top, `git init -qb main; git config user.name test; git config user.email test@example.com
		mkdir app; echo main > app/file; echo cache > .gitignore; git add .; git commit -qm one
		git checkout -qb side; echo side > app/file; git commit -qam two; echo unsaved > app/file
		git config status.showUntrackedFiles no
		mkdir -p .git/hooks; printf '#!/bin/sh\nexit 1' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	return filepath.Join(top, "app"), filepath.Join(t.TempDir(), "trees")
}

func create(t *testing.T, project, parent, name string) *worktree.Tree {
	t.Helper()
	tree, err := worktree.Create(t.Context(), project, parent, name)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

const state = "git for-each-ref; git worktree list; git status --short; cat file"

func TestUnchangedTreesLeaveNothing(t *testing.T) {
	project, parent := repository(t)
	before := sh(t, project, state)
	var agents sync.WaitGroup
	for i := range 16 {
		agents.Go(func() {
			tree, err := worktree.Create(t.Context(), project, parent, fmt.Sprintf("../Agent: %d.lock", i))
			if err != nil {
				t.Error(err)
				return
			}
			if content, _ := os.ReadFile(filepath.Join(tree.Dir, "file")); string(content) != "side\n" || !strings.HasPrefix(tree.Dir, parent) {
				t.Errorf("%s starts from %q", tree.Dir, content)
			}
			_ = os.WriteFile(filepath.Join(tree.Dir, "cache"), nil, 0o666)
			for range 2 {
				if kept, err := tree.Finish(t.Context()); kept || err != nil {
					t.Errorf("Finish() = %v, %v", kept, err)
				}
			}
		})
	}
	agents.Wait()
	if after, left := sh(t, project, state), sh(t, parent, "ls -A"); after != before || left != "" {
		t.Errorf("left behind: %s\n%s", left, after)
	}
}

func TestChangedTreesAreKeptAndReopened(t *testing.T) {
	project, parent := repository(t)
	for name, change := range map[string]string{
		"edit": "echo more >> file", "new": "touch new", "outside": "touch ../new", "commit": "git commit -qm x --allow-empty",
		"switch": "git switch -qc mine || true; git commit -qm x --allow-empty",
	} {
		tree := create(t, project, parent, name)
		want := sh(t, tree.Dir, change+"; git branch --show-current; ls ..; cat file")
		tree = create(t, project, parent, name)
		if kept, err := tree.Finish(t.Context()); !kept || err != nil {
			t.Fatalf("%s: Finish() = %v, %v", name, kept, err)
		}
		if got := tree.Branch + "\n" + sh(t, tree.Dir, "ls ..; cat file"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestADeletedTreeComesBackFromItsBranch(t *testing.T) {
	project, parent := repository(t)
	sh(t, create(t, project, parent, "a").Dir, "echo work > file; git commit -qam work")
	sh(t, parent, "rm -rf a")
	if got := sh(t, create(t, project, parent, "a").Dir, "cat file; git status --short"); got != "work" {
		t.Errorf("got %q", got)
	}
}

func TestAnotherRunsBranchIsLeftAlone(t *testing.T) {
	project, parent := repository(t)
	sh(t, project, "git branch odw/a main")
	before := sh(t, project, state)
	tree := create(t, project, parent, "a")
	if kept, err := tree.Finish(t.Context()); kept || err != nil || tree.Branch != "odw/a-2" || sh(t, project, state) != before {
		t.Errorf("on %s, Finish() = %v, %v", tree.Branch, kept, err)
	}
}

func TestAProjectWithNoCommit(t *testing.T) {
	project := t.TempDir()
	for _, why := range []string{"needs a git repository", "needs a commit"} {
		if _, err := worktree.Create(t.Context(), project, t.TempDir(), "a"); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want: %s", err, why)
		}
		sh(t, project, "git init -q")
	}
}

func TestWorkInASubmodulesFolderIsKept(t *testing.T) {
	project, parent := repository(t)
	sh(t, project, `git init -q ../../lib; git -C ../../lib -c user.name=t -c user.email=t@example.com commit -qm x --allow-empty
		git -c protocol.file.allow=always submodule -q add "$PWD/../../lib" 'the lib'; git commit -qm lib`)
	if kept, err := create(t, project, parent, "a").Finish(t.Context()); kept || err != nil {
		t.Errorf("untouched: Finish() = %v, %v", kept, err)
	}
	tree := create(t, project, parent, "b")
	sh(t, tree.Dir, "echo work > 'the lib/new'")
	if kept, err := tree.Finish(t.Context()); !kept || err != nil {
		t.Errorf("Finish() = %v, %v", kept, err)
	}
}
