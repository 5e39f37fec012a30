package record

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/patch"
)

// none is the version of a file that does not exist.
var none runs.Version

// unknown is the digest of a content that was never seen.
const unknown = "unknown"

var errNotKept = errors.New("its content was not kept, since it was secret, very large, ignored or outside the project")

func versionOf(file *files.File) runs.Version {
	if file == nil {
		return none
	}
	return runs.Version{Digest: file.Digest, Mode: file.Mode}
}

// load reads a file from disk, and puts its content where [Record.content] finds it unless it is a secret.
func (r *Record) load(w *workspace, path string) (*files.File, error) {
	project, err := w.project()
	if err != nil {
		return nil, err
	}
	file, err := project.Load(path)
	if err == nil && file != nil && !file.TooLarge && project.Withheld(path) == nil {
		err = r.Cache.Put(file.Digest, file.Content)
	}
	return file, err
}

// current returns the version on disk. A file that cannot be read is unlike any other.
func (r *Record) current(w *workspace, path string) runs.Version {
	version, ok := w.disk[path]
	if !ok {
		file, err := r.load(w, path)
		if version = versionOf(file); err != nil {
			version = runs.Version{Digest: unknown}
		}
		w.disk[path] = version
	}
	return version
}

func (r *Record) content(digest string) ([]byte, error) {
	if _, secret := r.secrets.Load(digest); secret {
		return nil, errNotKept
	} else if text, err := r.Cache.Text(digest); err == nil {
		return []byte(text), nil
	}
	content, err := r.Store.Contents().Get(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNotKept
	}
	return content, err
}

// file returns a version with its content.
func (r *Record) file(version runs.Version) (*files.File, error) {
	if version == none {
		return nil, nil
	}
	content, err := r.content(version.Digest)
	return &files.File{Content: content, Digest: version.Digest, Mode: version.Mode}, err
}

// keep stores contents for as long as the run is kept or, if the record is only read, for as long as that is open.
func (r *Record) keep(contents map[string][]byte) error {
	for digest, content := range contents {
		if _, done := r.kept.Load(digest); done || r.Journal == nil && r.Cache.Put(digest, content) == nil {
			delete(contents, digest)
		}
	}
	if err := r.Store.Contents().Keep(r.Run.ID, contents); err != nil {
		return fmt.Errorf("keep the contents for undo: %w", err)
	}
	for digest := range contents {
		r.kept.Store(digest, true)
	}
	return nil
}

func (r *Record) keepFiles(all ...*files.File) error {
	contents := map[string][]byte{}
	for _, file := range all {
		if file != nil && !file.TooLarge {
			contents[file.Digest] = file.Content
		}
	}
	return r.keep(contents)
}

// merge returns ours with the change from base to theirs made in it, or false if the two conflict.
func (r *Record) merge(base, ours, theirs runs.Version) (runs.Version, bool) {
	if merged, ok := mergeValues(base, ours, theirs); ok {
		return merged, true
	}
	mode, ok := mergeValues(base.Mode, ours.Mode, theirs.Mode)
	if !ok || base == none || ours == none || theirs == none || (base.Mode|ours.Mode|theirs.Mode)&fs.ModeSymlink != 0 {
		return ours, false
	}
	if digest, ok := mergeValues(base.Digest, ours.Digest, theirs.Digest); ok {
		return runs.Version{Digest: digest, Mode: mode}, true
	}
	var contents [3][]byte
	for i, version := range []runs.Version{base, ours, theirs} {
		var err error
		if contents[i], err = r.content(version.Digest); err != nil {
			return ours, false
		}
	}
	content, ok := patch.Merge(contents[0], contents[1], contents[2])
	merged := runs.Version{Digest: files.Digest(content), Mode: mode}
	if !ok || r.Cache.Put(merged.Digest, content) != nil {
		return ours, false
	}
	return merged, true
}

// sameChange says whether the step from a to b adds and removes the same lines as that from c to d.
func (r *Record) sameChange(a, b, c, d runs.Version) bool {
	if a.Mode != b.Mode && (a.Mode != c.Mode || b.Mode != d.Mode) {
		return false
	}
	balance := map[string]int{}
	for i, version := range []runs.Version{a, b, d, c} {
		content, _ := r.content(version.Digest) // no file has no lines
		for line := range bytes.Lines(content) {
			balance[string(bytes.TrimRight(line, "\r\n"))] += 1 - i%2*2
		}
	}
	maps.DeleteFunc(balance, func(_ string, count int) bool { return count == 0 })
	return len(balance) == 0
}

// mergeValues is the merge of values of which at most one has changed, or both alike.
func mergeValues[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

// without returns a version with some changes taken out of it, the last first.
func (r *Record) without(version runs.Version, entries []*entry) (_ runs.Version, ok bool) {
	for len(entries) > 0 {
		start := unbrokenFrom(entries)
		if version, ok = r.merge(entries[len(entries)-1].After, version, entries[start].Before); !ok {
			return version, false
		}
		entries = entries[:start]
	}
	return version, true
}
