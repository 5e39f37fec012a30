package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/sys/paths"
)

var distrusted sync.Map

// Distrust notes a folder that sandboxed commands may write. A part of it may be on PATH, as a virtual environment is, and a
// program that they put there must not take the place of one that runs outside the sandbox.
func Distrust(folder string) { distrusted.Store(folder, true) }

func isDistrusted(path string) bool {
	real, _ := paths.Real(path)
	for folder := range distrusted.Range {
		if paths.Holds(folder.(string), path) || paths.Holds(folder.(string), real) {
			return true
		}
	}
	return !filepath.IsAbs(path)
}

// TrustedPath returns PATH with the distrusted folders last.
func TrustedPath() string {
	var first, last []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if isDistrusted(folder) {
			last = append(last, folder)
		} else {
			first = append(first, folder)
		}
	}
	return strings.Join(slices.Concat(first, last), string(filepath.ListSeparator))
}

// Find returns the program of a name on [TrustedPath]. A path, or a name that it does not find, comes back as it is.
func Find(name string) string {
	if filepath.Base(name) != name {
		return name
	} else if usual, err := exec.LookPath(name); err == nil && !isDistrusted(filepath.Dir(usual)) { // quicker than judging all of PATH
		return usual
	}
	for _, folder := range filepath.SplitList(TrustedPath()) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return name
}

// Vet refuses a command that is to run outside the sandbox, if a run may have written its program, or the node or git that it would find.
// A program from npm is a script for node, and many start git for themselves.
func Vet(cmd *exec.Cmd, mayBeOwnWork func(path string) bool) error {
	program := cmd.Path
	if cmd.Err == nil && !filepath.IsAbs(program) {
		program = filepath.Join(cmd.Dir, program)
	}
	for _, name := range []string{program, "node", "git"} {
		if path, err := exec.LookPath(name); err == nil && mayBeOwnWork(path) {
			return fmt.Errorf("it was not started, since %s may be this run's own work, and would run outside the sandbox", path)
		}
	}
	return nil
}
