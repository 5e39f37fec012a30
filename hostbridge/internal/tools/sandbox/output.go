package sandbox

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// Redact blanks, in what a command has printed, the lines of the secret files that it could read all the same: those that the mechanism
// cannot hide, and those that are committed, which git packs with all the rest.
func (s *Sandbox) Redact(ctx context.Context, project *files.Project, outcome *command.Outcome) error {
	if outcome.Stdout == "" && outcome.Stderr == "" {
		return nil
	}
	s.exposed.Lock()
	outcome.Stdout, outcome.Stderr = s.exposed.lines.Redact(outcome.Stdout), s.exposed.lines.Redact(outcome.Stderr)
	s.exposed.Unlock()
	v, err := s.surveyOf(project.Root())
	if err != nil {
		return err
	}
	v.mu.Lock()
	gitDirs, _ := v.repository()
	v.mu.Unlock()
	if gitDirs == nil {
		return nil
	}
	return s.history().Redact(ctx, project, gitDirs[0], outcome)
}

// openHistory shares what it finds with the runs that withhold the same files, which this program's own list of names helps to decide.
func (s *Sandbox) openHistory() *git.History {
	var built time.Time
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			built = info.ModTime()
		}
	}
	rules, _ := json.Marshal([]any{s.Project, s.Policy, s.AllowSecretFiles, built})
	return &git.History{File: s.Home.Path("cache", "secret-history", files.Digest(rules))}
}

// exposed is what a project's secret files have held before any command, under a mechanism that cannot hide them.
type exposed struct {
	sync.Mutex
	read  map[string]fs.FileInfo
	lines secret.Lines
}

// learn reads the files that some rules hide, if they have changed.
func (e *exposed) learn(rules []confine.Rule) {
	e.Lock()
	defer e.Unlock()
	if e.read == nil {
		e.read = map[string]fs.FileInfo{}
	}
	for _, rule := range rules {
		info, err := os.Lstat(rule.Path)
		if rule.Access != confine.Hidden || err != nil || !info.Mode().IsRegular() || info.Size() > files.MaxFileBytes {
			continue
		} else if before := e.read[rule.Path]; unchanged(before, info) && before.Size() == info.Size() {
			continue
		}
		if content, err := os.ReadFile(rule.Path); err == nil {
			e.read[rule.Path] = info
			e.lines.Add(string(content))
		}
	}
}

func unchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Mode() == now.Mode()
}
