//go:build unix

package sandbox_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// canary is in every file that no command may read.
const canary = "canary-7f3a"

type tree = map[string]string

// user is the scratch home folder of all these tests. Its toolchain holds this very program, as `peer`.
var user string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "peer" {
		if err := peer(os.Args[1], os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	scratch := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "sandbox"))))
	defer os.RemoveAll(scratch)
	user = filepath.Join(scratch, "home")
	write(user, tree{
		".ssh/id_ed25519": canary, ".aws/credentials": canary, ".config/gh/hosts.yml": canary, ".npmrc": canary, "notes/diary.txt": canary,
		".odw-wasm/config.json": canary, ".bashrc": "mine", ".gitconfig": "[include]\npath = ~/dotfiles/git\n", "dotfiles/git": "[user]\nname = Included\nemail = a@example.com\n",
		"kit/lib/data": "library", "kit/.env": canary, ".cloud/token": canary, ".cloud/bin/cloud": "#!/bin/sh\necho cloud", ".cargo/credentials.toml": canary, ".cargo/bin/cargo": "",
		"apps/linked/bin/linked": "#!/bin/sh\necho linked", "kit/bin/peer": string(must(os.ReadFile(must(os.Executable())))),
		"go.env": "GOFLAGS=-mod=mod\nGOMODCACHE=" + user + "/caches/modules\n", "caches/go/old": "", "caches/modules/old": "module",
	})
	check(os.Symlink("../../apps/linked/bin/linked", filepath.Join(user, ".cloud/bin/linked")))
	git, _ := exec.LookPath("git")
	os.Clearenv()
	for name, value := range (tree{
		"HOME": user, "GIT_CONFIG_NOSYSTEM": "1", "GOCACHE": user + "/caches/go", "GOENV": user + "/go.env", "GORACE": "atexit_sleep_ms=0",
		"PATH": strings.Join([]string{user + "/kit/bin", user + "/.cloud/bin", user + "/.cargo/bin", filepath.Dir(git), "/usr/bin", "/bin"}, ":"),
	}) {
		check(os.Setenv(name, value))
	}
	m.Run()
}

// peer dials or sends to an address, or serves one and dials itself, or leaves a daemon that holds a pipe open.
func peer(action, network, address string) error {
	switch action {
	case "daemon":
		pipe, err := os.OpenFile(address, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		daemon := exec.Command("sleep", "60")
		daemon.Stdout, daemon.SysProcAttr = pipe, &syscall.SysProcAttr{Setsid: true}
		return daemon.Start()
	case "send":
		conn, err := net.ListenPacket(network, "127.0.0.1:0")
		if err == nil {
			_, err = conn.WriteTo([]byte("hello"), must(net.ResolveUDPAddr(network, address)))
		}
		return err
	case "serve":
		server, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		defer server.Close()
		address = server.Addr().String()
	}
	conn, err := net.DialTimeout(network, address, time.Minute)
	if err == nil {
		_, err = conn.Write([]byte("hello"))
	}
	return err
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func write(root string, files tree) {
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		check(os.WriteFile(filepath.Join(root, name), []byte(content), 0o777))
	}
}

// fixture is a project in the user's home folder, under one mechanism.
type fixture struct {
	*testing.T
	sandbox.Config
	// root is where commands run.
	root    string
	rights  sandbox.Rights
	allowed []string
	box     *sandbox.Sandbox
}

// each runs a test under every mechanism that works here and has none of some gaps.
func each(t *testing.T, files tree, test func(*fixture), needs ...confine.Gap) {
	t.Parallel()
	for _, name := range confine.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mechanism, err := confine.Named(name)
			if err != nil {
				t.Skip(err)
			}
			for _, gap := range needs {
				if mechanism.Lacks(gap) {
					t.Skip(sandbox.Caveat(mechanism))
				}
			}
			work := must(os.MkdirTemp(user, "work"))
			f := &fixture{T: t, root: filepath.Join(work, "project")}
			f.Config = sandbox.Config{Run: filepath.Base(work), Project: f.root, Home: home.Dir(user + "/.odw-wasm"), Mechanism: mechanism}
			check(os.Mkdir(f.root, 0o777))
			write(f.root, files)
			test(f)
		})
	}
}

// open starts the run, or starts it again under a changed config.
func (f *fixture) open() {
	f.Policy.Project = f.Project
	f.Open = func(dir string) (*files.Project, error) {
		project, err := files.Open(dir, []string{string(f.Home)}, f.allowed)
		if err == nil {
			project.Listings = &files.Listings{}
			project.Denied = func(name string) bool { return !f.Policy.Reads(name) }
		}
		return project, err
	}
	f.box = sandbox.New(f.Config)
}

func (f *fixture) start(ctx context.Context, line string) (*sandbox.Cell, func() command.Outcome) {
	f.Helper()
	if f.box == nil {
		f.open()
	}
	cell := must(f.box.Prepare(ctx, f.root, f.rights))
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-ec", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.root, &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	wait := must(cell.Start(cmd))
	return cell, func() command.Outcome {
		f.Helper()
		err := wait()
		if _, exited := err.(*exec.ExitError); err != nil && !exited && ctx.Err() == nil { //nolint:errorlint // it is not wrapped
			f.Fatalf("%s: %v", line, err)
		}
		return command.Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Failed: err != nil, ExitCode: cmd.ProcessState.ExitCode()}
	}
}

// works checks that a command succeeds, and returns its output.
func (f *fixture) works(line string) string {
	f.Helper()
	cell, wait := f.start(f.Context(), line)
	outcome := wait()
	if stop := cell.Stopped(outcome); outcome.Failed || stop != nil {
		f.Errorf("%s: %+v, stopped: %v", line, outcome, stop)
	}
	return strings.TrimSpace(outcome.Stdout)
}

func (f *fixture) prints(line, want string) {
	f.Helper()
	if got := f.works(line); got != want {
		f.Errorf("%s printed %q, want %q", line, got, want)
	}
}

// fails checks that a command fails and shows no secret. It returns what the sandbox says that it stopped.
func (f *fixture) fails(line string) string {
	f.Helper()
	cell, wait := f.start(f.Context(), line)
	outcome := wait()
	if !outcome.Failed || strings.Contains(outcome.Stdout+outcome.Stderr, canary) {
		f.Errorf("%s was let through: %+v", line, outcome)
	}
	if stop := cell.Stopped(outcome); stop != nil {
		return stop.What + "; " + stop.Remedy
	}
	return ""
}

// stops is fails, where the sandbox must say so.
func (f *fixture) stops(line string, words ...string) {
	f.Helper()
	said := f.fails(line)
	for _, word := range words {
		if !strings.Contains(said, word) {
			f.Errorf("%s: the sandbox said %q, without %q", line, said, word)
		}
	}
}

// outside runs the user's own commands in the project.
func (f *fixture) outside(line string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = f.Project
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *fixture) commit() {
	if _, err := exec.LookPath("git"); err != nil {
		f.Skip(err)
	}
	f.outside("git init -q && git add . && git commit -qm first")
}

func (f *fixture) holds(path, want string) {
	f.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Project, path)
	}
	if got, err := os.ReadFile(path); string(got) != want || err != nil {
		f.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}
