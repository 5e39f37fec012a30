package record

import (
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/patch"
)

// Diff returns one agent's changes or, for zero, the run's: those in the project with those that wait in worktrees on top.
// prefix goes before each path in the patch, which has only the files that may be shown.
func (r *Record) Diff(agent int, prefix string, mayShow func(path string) bool) runs.Diff {
	r.mu.Lock()
	defer r.mu.Unlock()
	if tree := r.treeOf(agent); tree != nil {
		return r.diff(r.standing(tree), prefix, mayShow)
	} else if agent != 0 {
		return r.diff(r.nets(func(e *entry) bool { return e.call == agent && e.state != setAside }), prefix, mayShow)
	}
	nets := r.standing(nil)
	for _, tree := range r.latestTrees() {
		nets = append(nets, r.unapplied(tree, (*entry).stands)...)
	}
	return r.diff(nets, prefix, mayShow)
}

// diff gives each file one part of the patch, in which several nets of it are merged.
func (r *Record) diff(nets []*net, prefix string, mayShow func(path string) bool) runs.Diff {
	diff, whole := runs.Diff{Files: []runs.FileDiff{}}, map[string]*net{}
	var paths []string
	for i, file := range describe(nets) {
		n, summary := nets[i], runs.FileDiff{ChangedFile: file}
		var err error
		if !mayShow(n.path) {
			summary.Omitted = "it is withheld by the rules of the program that asks"
		} else if summary.Added, summary.Removed, err = r.write(&strings.Builder{}, "", n); err != nil {
			summary.Omitted = err.Error()
		} else if earlier := whole[n.path]; earlier == nil {
			whole[n.path], paths = new(*n), append(paths, n.path)
		} else if merged, ok := r.merge(n.before, earlier.after, n.after); ok {
			earlier.after = merged
		} else {
			summary.Omitted = "it conflicts with another change in this patch"
		}
		diff.Files = append(diff.Files, summary)
	}
	var text strings.Builder
	for _, path := range slices.Sorted(slices.Values(paths)) {
		_, _, _ = r.write(&text, prefix, whole[path]) // its contents have just been read
	}
	diff.Patch = text.String()
	return diff
}

func (r *Record) write(text *strings.Builder, prefix string, n *net) (added, removed int, err error) {
	var ends [2]*files.File
	for i, version := range []runs.Version{n.before, n.after} {
		if ends[i], err = r.file(version); err != nil {
			return 0, 0, err
		}
	}
	return patch.Write(text, prefix+n.path, forPatch(ends[0]), forPatch(ends[1]))
}

func forPatch(file *files.File) *patch.File {
	if file == nil {
		return nil
	}
	return &patch.File{Content: file.Content, Mode: file.Mode}
}
