package record

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// maxCachedBytes bounds the contents that git has no copy of, and that are cached in case a command changes them.
const maxCachedBytes = 1 << 30

// watcher follows every file of a folder that git does not ignore, from the first time that it is asked to.
type watcher struct {
	known map[string]watched
	// repo returns nil outside a repository.
	repo func() *git.Repo
	// running holds the calls whose commands are at work, the oldest first.
	running     []int
	cachedBytes int64
	// begun counts the scans, and found those that have found changes. done is the number of the last that succeeded.
	begun, found atomic.Int64
	done         int64
	// toBackUp holds the cached digests that are to be stored before the next command, since a crash would lose them.
	toBackUp []string
	// fresh says that the folder has been scanned since the replay last went live.
	fresh bool
	// scanned is the time of the last scan, and ignored holds what that passed over.
	scanned time.Time
	ignored *sync.Map

	// base is the first snapshot, and latest the last one. changed holds the files that may differ from the first or,
	// before that is made, from what git gave for those in fromGit.
	base, latest string
	fromGit      []string
	changed      map[string]bool
}

type watched struct {
	runs.Version
	// stamp is zero if it cannot be trusted.
	stamp files.Stamp
}

// activeCall returns the call that a change is attributed to, or zero if no command is at work.
func (w *watcher) activeCall() int {
	if len(w.running) == 0 {
		return 0
	}
	return w.running[0]
}

// set notes a file's new version.
func (w *watcher) set(path string, file *files.File) {
	if w.known == nil {
		return
	}
	if w.known[path].Version != versionOf(file) {
		w.changed[path], w.latest = true, ""
	}
	switch {
	case file == nil:
		delete(w.known, path)
	case !file.Stamp.Settled(time.Now()):
		w.known[path] = watched{Version: versionOf(file)}
	default:
		w.known[path] = watched{versionOf(file), file.Stamp}
	}
}

// scan brings the watcher up to date. What has changed is recorded as a call's, unless that is zero. The caller holds the lock.
func (r *Record) scan(ctx context.Context, in *workspace, call int) (err error) {
	w := &in.watcher
	defer func(number int64) {
		if err == nil {
			w.done = number
		}
	}(w.begun.Add(1))
	project, err := in.project()
	if err != nil {
		return err
	}
	var indexed func() gitIndex
	if w.known == nil {
		indexed = sync.OnceValue(func() gitIndex { return r.readIndex(ctx, in, project.Root()) })
		go indexed()
		defer indexed() // git does not outlive a scan that fails
	}
	ignored, began := &sync.Map{}, time.Now()
	differing, missing, err := w.compare(ctx, project, func(name string) { ignored.Store(name, true) })
	if err != nil {
		return err
	}
	if w.known == nil {
		differing, call = w.start(ctx, indexed(), differing, began), 0
	}
	stamps := byName(differing)
	var changes []*runs.Change
	look := func(name string) {
		file, err := project.Load(name)
		if err != nil {
			return
		}
		if _, followed := stamps[name]; file != nil && !followed { // it is ignored now
			w.set(name, nil)
			return
		}
		if before := w.known[name].Version; before != versionOf(file) {
			changes = append(changes, &runs.Change{Path: name, Before: before, After: versionOf(file), Found: true, Tree: in.tree})
		}
		if file != nil && !file.TooLarge && project.Withheld(name) == nil && (call != 0 || w.cachedBytes < maxCachedBytes) {
			if w.cachedBytes += int64(len(file.Content)); w.cachedBytes <= maxBackupBytes {
				w.toBackUp = append(w.toBackUp, file.Digest)
			}
			_ = r.Cache.Put(file.Digest, file.Content) // without it, undo names the file as one that it cannot restore
		}
		w.set(name, file)
		delete(in.disk, name)
	}
	for _, name := range missing {
		look(name)
	}
	for name := range stamps {
		look(name)
	}
	if call != 0 {
		changes = w.checkAdditions(changes, stamps)
	}
	if w.fresh, w.scanned, w.ignored = true, time.Now(), ignored; call == 0 || len(changes) == 0 {
		return nil
	}
	w.found.Add(1)
	return r.noteFound(ctx, in, call, changes)
}

// lock takes the lock, and says whether a whole scan of a folder was made during the wait.
// That is as good as the caller's own, so any number of commands that wait together share one.
func (r *Record) lock(in *workspace) (scanned bool) {
	before := in.watcher.begun.Load()
	r.mu.Lock()
	return in.watcher.done > before
}

type stamped struct {
	name string
	files.Stamp
	// inGit is set once git is found to have a true copy.
	inGit bool
}

func byName(list []*stamped) map[string]files.Stamp {
	stamps := make(map[string]files.Stamp, len(list))
	for _, file := range list {
		stamps[file.name] = file.Stamp
	}
	return stamps
}

