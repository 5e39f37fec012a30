//go:build unix

package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

func TestReadIndex(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"3", "4"} {
		dir := t.TempDir()
		sh := func(commands string) {
			cmd := exec.Command("sh", "-ec", commands)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", commands, err, output)
			}
		}
		sh(`git init -q; long=$(printf %0200d 0); mkdir -p app/$long; for name in beside app/$long/a app/plain app/assumed app/sparse app/racy; do echo text > $name; done
			touch -t 200101010000 app/plain app/$long/a; touch -t 203701010000 app/racy; git add .; echo > app/meant; git add -N app/meant
			git update-index --assume-unchanged app/assumed; git update-index --skip-worktree app/sparse; git update-index --index-version ` + version)
		entries, err := git.ReadIndex(filepath.Join(dir, "app"))
		if err != nil || len(entries) != 3 || entries[1].Name != "plain" || entries[1].ID != files.Digest([]byte("text\n")) || entries[1].Stat[5] != 5 {
			t.Fatalf("version %s: got %v, %v", version, entries, err)
		}
		if racy := entries[2]; racy.Name != "racy" || racy.ID == "" || racy.Stat != (files.ShortStamp{}) {
			t.Errorf("version %s: a file that is no older than the index is trusted: %v", version, racy)
		}

		index := filepath.Join(dir, ".git", "index")
		whole, _ := os.ReadFile(index)
		for length := range len(whole) - 100 {
			if err := os.WriteFile(index, whole[:length], 0o600); err != nil {
				t.Fatal(err)
			} else if _, err := git.ReadIndex(dir); err == nil {
				t.Fatalf("version %s: an index cut at %d bytes was read", version, length)
			}
		}
		sh("rm .git/index; git add .; git update-index --split-index")
		if _, err := git.ReadIndex(dir); err == nil {
			t.Error("half of a split index was taken for the whole")
		}
	}
}
