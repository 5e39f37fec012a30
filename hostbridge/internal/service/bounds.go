package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/workflow/engine"
)

// bounds are what a run's hosts keep from it. They are stored with the run, so they hold wherever it is resumed.
type bounds struct {
	Sandbox  *agent.Sandbox          `json:"sandbox,omitempty"`
	Profile  *backend.CodexProfile   `json:"profile,omitempty"`
	OpenCode *backend.OpenCodeRights `json:"openCode,omitempty"`
	// Project is where the run was when OpenCode gave its rules, which name the files there.
	Project string `json:"project,omitempty"`
	// Lifted are the permissions that the user has granted since, from outside those hosts.
	Lifted []string `json:"lifted,omitempty"`
}

// confine holds a job to its run's bounds. It returns their text if that is to be stored anew.
func confine(job *engine.Job, request Request) (changed string, err error) {
	var b bounds
	var stored string
	if request.Resume != "" {
		stored, err = job.Store.Text(job.Run, store.TextBounds)
	}
	stored = cmp.Or(stored, "{}")
	if err := errors.Join(err, json.Unmarshal([]byte(stored), &b)); err != nil {
		return "", err
	}
	// A host replaces only its own bounds, and what is granted in it stays within them.
	switch {
	case request.InCodex:
		b.Sandbox, b.Profile, b.Lifted = request.Sandbox, request.Profile, nil
	case request.OpenCode != nil:
		b.OpenCode, b.Project, b.Lifted = request.OpenCode, job.Run.Dir, nil
	case b.Sandbox != nil || b.OpenCode != nil:
		b.Lifted = union(b.Lifted, request.Options.Allow)
	}
	if b.Sandbox != nil && !request.InCodex {
		job.Notes = append(job.Notes, "the run keeps the sandbox of the Codex chat that had it, except for what the user allows on a resume")
	}
	if b.OpenCode != nil && request.OpenCode == nil {
		job.Notes = append(job.Notes, "the run keeps the rules of the OpenCode session that had it, except for what the user allows on a resume")
	}
	if b.Profile.Narrows() && !request.InCodex {
		job.Notes = append(job.Notes, "the run keeps the rules on files of that chat's permission profile, which only a resume from Codex changes")
	}
	b.apply(&job.Host, job.Run.Dir)
	job.Library.Reads = b.Profile.Reads
	encoded, err := json.Marshal(b)
	if string(encoded) == stored {
		return "", nil
	}
	return string(encoded), err
}

func (b bounds) apply(host *engine.Host, dir string) {
	if rights := b.OpenCode; rights != nil {
		denied := func(name string) bool {
			return !strings.HasSuffix(name, "/") && rights.Hides(filepath.Join(b.Project, name))
		}
		host.Withheld, host.Denied = rights.Withheld(), denied
		host.Hidden = sync.OnceValue(func() string {
			if pattern := rights.DeniedRead(); pattern != "" {
				return pattern
			}
			return firstFile(dir, denied)
		})
	}
	if host.Profile = b.Profile; b.Profile.Narrows() {
		also := host.Denied
		host.Denied = func(name string) bool { return !b.Profile.Reads(filepath.Join(dir, name)) || also != nil && also(name) }
	}
	// A sandbox makes no exceptions, so for one it gives way to a list of all that it ruled out.
	permits := func(permission string) bool { return b.Sandbox.Permits(permission, false) }
	if ruledOut := slices.DeleteFunc(permissions(), permits); slices.ContainsFunc(ruledOut, b.lifts) {
		host.Withheld = union(host.Withheld, ruledOut)
	} else {
		host.Sandbox = b.Sandbox
	}
	host.Withheld = slices.DeleteFunc(host.Withheld, b.lifts)
}

func (b bounds) lifts(permission string) bool { return slices.Contains(b.Lifted, permission) }

// firstFile returns the name of a file under dir that matches, or "".
func firstFile(dir string, matches func(name string) bool) (found string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && matches(name) {
			found = name
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
