// Package worktree gives an agent a checkout of its own, on its own branch.
package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"odw-wasm/hostbridge/tools/command"
	"odw-wasm/hostbridge/tools/git"
)

// Tree is a git worktree of a project's repository.
type Tree struct {
	// Dir is the project's folder in the worktree.
	Dir string
	// Branch is the worktree's branch.
	Branch string

	top    string
	origin *git.Repo
	record record
}

// record is kept beside a worktree, so that a resumed run finds it again.
type record struct {
	Branch string `json:"branch"`
	// Base is the commit that it started from.
	Base string `json:"base"`
	// Ready is false until the checkout is whole.
	Ready bool `json:"ready"`
}

// Create makes a worktree under parentDir from the project's HEAD, or reopens the one of that name.
// It runs none of the repository's hooks or filters. Many may be made at once, under different names.
func Create(ctx context.Context, project, parentDir, name string) (*Tree, error) {
	origin, err := git.Open(ctx, command.NewRunner(project, nil))
	if err != nil {
		return nil, fmt.Errorf("a worktree needs a git repository: %w", err)
	}
	name = safeName(name)
	top, err := filepath.Abs(filepath.Join(parentDir, name))
	if err != nil {
		return nil, err
	}
	t := &Tree{Dir: filepath.Join(top, origin.Prefix), top: top, origin: origin}
	if stored, err := os.ReadFile(t.recordFile()); err == nil {
		if err := json.Unmarshal(stored, &t.record); err != nil {
			return nil, fmt.Errorf("%s: %w", t.recordFile(), err)
		}
	} else if err := t.claim(ctx, name); err != nil {
		return nil, err
	}
	t.Branch = t.record.Branch
	if _, err := os.Stat(top); err != nil || !t.record.Ready {
		if err := t.checkOut(ctx); err != nil {
			return nil, err
		}
	}
	return t, os.MkdirAll(t.Dir, 0o777) // HEAD may have nothing in the project's folder
}

// safeName makes a name fit for a folder and a branch, and keeps different names apart.
func safeName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	if safe == name && name != "" && len(name) <= 60 {
		return name
	}
	return fmt.Sprintf("%.50s-%08x", safe, crc32.ChecksumIEEE([]byte(name)))
}

// claim creates a branch at HEAD that nobody else has, and records it.
func (t *Tree) claim(ctx context.Context, name string) error {
	if _, err := os.Lstat(t.top); err == nil {
		return fmt.Errorf("%s is in the way of a worktree", t.top)
	}
	head, err := t.origin.Output(ctx, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return fmt.Errorf("a worktree needs a commit to start from: %w", err)
	}
	t.record = record{Branch: "odw/" + name, Base: strings.TrimSpace(head)}
	for n := 2; ; n++ {
		// With an empty old value, this fails if the branch exists.
		if _, err = t.origin.Output(ctx, "update-ref", "refs/heads/"+t.record.Branch, t.record.Base, ""); err == nil {
			return t.save()
		} else if t.tip(ctx) == "" {
			return err
		}
		t.record.Branch = fmt.Sprintf("odw/%s-%d", name, n)
	}
}

// tip returns the commit of the tree's own branch, or "" if there is no such branch.
func (t *Tree) tip(ctx context.Context) string {
	commit, _ := t.origin.Output(ctx, "rev-parse", "--verify", "refs/heads/"+t.record.Branch)
	return strings.TrimSpace(commit)
}

// checkOut makes the working tree, over whatever an interrupted attempt left.
func (t *Tree) checkOut(ctx context.Context) error {
	t.record.Ready = false
	if err := errors.Join(t.save(), os.RemoveAll(t.top)); err != nil {
		return err
	}
	// Forcing twice takes over git's entry for a folder that is gone.
	add := []string{"worktree", "add", "--force", "--force", "--no-checkout", t.top, t.Branch}
	if t.tip(ctx) == "" {
		add = append(add[:len(add)-1], "-b", t.Branch, t.record.Base)
	}
	if err := t.administer(ctx, add...); err != nil {
		return err
	}
	repo, err := t.open(ctx)
	if err == nil {
		_, err = repo.Output(ctx, "read-tree", "--reset", "-u", "HEAD")
	}
	if err != nil {
		return err
	}
	t.record.Ready = true
	return t.save()
}

// Finish removes the worktree and its branch, unless it holds a commit, a change to a file that
// git does not ignore, or anything in a submodule. If it is kept, Branch is the branch that it is now on.
func (t *Tree) Finish(ctx context.Context) (kept bool, err error) {
	if _, err := os.Stat(t.recordFile()); errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	repo, err := t.open(ctx)
	if err != nil {
		return true, err
	}
	status, err := repo.Output(ctx, "status", "--porcelain=v2", "--branch", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil {
		return true, err
	}
	for line := range strings.Lines(status) {
		line = strings.TrimSpace(line)
		if branch, ok := strings.CutPrefix(line, "# branch.head "); ok && branch != "(detached)" {
			t.Branch = branch
		}
		head, isHead := strings.CutPrefix(line, "# branch.oid ")
		kept = kept || isHead && head != t.record.Base || !strings.HasPrefix(line, "#")
	}
	if kept || t.usesSubmodule(ctx, repo) {
		return true, nil
	} else if tip := t.tip(ctx); tip != "" && tip != t.record.Base {
		t.Branch = t.record.Branch
		return true, nil
	}
	t.record.Ready = false
	if err := t.save(); err != nil {
		return true, err
	}
	if err := t.administer(ctx, "worktree", "remove", "--force", t.top); err != nil {
		return true, err
	}
	if err := t.administer(ctx, "update-ref", "-d", "refs/heads/"+t.record.Branch); err != nil {
		return false, err
	}
	return false, os.Remove(t.recordFile())
}

// usesSubmodule reports whether a submodule's folder, which starts empty, holds anything. git status does not tell.
func (t *Tree) usesSubmodule(ctx context.Context, repo *git.Repo) bool {
	settings, _ := repo.Output(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // fails if there are none
	for setting := range strings.SplitSeq(settings, "\x00") {
		if _, folder, ok := strings.Cut(setting, "\n"); ok {
			if entries, _ := os.ReadDir(filepath.Join(t.top, folder)); len(entries) > 0 {
				return true
			}
		}
	}
	return false
}

func (t *Tree) open(ctx context.Context) (*git.Repo, error) {
	// Without this file, git would find any repository above the folder.
	if _, err := os.Lstat(filepath.Join(t.top, ".git")); err != nil {
		return nil, err
	}
	return git.Open(ctx, command.NewRunner(t.top, nil))
}

var administering sync.Mutex

// administer changes git's list of worktrees. git fails if it meets another's half-written entry,
// so changes in this process take turns, and a failure is tried again in case of another process.
func (t *Tree) administer(ctx context.Context, arguments ...string) (err error) {
	administering.Lock()
	defer administering.Unlock()
	for attempt := range 3 {
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
		if _, err = t.origin.Output(ctx, arguments...); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

func (t *Tree) recordFile() string { return t.top + ".json" }

func (t *Tree) save() error {
	data, _ := json.Marshal(t.record)
	draft := t.recordFile() + ".new"
	if err := os.MkdirAll(filepath.Dir(draft), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, t.recordFile())
}
