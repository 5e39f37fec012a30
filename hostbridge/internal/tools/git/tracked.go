package git

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"sync"

	"odw-wasm/hostbridge/internal/tools/command"
)

// Tracked remembers which files each repository tracks, until its index changes. It is safe for concurrent use.
type Tracked struct {
	mu    sync.Mutex
	known map[string]*listing
}

type listing struct {
	repo *Repo
	// index is the version that names were read from.
	index fs.FileInfo
	names []string
}

// Names returns, sorted, the files that the repository in a folder tracks. Where git cannot say, there are none.
func (t *Tracked) Names(ctx context.Context, dir string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[string]*listing{}
	}
	l := t.known[dir]
	if l == nil {
		l = &listing{}
		if repo, err := Open(ctx, command.NewRunner(dir, nil).Verbatim()); err == nil && repo.Prefix == "" {
			l.repo = repo
		} else if ctx.Err() != nil {
			return nil
		}
		t.known[dir] = l
	}
	if l.repo == nil {
		return nil
	}
	index, err := os.Stat(l.repo.index)
	if err != nil {
		return nil
	}
	if l.index == nil || !os.SameFile(index, l.index) || !index.ModTime().Equal(l.index.ModTime()) {
		if l.names, err = l.repo.List(ctx, "ls-files", "-z"); err == nil {
			slices.Sort(l.names)
			l.index = index
		}
	}
	return l.names
}
