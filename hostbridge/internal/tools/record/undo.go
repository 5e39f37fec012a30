package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
)

const presumedReason = "it changed while a command or an agent backend ran, so the change may be someone else's"

func newOutcome() runs.Merged { return runs.Merged{Changed: []string{}, Left: []runs.Left{}} }

// tally notes what became of one file.
func tally(o *runs.Merged, path string, err error) {
	if err != nil {
		o.Left = append(o.Left, runs.Left{Path: path, Reason: strings.TrimPrefix(err.Error(), path+": ")})
	} else if !slices.Contains(o.Changed, path) {
		o.Changed = append(o.Changed, path)
	}
}

// under says whether a file is one of some paths, or in one of them. Without any, every file is.
func under(paths []string, name string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool {
		return path == "." || name == path || strings.HasPrefix(name, path+"/")
	})
}

// Presumed names the files among some paths that an undo would need a person's yes for. It fails for a path that has no change.
func (r *Record) Presumed(paths []string) (names []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range paths {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(r.main.chains)), func(name string) bool { return under([]string{path}, name) }) {
			return nil, fmt.Errorf("the run has made no change to %s in the project", path)
		}
	}
	for _, n := range r.standing(nil) {
		if n.found && under(paths, n.path) {
			names = append(names, n.path)
		}
	}
	return names, nil
}

// Undo takes back, for the user, the run's changes to some paths or to all. Presumed ones go only if they are agreed to.
func (r *Record) Undo(paths []string, presumed bool) runs.Merged {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome := newOutcome()
	nets := slices.DeleteFunc(r.standing(nil), func(n *net) bool { return !under(paths, n.path) })
	slices.SortStableFunc(nets, deletionsFirst(func(n *net) runs.Version { return n.before }))
	// A file that a command made may be all that is left of one that it deleted.
	lost := map[int]string{}
	for _, n := range nets {
		if _, err := r.file(n.before); err != nil && n.after == none {
			for _, e := range r.main.pick(n.path, (*entry).stands) {
				lost[e.call] = n.path
			}
		}
	}
	for _, n := range nets {
		entries := r.main.pick(n.path, (*entry).stands)
		if gone := lost[entries[0].call]; gone != "" && n.before == none && n.found {
			tally(&outcome, n.path, fmt.Errorf("it was made as %s was deleted, which cannot be restored; name it alone to undo it", gone))
			continue
		}
		if !n.found || presumed {
			tally(&outcome, n.path, r.takeBack(n.path, entries, true))
			continue
		}
		entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.Found })
		if len(entries) > 0 && r.takeBack(n.path, entries, true) == nil {
			tally(&outcome, n.path, nil)
		}
		outcome.Left = append(outcome.Left, runs.Left{Path: n.path, Reason: presumedReason, Presumed: true})
	}
	slices.Sort(outcome.Changed)
	return outcome
}

// deletionsFirst orders nets by the version that each leads to, since a file may be in the way of a folder.
func deletionsFirst(target func(*net) runs.Version) func(a, b *net) int {
	return func(a, b *net) int { return cmp.Compare(min(len(target(a).Digest), 1), min(len(target(b).Digest), 1)) }
}

// Apply brings in, for the user, the work of some agents: what was undone of it, and what waits in their worktrees.
// With all, it also puts back what was undone of everyone else's.
func (r *Record) Apply(agents []int, all bool) runs.Merged {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome := newOutcome()
	redone := func(e *entry) bool {
		from := r.trees[e.From]
		return e.state == undone && (all || slices.Contains(agents, e.call) || from != nil && slices.Contains(agents, from.Agent))
	}
	nets := r.nets(redone)
	slices.SortStableFunc(nets, deletionsFirst(func(n *net) runs.Version { return n.after }))
	for _, n := range nets {
		tally(&outcome, n.path, r.putBack(n.path, r.main.pick(n.path, redone)))
	}
	var work Transfer
	for _, agent := range agents {
		if tree := r.treeOf(agent); tree != nil {
			work.nets = append(work.nets, r.unapplied(tree, (*entry).stands)...)
		}
	}
	failed := outcome.Left
	work.nets = slices.DeleteFunc(work.nets, func(n *net) bool {
		return slices.ContainsFunc(failed, func(left runs.Left) bool { return left.Path == n.path })
	})
	r.transfer(work, 0, &outcome)
	return outcome
}

