package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// The folders in a run's own.
const (
	temporaryFolder = "tmp"
	indexesFolder   = "indexes"
)

// RunFolder holds the temporary files of a run's commands.
func RunFolder(dir home.Dir, run string) string { return dir.Path("sandbox", run) }

// Discard deletes a run's temporary files, those in folders that a command has made read-only too.
func Discard(dir home.Dir, run string) {
	if os.RemoveAll(RunFolder(dir, run)) == nil {
		return
	}
	_ = filepath.WalkDir(RunFolder(dir, run), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(RunFolder(dir, run))
}

func holdsFiles(dir string) (holds bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if holds = err != nil || !entry.IsDir(); holds {
			return fs.SkipAll
		}
		return nil
	})
	return holds
}

// addTemporary gives the run's temporary folder to a finished layout, and returns its path in the sandbox.
func (b *base) addTemporary(l *layout, remaps bool) string {
	if remaps && l.Access("/tmp") == confine.Hidden && l.follow("/tmp") == "/tmp" {
		// What is shown from the system's own /tmp must not seem to lie in a writable folder.
		var tops []confine.Rule
		shown := slices.Collect(maps.Keys(l.Links))
		for _, rule := range l.Rules {
			shown = append(shown, rule.Path)
		}
		for _, path := range shown {
			if name, inside := strings.CutPrefix(filepath.Dir(path), "/tmp/"); inside {
				top, _, _ := strings.Cut(name, "/")
				tops = append(tops, confine.Rule{Path: "/tmp/" + top})
			}
		}
		l.Rules = slices.Concat(slices.Compact(tops), l.Rules, []confine.Rule{{Path: "/tmp", Access: confine.Write, From: b.temporary}})
		return "/tmp"
	}
	l.add(b.temporary, confine.Write)
	// Many programs pass over TMPDIR. They get the system's folders, where those hold nothing that the rules keep from them.
	for _, folder := range []string{"/tmp", os.TempDir()} {
		real := l.follow(folder)
		holds := func(path string) bool { _, inside := paths.Within(real, path); return inside }
		if real != "" && !remaps && b.writes(real) && !slices.ContainsFunc([]string{b.project, b.user, b.temporary}, holds) {
			l.Rules = append(l.Rules, confine.Rule{Path: real, Access: confine.Write, Shared: true})
		}
	}
	return b.temporary
}
