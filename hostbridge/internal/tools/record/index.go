package record

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// maxDoubtful is how many tracked files are read, when their times are not the index's, before git is asked about them.
const maxDoubtful = 200

// digestLength is that of [files.Digest].
const digestLength = 40

// gitIndex says which files git has a true copy of. It is empty outside a repository.
type gitIndex struct {
	// repo returns nil outside a repository.
	repo    func() *git.Repo
	entries []git.Entry
	// sizes are those of the entries' blobs, or -1.
	sizes  []int64
	unread bool
}

// readIndex starts git only to learn the size of a blob that no earlier run has seen.
func (r *Record) readIndex(ctx context.Context, in *workspace, root string) (index gitIndex) {
	index.repo = sync.OnceValue(func() *git.Repo {
		if repo, err := git.Open(context.WithoutCancel(ctx), command.NewRunner(root, nil).Verbatim()); err == nil {
			return repo
		}
		return nil
	})
	var err error
	if index.entries, err = git.ReadIndex(root); err != nil {
		index.unread = !errors.Is(err, os.ErrNotExist)
		return index
	}
	file := ""
	if r.Sizes != "" {
		file = filepath.Join(r.Sizes, files.Digest([]byte(r.Run.Dir)))
	}
	missing := index.loadSizes(file)
	if missing == nil || index.repo() == nil {
		return index
	}
	sizes := make(map[string]int64, len(missing))
	err = index.repo().Sizes(ctx, missing, sizes)
	for i, entry := range index.entries {
		if size, ok := sizes[entry.ID]; ok {
			index.sizes[i] = size
		}
	}
	if err == nil && in == r.main && file != "" {
		index.saveSizes(file)
	}
	return index
}

// A file of sizes holds a blob's id and its size by turns, in the order of an earlier index. An id names one content for good,
// so none goes out of date.
const sizeRecord = digestLength + 8

// loadSizes returns the ids that the file lacks.
func (index *gitIndex) loadSizes(file string) (missing []string) {
	data, _ := os.ReadFile(file)
	places := sync.OnceValue(func() map[string]int {
		text, places := string(data), make(map[string]int, len(data)/sizeRecord)
		for at := 0; at+sizeRecord <= len(data); at += sizeRecord {
			places[text[at:at+digestLength]] = at
		}
		return places
	})
	index.sizes = slices.Repeat([]int64{-1}, len(index.entries))
	for i, entry := range index.entries {
		at := i * sizeRecord
		found := at+sizeRecord <= len(data) && string(data[at:at+digestLength]) == entry.ID
		if !found {
			at, found = places()[entry.ID]
		}
		if found {
			index.sizes[i] = int64(binary.BigEndian.Uint64(data[at+digestLength:]))
		} else {
			missing = append(missing, entry.ID)
		}
	}
	return missing
}

// saveSizes may fail, which costs only time.
func (index *gitIndex) saveSizes(file string) {
	data := make([]byte, 0, len(index.entries)*sizeRecord)
	for i, entry := range index.entries {
		if index.sizes[i] >= 0 {
			data = binary.BigEndian.AppendUint64(append(data, entry.ID...), uint64(index.sizes[i]))
		}
	}
	_ = paths.WriteAtomically(file, data)
}

// start takes from git the digests of the files that it has a true copy of, so that those are never read. It returns the others.
// began is a time before the files were seen.
func (w *watcher) start(ctx context.Context, index gitIndex, seen []*stamped, began time.Time) []*stamped {
	w.known, w.changed, w.repo = make(map[string]watched, len(seen)), map[string]bool{}, index.repo
	named := make(map[string]*stamped, len(seen))
	for _, file := range seen {
		named[file.name] = file
	}
	w.fromGit = make([]string, 0, len(index.entries))
	take := func(file *stamped, blob git.Blob) {
		// The sizes differ where git converts line endings, or has a filter.
		if !file.inGit && file.Settled(began) && blob.Size == file.Size && blob.Size <= files.MaxFileBytes && len(blob.ID) == digestLength {
			w.known[file.name], w.fromGit = watched{runs.Version{Digest: blob.ID, Mode: file.Mode}, file.Stamp}, append(w.fromGit, file.name)
			file.inGit = true
		}
	}
	doubtful := 0
	for i, entry := range index.entries {
		if file := named[entry.Name]; file != nil && entry.Stat != file.Short() {
			doubtful++
		} else if file != nil {
			take(file, git.Blob{ID: entry.ID, Size: index.sizes[i]})
		}
	}
	// On Windows, or by its settings, git compares less of a stamp.
	if (index.unread || doubtful > maxDoubtful) && index.repo() != nil {
		if blobs, err := index.repo().Unchanged(ctx); err == nil {
			for _, name := range slices.Sorted(maps.Keys(named)) {
				take(named[name], blobs[name])
			}
		}
	}
	return slices.DeleteFunc(seen, func(file *stamped) bool { return file.inGit })
}