// Transfer is some changes to merge into the project: isolated agents' work, or a script's own changes turned round.
type Transfer struct {
	record *Record
	nets   []*net
	// presumed names the files whose found changes an undo leaves.
	presumed []string
}

func (r *Record) transfer(t Transfer, call int, outcome *runs.Merged) {
	nets := slices.Clone(t.nets)
	slices.SortStableFunc(nets, deletionsFirst(func(n *net) runs.Version { return n.after }))
	for _, n := range nets {
		tally(outcome, n.path, r.move(n.path, func(now runs.Version) ([]runs.Event, error) {
			after, ok := r.merge(n.before, now, n.after)
			if !ok {
				return nil, errConflict
			}
			change := &runs.Change{Path: n.path, Before: now, After: after, Undoes: n.tree == nil}
			if n.tree != nil {
				change.From = n.tree.Name
			}
			return []runs.Event{{Type: runs.EventChanged, Call: call, Detail: runs.Detail{Change: change}}}, nil
		}))
	}
	for _, path := range t.presumed {
		outcome.Left = append(outcome.Left, runs.Left{Path: path, Reason: presumedReason, Presumed: true})
	}
	slices.Sort(outcome.Changed)
}

// counts returns a test for the changes that stand for the call, at a place in the journal.
func (p Replay) counts(at int64) func(*entry) bool {
	return func(e *entry) bool { return e.state != undone && p.holds(e, at) }
}

// List is [Record.List] as the script would have been told it, of the isolated agents whose answers it has.
func (p Replay) List(at int64, agents []int) []runs.ChangedFile {
	merge := p.Merge(at, agents)
	p.record.mu.Lock()
	defer p.record.mu.Unlock()
	return append([]runs.ChangedFile{}, describe(append(p.record.nets(func(e *entry) bool { return e.state != overwritten && p.counts(at)(e) }), merge.nets...))...)
}

// Merge plans to bring some isolated agents' work into the project.
func (p Replay) Merge(at int64, agents []int) Transfer {
	r := p.record
	r.mu.Lock()
	defer r.mu.Unlock()
	t := Transfer{record: r}
	for _, agent := range agents {
		if tree := r.treeOf(agent); tree != nil {
			t.nets = append(t.nets, r.unapplied(tree, p.counts(at))...)
		}
	}
	return t
}

// Undo plans to take back what the script and its agents were seen to change, in some paths or in all.
func (p Replay) Undo(at int64, paths []string) Transfer {
	r := p.record
	r.mu.Lock()
	defer r.mu.Unlock()
	t, counts := Transfer{record: r}, p.counts(at)
	for _, n := range r.nets(func(e *entry) bool { return under(paths, e.Path) && counts(e) && e.call != 0 && !e.Found }) {
		t.nets = append(t.nets, &net{path: n.path, before: n.after, after: n.before})
	}
	for _, n := range r.nets(func(e *entry) bool { return under(paths, e.Path) && counts(e) && e.Found }) {
		t.presumed = append(t.presumed, n.path)
	}
	return t
}

// Paths names the files that it would change.
func (t Transfer) Paths() (paths []string) {
	for _, n := range t.nets {
		paths = append(paths, n.path)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Digest is the same for transfers that would do the same.
func (t Transfer) Digest() string {
	parts := []any{t.presumed}
	for _, n := range t.nets {
		parts = append(parts, n.path, n.before, n.after)
	}
	encoded, _ := json.Marshal(parts)
	return files.Digest(encoded)
}

// Patch shows what it would do.
func (t Transfer) Patch() string {
	t.record.mu.Lock()
	defer t.record.mu.Unlock()
	var text strings.Builder
	for _, n := range t.nets {
		_, _, _ = t.record.write(&text, "", n) // a file whose content was not kept will be left as it is
	}
	return text.String()
}

// Do makes the changes, as a call's own.
func (t Transfer) Do(call int) runs.Merged {
	t.record.mu.Lock()
	defer t.record.mu.Unlock()
	outcome := newOutcome()
	t.record.transfer(t, call, &outcome)
	return outcome
}
