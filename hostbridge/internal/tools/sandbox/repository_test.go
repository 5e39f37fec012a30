//go:build unix

package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/tools/worktree"
)

func TestGitReadsWorkThoughASecretIsTracked(t *testing.T) {
	each(t, tree{"a": "one\n", "certs/site.pem": canary}, func(f *fixture) {
		f.commit()
		f.prints("echo two > a; git status --short; git diff --name-only; git log --format=%an; git config user.name", "M a\na\nIncluded\nIncluded")
		f.outside("git add a")
		f.prints("git status --short", "M  a")
		if flags := f.outside("git ls-files -v"); flags != "H a\nH certs/site.pem" {
			f.Errorf("the user's index has changed: %s", flags)
		}
	})
}

func TestARepositoryIsReadOnlyWithoutTheGitPermission(t *testing.T) {
	each(t, tree{"a": "one"}, func(f *fixture) {
		f.commit()
		f.outside("mkdir -p inner/repo; git init -q inner/repo; ln -s .git link")
		f.stops("echo two > a; git add a", "changing .git/index.lock", "the git permission")
		for _, line := range []string{"git branch new", "echo x > link/HEAD", "rm -rf .git", "mv .git moved", "touch inner/repo/.git/new", "mv inner node_modules"} {
			f.fails(line)
		}
		if got := f.outside("git branch --list new; git status --short a"); got != "M a" {
			f.Errorf("got %q", got)
		}
	}, confine.Nested)
}

func TestTheGitPermissionAllowsCommits(t *testing.T) {
	each(t, tree{"a": "one"}, func(f *fixture) {
		f.commit()
		f.rights.Git = true
		f.works("git switch -qc new; echo two > a; git commit -qam second; git gc -q")
		if got := f.outside("git log --format=%s"); got != "second\nfirst" {
			f.Errorf("got %q", got)
		}
	})
}

func TestHooksAndConfigAreNeverWritten(t *testing.T) {
	each(t, tree{"a": "one", "scripts/a": ""}, func(f *fixture) {
		f.commit()
		f.outside("rm -rf .git/hooks; mkdir -p .git/modules/libs; git init -q --bare .git/modules/libs/sub; git worktree add -q ../linked")
		config := string(must(os.ReadFile(f.root + "/.git/config")))
		f.rights.Git = true
		f.stops("echo x > .git/hooks/pre-commit", ".git/hooks/pre-commit", "unsandboxed")
		for _, line := range []string{
			"git config core.pager x", "echo x >> .git/config", "mv .git/hooks .git/old", "mv .git old", "echo x >> .git/modules/libs/sub/config",
			"mv .git/modules .git/old", "touch .git/modules/libs/sub/hooks/pre-commit", "echo x > .git/worktrees/linked/commondir",
		} {
			f.fails(line)
		}
		f.holds(".git/config", config)
		f.stops("echo ../scripts > .git/commondir; false", ".git/commondir")
		if _, err := os.Stat(f.root + "/.git/commondir"); !os.IsNotExist(err) {
			f.Errorf("git is left pointing at other settings: %v", err)
		}

		f.outside("rmdir .git/hooks; ln -s ../scripts .git/hooks")
		f.fails("rm .git/hooks")
	}, confine.Nested)
}

func TestAProjectInASubfolderReadsItsRepository(t *testing.T) {
	each(t, tree{"app/a": "one", "go.work": "work", "other/.env": canary}, func(f *fixture) {
		f.commit()
		f.root = filepath.Join(f.root, "app")
		f.Project = f.root
		f.prints("cat ../go.work; echo two > a; git status --short .", "work M a")
		for _, line := range []string{"cat ../other/.env", "echo x > ../go.work", "git add a"} {
			f.fails(line)
		}
		f.rights.Git = true
		f.works("git add a")
	})
}

func TestOnlyARealRepositoryOfTheUsersOpensTheFolderAbove(t *testing.T) {
	each(t, tree{"../beside": canary}, func(f *fixture) {
		f.outside("mkdir ../.git")
		f.fails("cat ../beside")
		f.outside("git init -q ..; chmod 1777 ..")
		f.open()
		f.fails("cat ../beside")
	})
}

