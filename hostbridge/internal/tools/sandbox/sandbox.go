// Package sandbox decides what a run's commands may reach, from the same policy and rules on files as the file tools.
// Package confine holds them to that. Enter it at [New], and call [Sandbox.Prepare] for each command.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// Config describes a run.
type Config struct {
	// Run is its id, and Project its folder.
	Run, Project string
	// Home is hidden from commands, but for their own temporary and cache folders in it.
	Home home.Dir
	// Read and Write are the paths that the user has added. They may start from ~ or from the project.
	Read, Write []string
	Policy      policy.Policy
	// AllowSecretFiles are the globs that Open lets through.
	AllowSecretFiles []string
	// Open returns a folder under the run's rules on files.
	Open func(dir string) (*files.Project, error)
	// Mechanism, if set, is used in the place of the system's best.
	Mechanism *confine.Mechanism
}

// Sandbox confines the commands of one run. It is safe for concurrent use.
type Sandbox struct {
	Config
	// base is what every command has, whatever its folder and permissions.
	base func() (*base, error)
	used atomic.Bool
	// history has the secret files that are committed.
	history      func() *git.History
	exposed      exposed
	placeholders placeholders

	mu      sync.Mutex
	surveys map[string]*survey
}

// New returns a sandbox, which does nothing until it is used. Close it when the run stops.
func New(config Config) *Sandbox {
	s := &Sandbox{Config: config, surveys: map[string]*survey{}}
	s.base, s.history = sync.OnceValues(s.findBase), sync.OnceValue(s.openHistory)
	return s
}

// mechanism returns nil if the system has none.
func (s *Sandbox) mechanism() (*confine.Mechanism, error) {
	if s.Mechanism != nil {
		return s.Mechanism, nil
	}
	best, err := confine.Recall(s.Home.Path("cache", "sandbox-trial"))
	return best.Mechanism, err
}

// Caveat says what does not hold on this system, or nothing if all does.
func (s *Sandbox) Caveat() (string, error) {
	mechanism, err := s.mechanism()
	return Caveat(mechanism), err
}

// Close deletes the run's temporary folder, unless the run may be resumed and its commands have left something there.
func (s *Sandbox) Close(mayResume bool) {
	if !s.used.Load() {
		return
	}
	if _ = os.RemoveAll(filepath.Join(RunFolder(s.Home, s.Run), indexesFolder)); !mayResume || !holdsFiles(RunFolder(s.Home, s.Run)) {
		Discard(s.Home, s.Run)
	}
}

// Rights are the permissions that widen the sandbox.
type Rights struct {
	Git, Web bool
}

// Cell is the sandbox of one command.
type Cell struct {
	mechanism *confine.Mechanism
	spec      confine.Spec
	// root is the project's folder, or a worktree.
	project, root string
	env           []string
	// absent lists the files that would give git other settings, and that no rule can cover since they do not exist.
	absent []string
	// missing lists the paths that a host keeps from the command, and that need placeholders.
	missing      []string
	placeholders *placeholders
	// contained says that the command can have no effect but on the project and on temporary and cache folders.
	contained bool
	// removed lists those of absent that the command made.
	removed []string
}

// Prepare returns the sandbox of a command in the project or in a worktree of it, or nil if the system has none.
func (s *Sandbox) Prepare(ctx context.Context, root string, rights Rights) (*Cell, error) {
	mechanism, err := s.mechanism()
	if err == nil && s.Policy.StandsIn() && !canStandIn(mechanism) {
		return nil, errors.New("this system's sandbox cannot hold a command to the limits of the chat that started the run")
	} else if mechanism == nil {
		return nil, err
	}
	base, err := s.base()
	if err != nil {
		return nil, err
	}
	rights.Web = rights.Web && !s.Policy.Offline()
	c := &Cell{mechanism: mechanism, project: base.project, root: root, contained: mechanism.Gaps == nil && rights == Rights{} && len(s.Write) == 0}
	l := base.forCommand(rights.Web)
	// A worktree borrows the project's git objects, and often its virtual environment.
	for _, dir := range slices.Compact([]string{base.project, root}) {
		if err := s.addProject(ctx, c, l, dir, dir == root, rights.Git); err != nil {
			return nil, err
		}
	}
	if s.Policy.StandsIn() {
		s.holdToHost(c, l)
	}
	c.env = append(slices.Clone(base.env), "TMPDIR="+base.addTemporary(l, mechanism.Remaps))
	c.spec = l.Spec
	return c, nil
}

// After has the command wait for ready, which is called while the cell starts up.
func (c *Cell) After(ready func() error) *Cell {
	c.spec.Ready = ready
	return c
}

// Start starts a command in the cell. Call wait in place of cmd.Wait.
func (c *Cell) Start(cmd *exec.Cmd) (wait func() error, err error) {
	cmd.Env = append(cmd.Environ(), c.env...)
	rules, release := c.placeholders.hold(c.missing)
	c.spec.Rules = append(c.spec.Rules, rules...)
	confined, err := c.mechanism.Start(cmd, c.spec)
	if err != nil {
		release()
		return nil, err
	}
	return func() error {
		defer release()
		defer c.removeAbsent()
		return confined()
	}, nil
}

// removeAbsent only renames the files, since the user may have made one meanwhile.
func (c *Cell) removeAbsent() {
	for _, path := range c.absent {
		if exists(path) && holdsFiles(path) && os.Rename(path, path+".refused-"+rand.Text()[:6]) == nil {
			c.removed = append(c.removed, path)
		}
	}
}

// Contained says that the command can have no effect but on the project's files, and on temporary and cache folders.
func (c *Cell) Contained() bool { return c != nil && c.contained }
