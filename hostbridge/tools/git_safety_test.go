package tools_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"odw-wasm/hostbridge/tools"
)

func TestGitRestoresNoFolderThatIsGone(t *testing.T) {
	f := project(t, tree{".claude/settings.json": "{}", "app/.env": secret, "app/code": "1", "a": "1"}, tools.Git, tools.Write)
	f.sh("git init -qb main; git add .; git commit -qm one; git tag v1; git rm -rq .claude; git commit -qm two; rm -r app a")
	check := f.unchanged()
	for _, line := range []string{"checkout v1 -- .claude", "restore -s v1 .claude", "restore app", "checkout -- app/", "restore -SW app", "rm app"} {
		f.git(line).fails("is a folder")
	}
	check()
	f.git("restore a app/code").says()
	f.holds("app/code", "1")
}

func TestGitOverwritesNoIgnoredFile(t *testing.T) {
	// Once these files were tracked. Now git has no copy of what is in them.
	f := project(t, tree{"local.ini": "old\n", "data/db": "old\n", "a": "1\n"}, everything...)
	f.sh(`git init -qb main; git add .; git commit -qm one
		git checkout -qb side; echo side > local.ini; git commit -qam side
		git checkout -qb other main; echo 2 > a; git commit -qam other
		git checkout -q main; echo stashed > data/db; git stash -q
		git rm -rq --cached local.ini data; printf 'local.ini\ndata\n' > .gitignore; git add .; git commit -qm untrack
		git branch -qu side; echo mine > local.ini; echo mine > data/db`)
	for _, line := range []string{"revert HEAD", "cherry-pick side", "cherry-pick main..side", "merge side", "merge --squash side", "merge", "stash pop", "stash apply 0"} {
		f.git(line).fails("which git ignores")
		f.holds("local.ini", "mine\n")
		f.holds("data/db", "mine\n")
		f.sh("git reset -q --hard; git clean -qf; mkdir -p data; echo mine > local.ini; echo mine > data/db")
	}
	f.git("switch side").says("[exit code 1]")
	f.git("merge other").says()
	f.sh("rm data/db local.ini; touch data/cache")
	f.git("revert HEAD^").says()
	f.holds("data/db", "old\n")
}

func TestStoppingGitLeavesNoLock(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot ask a process to end")
	}
	f := project(t, tree{"a": "1", ".gitattributes": "a filter=slow"}, everything...)
	f.sh("git init -q; git config filter.slow.clean 'touch ../begun; sleep 300'")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if _, err := os.Stat(f.path("../begun")); err == nil {
				cancel()
			}
		}
	}()
	if _, err := f.box.Call(ctx, "git", `{"args":["add","a"]}`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(f.path(".git/index.lock")); err == nil {
		t.Error("the user's next git command would find the index locked")
	}
}

func TestGitCommitsNoChangedSecret(t *testing.T) {
	f := project(t, tree{"app/.env": "old", "a": "1"}, tools.Git)
	f.sh("git init -qb main; git config user.name n; git config user.email e@example.com; git add .; git commit -qm one; echo new > app/.env; echo 2 > a")
	for _, line := range []string{"commit -am two", "commit -m two app", "commit -m two ."} {
		f.git(line).fails("app/.env")
	}
	f.git("commit -m two a").says("1 file changed")
}
