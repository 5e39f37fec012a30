package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// scope says which files a walk visits.
type scope struct {
	start        string // a folder or one file
	filter       *filter
	ignoredFiles bool // also visit ignored files, though not ignored folders
	links        bool // visit every link, wherever it leads
	// skipped, if set, is told of each ignored file, and with a slash after it of each ignored folder.
	skipped func(name string)
}

func (s scope) skip(name string) {
	if s.skipped != nil {
		s.skipped(name)
	}
}

// entry is a regular file of the project, or a link to one.
type entry struct {
	name string
	dir  *os.File // the open folder that holds it; nil for a link, or a file that was named
}

// visitor is called from several goroutines at once. An error ends the walk.
type visitor func(entry) error

// filesPerTask is how many files of one folder a goroutine takes at a time, so that a huge folder is shared.
const filesPerTask = 512

// walker shares a tree among a few goroutines.
type walker struct {
	*Project
	scope
	ctx   context.Context
	group *errgroup.Group
	visit visitor
	// tracked lists the files that a repository tracks.
	tracked    func(repository string) []string
	personal   excludesFile
	place      string // the project's folder in its repository, which ignore rules see before each name
	unreadable collector[string]
}

// collector is a list that several goroutines add to.
type collector[T any] struct {
	mu    sync.Mutex
	items []T
}

func (c *collector[T]) add(item T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items = append(c.items, item)
}

// walk visits the files in scope, in no order, and returns, sorted, the folders that it could not read.
// It enters no link to a folder.
func (p *Project) walk(ctx context.Context, s scope, visit visitor) (unreadable []string, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := p.visitAbsent(s, visit); err != nil {
		return nil, err
	}
	info, err := root.Stat(s.start) // this also refuses a Windows junction that leads outside
	if err != nil {
		return nil, fileError(s.start, err)
	} else if info.Mode().IsRegular() {
		return nil, visit(entry{name: s.start})
	} else if !info.IsDir() {
		return nil, fileError(s.start, errors.New("not a file or folder"))
	}
	var personal excludesFile
	// The user's own rules keep files out of listings, but not out of the record of changes or the search for secrets.
	if p.Excludes != nil && !s.links && !s.ignoredFiles {
		personal = func(repository string) string { return p.Excludes(ctx, repository) }
	}
	rules, place := p.outerIgnores(s.start, personal)
	w := &walker{Project: p, scope: s, visit: visit, place: place, personal: personal, tracked: p.trackedOnce(ctx)}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(2 * min(runtime.GOMAXPROCS(0), 8)) // the spare ones keep the cores busy between folders
	w.group.Go(func() error { return w.folder(s.start, rules) })
	err = w.group.Wait()
	slices.Sort(w.unreadable.items)
	return w.unreadable.items, err
}

// list returns the names of the files in scope, in no order. The list is never nil.
func (p *Project) list(ctx context.Context, s scope) (names, unreadable []string, err error) {
	found := collector[string]{items: []string{}}
	unreadable, err = p.walk(ctx, s, func(file entry) error {
		found.add(file.name)
		return nil
	})
	return found.items, unreadable, err
}

// trackedOnce asks about each repository once, and only if something in it is ignored.
func (p *Project) trackedOnce(ctx context.Context) func(repository string) []string {
	var asked sync.Map
	return func(repository string) []string {
		if p.Tracked == nil {
			return nil
		}
		list, ok := asked.Load(repository)
		if !ok {
			list, _ = asked.LoadOrStore(repository, sync.OnceValue(func() []string { return p.Tracked(ctx, repository) }))
		}
		return list.(func() []string)()
	}
}

// share hands a task to another goroutine if one is free, and otherwise does it now.
func (w *walker) share(task func() error) error {
	if err := w.ctx.Err(); err != nil || w.group.TryGo(task) {
		return err
	}
	return task()
}

// inFolder runs work on an open folder, and notes the folder if it cannot be read.
func (w *walker) inFolder(name string, work func(dir *os.File) error) error {
	dir, err := os.OpenFile(w.absolute(name), os.O_RDONLY|nonBlocking, 0)
	if err == nil {
		defer dir.Close()
		err = work(dir)
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable {
		return err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		w.unreadable.add(name)
	}
	return nil
}

func (w *walker) folder(name string, rules *ignores) error {
	return w.inFolder(name, func(dir *os.File) error {
		listing, err := w.Listings.Read(dir)
		if err != nil {
			return err
		}
		entries := listing.Entries
		has := func(base string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base })
		}
		if has("HEAD") && isGitDir(dir.Name()) {
			return nil
		}
		if has(".git") || has(".gitignore") && (rules == nil || !rules.all) {
			rules = rules.withFolder(dir.Name(), len(w.place)+stripFor(name), w.personal)
		}
		for len(entries) > filesPerTask {
			some := entries[:filesPerTask]
			entries = entries[filesPerTask:]
			err := w.share(func() error {
				return w.inFolder(name, func(dir *os.File) error { return w.entries(dir, name, some, rules) })
			})
			if err != nil {
				return err
			}
		}
		return w.entries(dir, name, entries, rules)
	})
}

func (w *walker) entries(dir *os.File, folder string, entries []fs.DirEntry, rules *ignores) error {
	prefix := (folder + "/")[:stripFor(folder)]
	for _, e := range entries {
		name := prefix + e.Name()
		if e.IsDir() {
			if !w.filter.mayHold(name) || w.offLimits(name) != nil || w.denied(name+"/") {
				continue
			}
			inner := rules
			if rules.ignored(w.place+name, true) {
				if !rules.tracked(w.place+name, true, w.tracked) {
					w.skip(name + "/")
					continue
				}
				inner = &ignores{outer: rules, all: true}
			}
			if err := w.share(func() error { return w.folder(name, inner) }); err != nil {
				return err
			}
			continue
		}
		if !w.filter.matches(name) || e.Name() == ".git" || strings.HasPrefix(e.Name(), draftPrefix) || w.isHidden(name) {
			continue
		} else if !w.ignoredFiles && rules.ignored(w.place+name, false) && !rules.tracked(w.place+name, false, w.tracked) {
			w.skip(name)
			continue
		}
		if exists, overlaid := w.Overlay.has(name); overlaid && !exists {
			continue
		}
		var err error
		if e.Type().IsRegular() || w.links && e.Type()&fs.ModeSymlink != 0 {
			err = w.visit(entry{name, dir})
		} else if e.Type()&fs.ModeSymlink != 0 && w.leadsToFile(name) {
			err = w.visit(entry{name: name})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) leadsToFile(link string) bool {
	name, err := p.follow(link)
	if err != nil {
		return false
	}
	info, err := os.Lstat(p.absolute(name))
	return err == nil && info.Mode().IsRegular()
}
