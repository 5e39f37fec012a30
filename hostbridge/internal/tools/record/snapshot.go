package record

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
)

// snapshot is the version of every file: those of its base, if it has one, with Files laid over them.
type snapshot struct {
	Base  string                  `json:"base,omitempty"`
	Files map[string]runs.Version `json:"files"`
}

// snapshot returns a folder's state. scanned is what [Record.lock] has told the caller. backUp keeps the files that git has no copy of too.
func (r *Record) snapshot(ctx context.Context, in *workspace, scanned, backUp bool) (saw runs.Observation, err error) {
	w, contents := &in.watcher, map[string][]byte{}
	if !scanned {
		if err := r.scan(ctx, in, w.activeCall()); err != nil {
			return saw, err
		}
	}
	if backUp {
		contents = r.takeBackups(w)
	}
	digest := w.latest
	if digest == "" {
		encoded := w.encode()
		digest = files.Digest(encoded)
		contents[digest] = encoded
	}
	if err := r.keep(contents); err != nil {
		return saw, err
	}
	if w.latest = digest; w.base == "" {
		w.base, w.fromGit, w.changed = digest, nil, map[string]bool{}
	}
	return runs.Observation{Snapshot: w.latest, At: r.Journal.Seq()}, nil
}

// encode returns the JSON of the present [snapshot], several times as fast as json.Marshal.
func (w *watcher) encode() []byte {
	names, start := slices.Sorted(maps.Keys(w.changed)), `{"base":"`+w.base+`","files":{`
	if w.base == "" {
		names = slices.DeleteFunc(names, func(name string) bool { return w.known[name].Version == none })
		w.fromGit = slices.DeleteFunc(w.fromGit, func(name string) bool { return w.changed[name] })
		names, start = slices.Concat(w.fromGit, names), `{"files":{`
	}
	out := append(make([]byte, 0, 100*(len(names)+1)), start...)
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		if strings.ContainsFunc(name, func(c rune) bool {
			return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
		}) {
			quoted, _ := json.Marshal(name)
			out = append(out, quoted...)
		} else {
			out = append(append(append(out, '"'), name...), '"')
		}
		version := w.known[name].Version
		out = append(append(append(out, `:{"digest":"`...), version.Digest...), `","mode":`...)
		out = append(strconv.AppendUint(out, uint64(version.Mode), 10), '}')
	}
	return append(out, "}}"...)
}

// versionsIn returns the files of a snapshot. The caller holds the lock.
func (r *Record) versionsIn(digest string) (map[string]runs.Version, error) {
	state := r.snapshots[digest]
	if state == nil {
		encoded, err := r.content(digest)
		if err == nil {
			err = json.Unmarshal(encoded, &state)
		}
		if err != nil {
			return nil, err
		}
	}
	if state.Base == "" {
		r.snapshots[digest] = state
		return maps.Clone(state.Files), nil
	}
	versions, err := r.versionsIn(state.Base)
	for name, version := range state.Files {
		if delete(versions, name); version != none && err == nil {
			versions[name] = version
		}
	}
	return versions, err
}

// Snapshot returns the state of the whole folder, for a call that may read any of it.
func (c *Recorder) Snapshot(ctx context.Context) (runs.Observation, error) {
	if c == nil {
		return runs.Observation{}, nil
	}
	scanned := c.record.lock(c.in)
	defer c.record.mu.Unlock()
	return c.record.snapshot(ctx, c.in, scanned, false)
}
