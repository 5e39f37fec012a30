package backend

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/sys/proc"
)

const (
	// maxEventBytes leaves room for the largest reply, escaped as JSON.
	maxEventBytes = 4 * abi.MaxTextBytes
	keptStderr    = 2000
)

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// Process is a backend's running program.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	// End kills whatever still runs, and returns how the program exited.
	End func() error
}

// Program is the target's command, or else the adapter's name.
func (a *Attempt) Program() []string {
	if len(a.Target.Command) == 0 {
		return []string{a.Target.Adapter}
	}
	return a.Target.Command
}

// Start runs the program in the project, with more arguments and variables. keys names the credentials that it needs.
func (a *Attempt) Start(ctx context.Context, args, keys []string, env ...string) (*Process, error) {
	return a.StartIn(ctx, a.Job.Dir, args, keys, env...)
}

// StartIn is [Attempt.Start] in another folder. A relative path to the program still starts from the project.
func (a *Attempt) StartIn(ctx context.Context, dir string, args, keys []string, env ...string) (*Process, error) {
	program := slices.Clone(a.Program())
	if a.Job.Dir != "" && !filepath.IsAbs(program[0]) && filepath.Base(program[0]) != program[0] {
		program[0] = filepath.Join(a.Job.Dir, program[0])
	}
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program[0], slices.Concat(program[1:], args)...)
	cmd.Dir = dir
	if err := proc.Vet(cmd, a.Job.MayBeOwnWork); err != nil {
		kill()
		return nil, err
	}
	cmd.Env = slices.Concat(a.Job.Environ(keys), env, []string{"ODW_DEPTH=1"})
	if cmd.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+cmd.Dir) // some programs go by this, and not by their real folder
	}
	stdout, output := io.Pipe()
	var stderr tail
	cmd.Stdout, cmd.Stderr = output, &stderr
	children := &childGroups{started: a.started}
	cmd.Cancel = func() error {
		children.find(cmd.Process.Pid)
		return cmd.Process.Kill()
	}
	stdin, err := cmd.StdinPipe()
	var group *proc.Group
	if err == nil {
		group, err = proc.Start(cmd)
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("cannot start the program (install it, or set the provider's command): %w", err)
	}
	a.started(cmd.Process.Pid)
	var exit error
	var watchers sync.WaitGroup
	exited := make(chan struct{})
	watchers.Go(func() {
		exit = group.Wait()
		close(exited)
		output.Close()
	})
	watchers.Go(func() { children.follow(cmd.Process.Pid, exited) })
	end := func() error {
		kill()
		stdout.Close()
		watchers.Wait()
		children.end()
		if exit != nil {
			return &provider.Error{Kind: provider.Transient, Message: strings.TrimSpace(fmt.Sprintf("%v\n%s", exit, colours().ReplaceAll(stderr, nil)))}
		}
		return nil
	}
	return &Process{Stdin: stdin, Stdout: stdout, End: end}, nil
}

// Feed gives the program all of its input. One that does not read it fails in its own way.
func (p *Process) Feed(input string) {
	go func() {
		_, _ = io.WriteString(p.Stdin, input)
		p.Stdin.Close()
	}()
}

// Events hands each line of JSON to handle, until that is done or fails, or the output ends.
func (p *Process) Events(handle func(gjson.Result) (done bool, err error)) (done bool, err error) {
	lines := bufio.NewScanner(p.Stdout)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		if !gjson.ValidBytes(lines.Bytes()) {
			continue
		}
		if done, err := handle(gjson.ParseBytes(lines.Bytes())); done || err != nil {
			return done, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return false, errTooLarge
	}
	return false, lines.Err()
}

var errTooLarge = fmt.Errorf("the reply is larger than the limit of %d MB", abi.MaxTextBytes>>20)

// NoAnswer is the failure of an agent that ended without a word.
func NoAnswer() error {
	return &provider.Error{Kind: provider.Transient, Message: "it ended without an answer"}
}

// tail keeps the last lines written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if extra := len(*t) - keptStderr; extra > 0 {
		// A whole word goes, so that no key is left in part, where it could not be found and hidden.
		kept := (*t)[extra:]
		*t = kept[slices.IndexFunc(kept, func(c byte) bool { return c <= ' ' })+1:]
	}
	return len(data), nil
}

const groupPollInterval = 250 * time.Millisecond

// childGroups are the process groups that an agent starts beside its own, as some do for each command.
type childGroups struct {
	started func(pid int)
	leaders sync.Map // by proc.Identify
}

// find records the groups that descendants of a process lead.
func (s *childGroups) find(pid int) {
	for _, leader := range leadersBelow(pid) {
		if identity := proc.Identify(leader); identity != "" {
			if _, known := s.leaders.LoadOrStore(identity, true); !known {
				s.started(leader)
			}
		}
	}
}

// follow keeps looking until stop is closed, so that a resume after a crash knows what to end.
func (s *childGroups) follow(pid int, stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(groupPollInterval):
			s.find(pid)
		}
	}
}

func (s *childGroups) end() {
	for identity := range s.leaders.Range {
		proc.EndGroup(identity.(string))
	}
}