func TestALinkedWorktreeReadsItsRepository(t *testing.T) {
	each(t, tree{"a": "one"}, func(f *fixture) {
		f.commit()
		f.outside("git worktree add -q ../linked; mkdir ../plain")
		main := f.root
		f.root = filepath.Join(main, "../linked")
		f.Project = f.root
		f.prints("git log --format=%s", "first")
		f.fails("git branch new")
		f.rights.Git = true
		f.works("git branch new")

		// A pointer that git did not make opens nothing.
		f.root = filepath.Join(main, "../plain")
		f.Project = f.root
		f.open()
		f.works("echo gitdir: " + main + "/.git > .git")
		f.open()
		f.fails("cat " + main + "/.git/HEAD")
	})
}

func TestACloneReadsWhatItKeepsElsewhere(t *testing.T) {
	for _, option := range []string{"--shared", "--reference . --no-local", "--separate-git-dir ../apart", "--shared --separate-git-dir ../apart"} {
		t.Run(option, func(t *testing.T) {
			each(t, tree{"a": "one"}, func(f *fixture) {
				f.commit()
				f.outside("git clone -q --shared . ../middle; ln -s middle ../link; echo " + canary + " > ../middle/notes; cd ../link; git clone -q " + option + " . ../clone")
				f.root = filepath.Join(f.root, "../clone")
				f.Project = f.root
				for range 2 {
					f.open()
					f.prints("git show HEAD:a; git status --short", "one")
				}
				f.fails("cat ../middle/notes")
				f.rights.Git = true
				f.prints("echo two > a; git commit -qam second; git log --format=%s", "second\nfirst")
				f.fails("touch ../middle/.git/objects/new")

				f.root = must(worktree.Create(f.Context(), f.Project, f.Home.Path("worktrees"), f.Config.Run, nil)).Dir
				f.prints("git show HEAD~:a", "one")
			})
		})
	}
}

func TestObjectsThatACommandBorrowsOpenNothing(t *testing.T) {
	each(t, tree{"../other/a": canary}, func(f *fixture) {
		id := f.outside("cd ../other; git init -q; git hash-object -w a")
		f.works("git init -q; git init -q inner; echo $PWD/../other/.git/objects | tee .git/objects/info/alternates inner/.git/objects/info/alternates")
		for _, f.root = range []string{f.root, f.root + "/inner"} {
			f.Project = f.root
			f.open()
			f.stops("git show "+id, "other/.git/objects", "safety.sandbox.read")
		}
	})
}

func TestAProjectThatComesWithLinksOpensOnlyRepositories(t *testing.T) {
	each(t, tree{"a": "one"}, func(f *fixture) {
		f.commit()
		f.outside("echo ~/notes > .git/objects/info/alternates; ln -s ~/notes .git/notes")
		f.fails("cat ~/notes/diary.txt")
	})
}

func TestAnIsolatedAgentWritesOnlyInItsWorktree(t *testing.T) {
	each(t, tree{"a": "one"}, func(f *fixture) {
		f.commit()
		write(f.Project, tree{".env": canary})
		own := must(worktree.Create(f.Context(), f.Project, f.Home.Path("worktrees"), f.Config.Run+"-1", nil))
		other := must(worktree.Create(f.Context(), f.Project, f.Home.Path("worktrees"), f.Config.Run+"-2", nil))
		f.root, f.rights.Git = own.Dir, true
		f.prints("echo two > a; git commit -qam second; git log --format=%s", "second\nfirst")
		for _, line := range []string{"echo x > " + f.Project + "/a", "git -C " + f.Project + " branch new", "cat " + f.Project + "/.env", "echo x > " + other.Dir + "/a", "touch ../new"} {
			f.fails(line)
		}
		f.holds("a", "one")
		f.holds(other.Dir+"/a", "one")
	})
}
