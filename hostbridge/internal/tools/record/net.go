package record

import (
	"cmp"
	"maps"
	"slices"

	"odw-wasm/hostbridge/internal/runs"
)

// net is what some changes to one file come to.
type net struct {
	path          string
	before, after runs.Version
	// found says that some of them were found by comparison.
	found bool
	// overwritten says that someone has since changed the same lines.
	overwritten bool
	// tree is the worktree that they are in, or nil.
	tree *Tree
}

// netOf leaves out what others did to the file between the changes, where it can. It gives nil if they come to nothing.
func (r *Record) netOf(entries []*entry, tree *Tree) *net {
	if len(entries) == 0 {
		return nil
	}
	n := &net{path: entries[0].Path, after: entries[len(entries)-1].After, tree: tree}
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

// stands says that nobody has taken a change back.
func (e *entry) stands() bool { return e.state == onDisk || e.state == overwritten }

// nets returns, by path, what some of the changes in the project come to.
func (r *Record) nets(wanted func(*entry) bool) (nets []*net) {
	for _, path := range slices.Sorted(maps.Keys(r.main.chains)) {
		if n := r.netOf(r.main.pick(path, wanted), nil); n != nil {
			nets = append(nets, n)
		}
	}
	return nets
}

// standing is [Record.nets] for all that stand, in the project or in a worktree. It is cheap to ask again.
func (r *Record) standing(tree *Tree) (nets []*net) {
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
			nets = append(nets, n)
		}
	}
	return nets
}

// unapplied returns a worktree's changes that have not been brought into the project, going by the entries that count.
func (r *Record) unapplied(tree *Tree, counts func(*entry) bool) []*net {
	return slices.DeleteFunc(r.standing(tree), func(n *net) bool {
		last := r.main.pick(n.path, func(e *entry) bool { return counts(e) && (e.From == tree.Name || e.Undoes) })
		return len(last) > 0 && last[len(last)-1].From == tree.Name
	})
}

// treeOf returns an agent's latest worktree, or nil.
func (r *Record) treeOf(agent int) *Tree { return r.latest[agent] }

// Trees returns the latest worktree of each isolated agent.
func (r *Record) Trees() []*Tree {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latestTrees()
}

func (r *Record) latestTrees() []*Tree {
	return slices.SortedFunc(maps.Values(r.latest), func(a, b *Tree) int { return cmp.Compare(a.Agent, b.Agent) })
}

// List returns the files that the run has changed in the project, and then those in worktrees that are not yet applied.
func (r *Record) List() []runs.ChangedFile {
	r.mu.Lock()
	defer r.mu.Unlock()
	nets := r.standing(nil)
	for _, tree := range r.latestTrees() {
		nets = append(nets, r.unapplied(tree, (*entry).stands)...)
	}
	return describe(nets)
}

func describe(nets []*net) (list []runs.ChangedFile) {
	for _, n := range nets {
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
