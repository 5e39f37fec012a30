package worktree_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"odw-wasm/hostbridge/internal/tools/worktree"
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
	return strings.Join(strings.Fields(string(output)), " ")
}

func expect(t *testing.T, dir, commands, want string) {
	t.Helper()
	if got := sh(t, dir, commands); got != want {
		t.Errorf("%s\n got %q\nwant %q", commands, got, want)
	}
}

const identity = "git config user.name Tess; git config user.email tess@example.com\n"

// TestMain keeps the user's git settings out. A test that writes global ones sets a HOME of its own.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("HOME", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// repository returns the folder app of a repository that is on a side branch, with a stash and unsaved work.
func repository(t *testing.T, initOptions ...string) (project, parent string) {
	top := filepath.Join(t.TempDir(), "the repo")
	sh(t, filepath.Dir(top), `git init -qb main 'the repo' `+strings.Join(initOptions, " ")+`; cd 'the repo'; `+identity+`
		mkdir app lib; echo main > app/file; echo lib > lib/file; echo cache > .gitignore; git add .; git commit -qm one; git tag -am v1 v1
		git checkout -qb side; echo side > app/file; git commit -qam two
		echo stashed > app/file; git stash -q; echo unsaved > app/file
		git config status.showUntrackedFiles no`)
	return filepath.Join(top, "app"), filepath.Join(t.TempDir(), "trees")
}

func create(t *testing.T, project, parent, name string) *worktree.Tree {
	t.Helper()
	tree, err := worktree.Create(t.Context(), project, parent, name, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// everything sums up each file of the repository.
const everything = "cd ..; find . | sort; find . -type f -exec cksum {} + | sort"

func TestATreeHasTheUsersRefsButCannotReachThem(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	sh(t, project, `git remote add origin ../elsewhere; git update-ref refs/remotes/origin/main main
		git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main; mkdir -p ../.git/info; echo private > ../.git/info/exclude`)
	before := sh(t, project, everything)
	tree := create(t, project, parent, "a")
	expect(t, tree.Dir, "touch private; cat file; git branch --show-current; git status --short; git stash list; git remote; git config user.name", "side odw/a Tess")
	expect(t, tree.Dir, "git for-each-ref --format='%(refname:lstrip=2)' ; git describe; git symbolic-ref --short refs/remotes/origin/HEAD",
		"main odw/a side origin/HEAD origin/main v1 "+sh(t, project, "git describe")+" origin/main")
	sh(t, tree.Dir, `! git stash pop; ! git push origin; git stash clear; git branch -D main; git tag -d v1
		git checkout side; git commit --allow-empty -m x; git config user.name Other; git gc --prune=now; git fsck`)
	if err := tree.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, project, everything, before)
	expect(t, parent, "ls -A", "")
}

func TestNoHookOrFilterRuns(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	project, parent := repository(t)
	sh(t, project, `mkdir -p "$HOME/hooks" ../.git/info; echo '* filter=mark' > ../.git/info/attributes
		for hook in post-checkout post-index-change reference-transaction; do
			printf '#!/bin/sh\ntouch "$HOME/ran"' > "$HOME/hooks/$hook"; chmod +x "$HOME/hooks/$hook"
		done
		git config --global core.hooksPath "$HOME/hooks"; git config --global filter.mark.smudge 'touch "$HOME/ran"; cat'`)
	tree := create(t, project, parent, "a")
	sh(t, tree.Dir, "git -c core.hooksPath=none commit --allow-empty -m x")
	publish(t, tree, "odw/a")
	expect(t, project, `ls "$HOME"`, "hooks")
}

func TestEveryKindOfRepository(t *testing.T) {
	t.Parallel()
	const clone = `git config uploadpack.allowFilter true; git clone -q %s "file://$PWD" ../other; cd ../other;` + identity
	for name, c := range map[string]struct{ init, prepare, files string }{
		"SHA-256":   {"--object-format=sha256", "", "app lib"},
		"detached":  {"", "git checkout -q --detach", "app lib"},
		"shallow":   {"", fmt.Sprintf(clone, "--depth=1"), "app lib"},
		"partial":   {"", fmt.Sprintf(clone, "--filter=blob:none"), "app lib"},
		"sparse":    {"", fmt.Sprintf(clone, "--filter=blob:none --sparse") + "git sparse-checkout set app", "app"},
		"borrowing": {"", fmt.Sprintf(clone, "--reference ."), "app lib"},
		"linked":    {"", "git worktree add -q ../other; cd ../other", "app lib"},
		"of a bare": {"", fmt.Sprintf(clone, "--bare") + "git worktree add -q ../work; cd ../work", "app lib"},
		"submodule": {"", "git init -q ../super; cd ../super; git -c protocol.file.allow=always submodule -q add '../the repo' sub; cd sub;" + identity, "app lib"},
		"by a link": {"", "ln -s 'the repo' ../link; cd ../link", "app lib"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, parent := repository(t, c.init)
			project = sh(t, project, "cd ..; "+c.prepare+"\necho $PWD/app")
			tree := create(t, project, parent, "a")
			expect(t, tree.Dir, "cat file; ls ..; git status --short; git remote; git rev-list HEAD", "side "+c.files+" "+sh(t, project, "git rev-list HEAD"))
			sh(t, tree.Dir, "echo work > file; touch ../new; git add -A; git commit -m work; git gc")
			publish(t, tree, "odw/a")
			if err := tree.Remove(t.Context()); err != nil {
				t.Fatal(err)
			}
			expect(t, project, "git fsck --no-dangling; git show odw/a:app/file", "work")
		})
	}
}