// compare walks the folder, and returns the files whose stamps are not the known ones, and the known files that it did not meet.
func (w *watcher) compare(ctx context.Context, project *files.Project, ignored func(string)) (differing []*stamped, missing []string, err error) {
	var mu sync.Mutex
	met, count := make([]string, len(w.known)), atomic.Int64{}
	err = project.Scan(ctx, func(name string, stamp files.Stamp) {
		file, known := w.known[name]
		if known {
			if at := int(count.Add(1)) - 1; at < len(met) { // a folder that is being changed may list a name twice
				met[at] = name
			}
		}
		if !known || file.stamp != stamp {
			mu.Lock()
			defer mu.Unlock()
			differing = append(differing, &stamped{name: name, Stamp: stamp})
		}
	}, ignored)
	if err != nil || int(count.Load()) == len(met) && differing == nil {
		return differing, nil, err
	}
	isMet := make(map[string]bool, len(met))
	for _, name := range met {
		isMet[name] = true
	}
	for name := range w.known {
		if !isMet[name] {
			missing = append(missing, name)
		}
	}
	return differing, missing, nil
}

// checkAdditions looks among the files that have appeared for those that were not made since the last scan.
// One that was only ignored is no change. One that was changed too, or moved in from elsewhere, had a content that is unknown.
func (w *watcher) checkAdditions(changes []*runs.Change, stamps map[string]files.Stamp) []*runs.Change {
	since, removed := w.scanned.Add(-files.ClockTick), map[string]bool{}
	for _, change := range changes {
		removed[change.Before.Digest] = true
	}
	return slices.DeleteFunc(changes, func(change *runs.Change) bool {
		if change.Before != none {
			return false
		}
		stamp, wasIgnored := stamps[change.Path], false
		for name := change.Path; name != "./" && w.ignored != nil && !wasIgnored; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
			_, wasIgnored = w.ignored.Load(name)
		}
		if wasIgnored && stamp.Changed.Before(w.scanned) {
			return true
		} else if wasIgnored || stamp.Modified().Before(since) && !removed[change.After.Digest] {
			change.Before = runs.Version{Digest: unknown, Mode: change.After.Mode}
		}
		return false
	})
}

// noteFound keeps the contents of changes that a scan has found, and journals them.
func (r *Record) noteFound(ctx context.Context, in *workspace, call int, changes []*runs.Change) error {
	project, _ := in.project() // it has just been scanned
	slices.SortFunc(changes, func(a, b *runs.Change) int { return strings.Compare(a.Path, b.Path) })
	for _, change := range changes {
		change.Secret = project.Withheld(change.Path) != nil
		r.noteSecret(change)
	}
	for batch := range slices.Chunk(changes, 256) {
		contents, events := map[string][]byte{}, make([]runs.Event, len(batch))
		var inGit []string
		for i, change := range batch {
			events[i] = runs.Event{Type: runs.EventChanged, Call: call, Detail: runs.Detail{Change: change}}
			for _, version := range []runs.Version{change.Before, change.After} {
				if _, secret := r.secrets.Load(version.Digest); secret || version == none || change.Secret {
					continue
				} else if content, err := r.content(version.Digest); err == nil {
					contents[version.Digest] = content
				} else {
					inGit = append(inGit, version.Digest)
				}
			}
		}
		if inGit != nil && in.watcher.repo() != nil {
			maps.Copy(contents, in.watcher.repo().Contents(ctx, inGit))
		}
		if err := r.keep(contents); err != nil {
			return err
		}
		r.note(events...)
	}
	return nil
}

func (r *Record) noteSecret(change *runs.Change) {
	for _, version := range []runs.Version{change.Before, change.After} {
		if change.Secret && version != none && version.Digest != files.Digest(nil) {
			r.secrets.Store(version.Digest, true)
		}
	}
}

// Watch is [Recorder.Snapshot] for a call that may change any of it too. What changes until stop is called is recorded as found.
func (c *Recorder) Watch(ctx context.Context) (saw runs.Observation, stop func() error, err error) {
	if c == nil {
		return saw, func() error { return nil }, nil
	}
	r, w := c.record, &c.in.watcher
	scanned := r.lock(c.in)
	defer r.mu.Unlock()
	// The journal says when commands begin to work on the project, so that their changes can be found after a crash.
	begins := c.in == r.main && len(w.running) == 0
	if saw, err = r.snapshot(ctx, c.in, scanned, begins); err == nil && begins {
		err = r.Journal.Append(runs.Event{Type: runs.EventWatching, Detail: runs.Detail{Saw: new(saw)}}).Wait()
	}
	if err != nil {
		return saw, nil, err
	}
	w.running = append(w.running, c.call)
	return saw, func() (err error) {
		scanned := r.lock(c.in)
		defer r.mu.Unlock()
		at := slices.Index(w.running, c.call)
		w.running = slices.Delete(w.running, at, at+1)
		if !scanned {
			err = r.scan(context.WithoutCancel(ctx), c.in, c.call)
		}
		if err == nil && c.in == r.main && len(w.running) == 0 {
			r.Journal.Append(runs.Event{Type: runs.EventWatched})
		}
		return err
	}, nil
}

// Found returns a number that grows whenever a command, anyone's, is found to have changed the folder.
func (c *Recorder) Found() int64 {
	if c == nil {
		return 0
	}
	return c.in.watcher.found.Load()
}

// differences returns, sorted by path, the changes that lead from some versions to those that the last scan found.
func (w *workspace) differences(then map[string]runs.Version) (changes []*runs.Change) {
	now := w.watcher.known
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(then)), maps.Keys(now))))) {
		if then[name] != now[name].Version {
			changes = append(changes, &runs.Change{Path: name, Before: then[name], After: now[name].Version, Found: true, Tree: w.tree})
		}
	}
	return changes
}
