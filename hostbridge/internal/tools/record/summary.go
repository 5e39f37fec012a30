package record

import (
	"maps"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/patch"
)

// netChange is the combined effect of some changes to one file.
type netChange struct {
	path          string
	before, after runs.Version
	// found says that some of them were found by comparison.
	found bool
	// overwritten says that someone has since changed the same lines.
	overwritten bool
	// tree is the worktree that they are in, or nil.
	tree *Tree
}

// netOf leaves out what others did to the file between the changes, where it can. It returns nil if they cancel out.
func (r *Record) netOf(entries []*entry, tree *Tree) *netChange {
	if len(entries) == 0 {
		return nil
	}
	n := &netChange{path: entries[0].Path, after: entries[len(entries)-1].After, tree: tree}
	n.found = tree == nil && slices.ContainsFunc(entries, func(e *entry) bool { return e.Found })
	n.overwritten = slices.ContainsFunc(entries, func(e *entry) bool { return e.state == overwritten })
	var ok bool
	if n.before, ok = r.without(n.after, entries); !ok {
		n.before = entries[0].Before
	}
	if n.before == n.after {
		return nil
	}
	return n
}

// stands says that nobody has taken a change back, though someone may have overwritten it.
func (e *entry) stands() bool { return e.state == onDisk || e.state == overwritten }

// netChanges returns, by path, the combined effect of some of the changes in the project.
func (r *Record) netChanges(wanted func(*entry) bool) (netChanges []*netChange) {
	for _, path := range slices.Sorted(maps.Keys(r.main.chains)) {
		if n := r.netOf(r.main.pick(path, wanted), nil); n != nil {
			netChanges = append(netChanges, n)
		}
	}
	return netChanges
}

// standing is [Record.netChanges] for all that stand, in the project or in a worktree. It caches its results.
func (r *Record) standing(tree *Tree) (netChanges []*netChange) {
	w := r.main
	if tree != nil {
		w = tree.workspace
	}
	for _, path := range slices.Sorted(maps.Keys(w.chains)) {
		n, known := w.summary[path]
		if !known {
			n = r.netOf(w.pick(path, (*entry).stands), tree)
			w.summary[path] = n
		}
		if n != nil {
			netChanges = append(netChanges, n)
		}
	}
	return netChanges
}

// unapplied returns a worktree's changes that have not been brought into the project, going by the entries that count.
func (r *Record) unapplied(tree *Tree, counts func(*entry) bool) []*netChange {
	return slices.DeleteFunc(r.standing(tree), func(n *netChange) bool {
		last := r.main.pick(n.path, func(e *entry) bool { return counts(e) && (e.From == tree.Name || e.Undoes) })
		return len(last) > 0 && last[len(last)-1].From == tree.Name
	})
}

// List returns the files that the run has changed in the project, and then those in worktrees that are not yet applied.
func (r *Record) List() []runs.ChangedFile {
	r.mu.Lock()
	defer r.mu.Unlock()
	return describe(r.allChanges())
}

func (r *Record) allChanges() []*netChange {
	return append(r.standing(nil), r.unappliedOf(slices.Sorted(maps.Keys(r.latest)), (*entry).stands)...)
}

// unappliedOf is [Record.unapplied] for the latest worktrees of some agents.
func (r *Record) unappliedOf(agents []int, counts func(*entry) bool) (netChanges []*netChange) {
	for _, agent := range agents {
		if tree := r.latest[agent]; tree != nil {
			netChanges = append(netChanges, r.unapplied(tree, counts)...)
		}
	}
	return netChanges
}

func describe(netChanges []*netChange) (list []runs.ChangedFile) {
	for _, n := range netChanges {
		file := runs.ChangedFile{Path: n.path, Status: "modified", Presumed: n.found, Overwritten: n.overwritten}
		if n.before == none {
			file.Status = "added"
		} else if n.after == none {
			file.Status = "deleted"
		}
		if n.tree != nil {
			file.Agent, file.Label = n.tree.Agent, n.tree.Label
		}
		list = append(list, file)
	}
	return list
}

// HasChanges says whether the record has any change to a file of the project.
func (r *Record) HasChanges(path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.main.chains[path]) > 0
}

// Diff returns one agent's changes or, for zero, the run's: those in the project with those that wait in worktrees on top.
// prefix goes before each path in the patch, which has only the files that may be shown.
func (r *Record) Diff(agent int, prefix string, mayShow func(path string) bool) runs.Diff {
	r.mu.Lock()
	defer r.mu.Unlock()
	if tree := r.latest[agent]; tree != nil {
		return r.diff(r.standing(tree), prefix, mayShow)
	} else if agent != 0 {
		return r.diff(r.netChanges(func(e *entry) bool { return e.call == agent && e.state != setAside }), prefix, mayShow)
	}
	return r.diff(r.allChanges(), prefix, mayShow)
}

// diff gives each file one part of the patch, in which several changes to it are merged.
func (r *Record) diff(netChanges []*netChange, prefix string, mayShow func(path string) bool) runs.Diff {
	diff, whole := runs.Diff{Files: []runs.FileDiff{}}, map[string]*netChange{}
	for i, file := range describe(netChanges) {
		n, summary := netChanges[i], runs.FileDiff{ChangedFile: file}
		var err error
		if !mayShow(n.path) {
			summary.Omitted = "it is withheld by the rules of the program that asks"
		} else if summary.Added, summary.Removed, err = r.write(&strings.Builder{}, "", n); err != nil {
			summary.Omitted = err.Error()
		} else if earlier := whole[n.path]; earlier == nil {
			whole[n.path] = new(*n)
		} else if merged, ok := r.merge(n.before, earlier.after, n.after); ok {
			earlier.after = merged
		} else {
			summary.Omitted = "it conflicts with another change in this patch"
		}
		diff.Files = append(diff.Files, summary)
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(whole)) {
		_, _, _ = r.write(&text, prefix, whole[path]) // its contents have just been read
	}
	diff.Patch = text.String()
	return diff
}

func (r *Record) write(text *strings.Builder, prefix string, n *netChange) (added, removed int, err error) {
	var ends [2]*patch.File
	for i, version := range []runs.Version{n.before, n.after} {
		if file, err := r.file(version); err != nil {
			return 0, 0, err
		} else if file != nil {
			ends[i] = &patch.File{Content: file.Content, Mode: file.Mode}
		}
	}
	return patch.Write(text, prefix+n.path, ends[0], ends[1])
}
