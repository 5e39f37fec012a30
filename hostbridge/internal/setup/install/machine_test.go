package install_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
)

// machine is a sandbox whose paths are written as in the docs: from ~, or from the project.
type machine struct {
	*hosttest.Sandbox
	t *testing.T
}

// newMachine starts with pairs of a path and its text.
func newMachine(t *testing.T, files ...string) *machine {
	if runtime.GOOS == "windows" {
		t.Skip("these tests use links, modes and shell scripts")
	}
	t.Parallel()
	m := &machine{hosttest.New(t), t}
	m.Env = append(m.Env, "TMPDIR="+t.TempDir())
	for i := 0; i < len(files); i += 2 {
		m.write(files[i], files[i+1])
	}
	return m
}

func (m *machine) path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(m.UserHome, rest)
	}
	return filepath.Join(m.Project, path)
}

func (m *machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) write(path, text string) { m.Write(m.path(path), text) }

func (m *machine) read(path string) string {
	text, _ := os.ReadFile(m.path(path))
	return string(text)
}

func (m *machine) replace(path, old, with string) {
	m.t.Helper()
	m.holds(m.read(path), old)
	m.write(path, strings.Replace(m.read(path), old, with, 1))
}

func (m *machine) link(path, target string) {
	m.check(os.MkdirAll(filepath.Dir(m.path(path)), 0o700))
	m.check(os.Symlink(target, m.path(path)))
}

// program puts a shell script on PATH.
func (m *machine) program(name, script string) string {
	path := filepath.Join(m.Bin, name)
	m.check(os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

// onPath puts odw-wasm on PATH, and returns its path there.
func (m *machine) onPath() string {
	path := filepath.Join(m.Bin, "odw-wasm")
	m.check(os.Symlink(hosttest.Binary(m.t), path))
	return path
}

// run expects an exit code and some output from odw-wasm, and returns all of it.
func (m *machine) run(args string, code int, wants ...string) string {
	m.t.Helper()
	result := m.Run(strings.Fields(args)...)
	output := result.Stdout + result.Stderr
	if result.Code != code {
		m.t.Fatalf("%s exited with %d, not %d:\n%s", args, result.Code, code, output)
	}
	m.holds(output, wants...)
	return output
}

func (m *machine) holds(text string, wants ...string) {
	m.t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			m.t.Fatalf("%q is not in:\n%s", want, text)
		}
	}
}

func (m *machine) lacks(text string, unwanted ...string) {
	m.t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			m.t.Fatalf("%q is in:\n%.2000s", part, text)
		}
	}
}

// snapshot is the mode and the bytes of every file, link and folder of the home and the project.
func (m *machine) snapshot() map[string]string {
	all := map[string]string{}
	for _, root := range []string{m.UserHome, m.Project} {
		m.check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == m.Home.Path("cache") {
				return filepath.SkipDir
			}
			info, err := entry.Info()
			content, isFile := os.Readlink(path)
			if isFile != nil {
				data, _ := os.ReadFile(path)
				content = string(data)
			}
			all[path] = fmt.Sprint(info.Mode(), " ", content)
			return err
		}))
	}
	return all
}

func (m *machine) isBackTo(before map[string]string) {
	m.t.Helper()
	now := m.snapshot()
	either := maps.Clone(now)
	maps.Copy(either, before)
	for path := range either {
		if now[path] != before[path] {
			m.t.Errorf("%s was\n%.1000q\nand is\n%.1000q", path, before[path], now[path])
		}
	}
}

// roundTrip integrates, calls between, and expects an uninstall to restore everything.
func (m *machine) roundTrip(hosts string, between func(output string)) {
	m.t.Helper()
	before := m.snapshot()
	between(m.run("integrate "+hosts, 0))
	m.run("uninstall "+hosts, 0)
	m.isBackTo(before)
}
