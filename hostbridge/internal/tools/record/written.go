package record

import (
	"path/filepath"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
)

// MayHaveWritten says whether a file in the project, or in the worktree at dir, may be the run's work. Unlike the list of
// changes, it covers ignored files and commands that are still at work, since it goes by when the file last changed.
func (r *Record) MayHaveWritten(dir, path string) bool {
	name, inside := paths.Within(dir, path)
	if !inside {
		return dir != r.Run.Dir && r.MayHaveWritten(r.Run.Dir, path)
	}
	real, file := loadThroughLinks(dir, name)
	if file == nil {
		return false
	} else if dir != r.Run.Dir {
		_, original := loadThroughLinks(r.Run.Dir, name)
		return original == nil || original.Digest != file.Digest || r.MayHaveWritten(r.Run.Dir, filepath.Join(r.Run.Dir, name))
	} else if file.Stamp.Settled(r.began) {
		return false
	}
	events, err := r.Store.ChangeEvents(r.Run)
	name, _ = paths.Within(dir, real)
	// watched says that the file changed after commands began, and that they are not known to have ended by then.
	watched := false
	for _, event := range events {
		switch at := time.UnixMilli(event.At); {
		case event.Type == runs.EventWatching && !file.Stamp.Settled(at):
			watched = true
		case event.Type == runs.EventWatched && file.Stamp.Changed.Sub(at) > time.Millisecond:
			watched = false
		case event.Type == runs.EventChanged && !event.Change.Found && event.Change.Path == name && event.Change.After.Digest == file.Digest:
			return true
		}
	}
	return watched || err != nil
}

// loadThroughLinks returns the file that a name leads to, or nil.
func loadThroughLinks(dir, name string) (real string, file *files.File) {
	real, err := paths.Real(filepath.Join(dir, name))
	if err != nil {
		return "", nil
	}
	if folder, err := files.Open(filepath.Dir(real), nil, nil); err == nil {
		file, _ = folder.Load(filepath.Base(real))
	}
	return real, file
}