func TestAnIdentityForTheProjectsFolderComesAlong(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	project, parent := repository(t)
	sh(t, project, `git config --remove-section user; git config --file "$HOME/work" user.name 'Tess "at" work'
		git config --global user.name Home; git config --global 'includeIf.gitdir:the repo/.path' "$HOME/work"`)
	expect(t, create(t, project, parent, "a").Dir, "git config user.name", `Tess "at" work`)
}

func TestAProjectWithNoCommit(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	for _, why := range []string{"needs a git repository", "needs a commit"} {
		if _, err := worktree.Create(t.Context(), project, t.TempDir(), "a", nil); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want: %s", err, why)
		}
		sh(t, project, "git init -q")
	}
}

func TestATreeIsWholeOnlyOnceItIsFilled(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	const name = "../Agent: 1.lock"
	crashed, failure := filepath.Join(t.TempDir(), "crashed"), errors.New("no room")
	_, err := worktree.Create(t.Context(), project, parent, name, func(tree *worktree.Tree) error {
		sh(t, tree.Dir, "echo half >> file; cp -R '"+parent+"' '"+crashed+"'")
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	expect(t, parent, "ls -A; cp -R '"+crashed+"'/* .", "")
	if _, err := worktree.Open(t.Context(), parent, name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("half made: %v", err)
	}

	tree := create(t, project, parent, name)
	if _, err := worktree.Create(t.Context(), project, parent, name, nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("made twice: %v", err)
	}
	listed := worktree.Names(parent)[0]
	if err := errors.Join(worktree.Sweep(t.Context(), parent, listed), worktree.Sweep(t.Context(), crashed, listed)); err != nil {
		t.Error(err)
	}
	expect(t, tree.Dir, "cat file; ls -A '"+crashed+"'", "side")
	if again, err := worktree.Open(t.Context(), parent, listed); err != nil || *again != *tree || filepath.Dir(tree.Top) != parent {
		t.Errorf("made %+v, opened %+v, %v", tree, again, err)
	}
}

func TestAFolderThatIsNoTreeStays(t *testing.T) {
	t.Parallel()
	project, _ := repository(t)
	if _, err := worktree.Create(t.Context(), project, filepath.Dir(project), "lib", nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	expect(t, project, "cat ../lib/file", "lib")
}

func TestManyAtOnce(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	var agents sync.WaitGroup
	var made atomic.Int32
	var published [6][]string
	for i := range 2 * len(published) {
		agents.Go(func() {
			tree, err := worktree.Create(t.Context(), project, parent, fmt.Sprint(i/2), nil)
			if err == nil {
				made.Add(1)
				sh(t, tree.Dir, fmt.Sprint("git switch -c fix; git commit --allow-empty -m ", i/2))
				published[i/2], err = tree.Publish(t.Context())
			}
			if err != nil && !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	agents.Wait()
	if all := slices.Concat(published[:]...); int(made.Load()) != len(published) || !slices.Contains(all, "fix") {
		t.Errorf("%d trees published %v", made.Load(), all)
	} else {
		expect(t, project, "git log --no-walk=unsorted --format=%s "+strings.Join(all, " "), "0 1 2 3 4 5")
	}
}

func TestRemoveTakesReadOnlyFoldersAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	tree := create(t, project, parent, "a")
	sh(t, tree.Dir, "mkdir -p cache/deep; touch cache/deep/file; ln -s '"+project+"' cache/link; chmod 0 cache/deep; chmod 555 cache; rm -rf ../.git")
	if err := errors.Join(tree.Remove(t.Context()), tree.Remove(t.Context())); err != nil {
		t.Error(err)
	}
	expect(t, project, "cat file; ls -A '"+parent+"'", "unsaved")
}
