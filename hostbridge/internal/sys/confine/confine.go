// Package confine starts a program that sees only the files of a [Spec], and no network unless that gives it.
// [Best] returns the system's strongest [Mechanism], after a trial that shows it to work.
//
// On Linux this program starts itself as a helper, which confines the command and stays as its parent.
package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Access is what a program may do with a path.
type Access int

// The kinds of access, from least to most.
const (
	Hidden Access = iota
	Read
	Write
)

// Rule gives access to an existing path and all that is under it. The deepest rule decides, and among equals the last.
type Rule struct {
	// Path is absolute, and has no link in it but perhaps its last part.
	Path   string
	Access Access
	// From, if set, is shown in the place of Path. Only a mechanism that [Mechanism.Remaps] heeds it.
	From string
	// Shared says that other programs keep their sockets in the folder.
	Shared bool
}

// Spec is all that a program may reach. A path that no rule covers is out of reach.
type Spec struct {
	Rules []Rule
	// Links holds the targets of the symbolic links that lead to the rules' paths.
	Links map[string]string
	// Network opens the whole network. Without it, a program reaches only the loopback servers that it starts.
	Network bool
	// NoLoopback takes those away too, where the mechanism cannot tell them from this machine's others.
	NoLoopback bool
	// Ready, if set, is called while the sandbox starts up. The program starts once it has returned, unless it fails.
	Ready func() error `json:"-"`
}

func (s Spec) await() error {
	if s.Ready == nil {
		return nil
	}
	return s.Ready()
}

// Access returns what the rules give for a path that has no links in it.
func (s Spec) Access(path string) Access { return s.RuleOf(path).Access }

// RuleOf returns the rule that decides on a path, or the zero one.
func (s Spec) RuleOf(path string) (deepest Rule) {
	for _, rule := range s.Rules {
		if covers(rule.Path, path) && len(rule.Path) >= len(deepest.Path) {
			deepest = rule
		}
	}
	return deepest
}

// ordered returns one rule for each path, with folders before what they hold.
func (s Spec) ordered() []Rule {
	rules := slices.Clone(s.Rules)
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(rules, func(a, b Rule) bool { return a.Path == b.Path })
}

// pinned lists the writable folders that must not be moved, since a rule takes access away from something in them.
// The next program's rules might not know that by its new path.
func (s Spec) pinned() (folders []string) {
	rules := map[string]Rule{}
	for _, rule := range s.Rules {
		rules[rule.Path] = rule
	}
	for _, rule := range rules {
		var between []string
		dir := filepath.Dir(rule.Path)
		for ; rules[dir].Path == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			between = append(between, dir)
		}
		if rule.Access != Write && rules[dir].Access == Write {
			folders = append(folders, between...)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func covers(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// Gap is something that a mechanism does not keep a program from.
type Gap int

// The gaps.
const (
	// Nested is to pass over a rule that takes access away inside a writable folder.
	Nested Gap = iota
	// Modes is to change the mode, times or attributes of any of the user's files.
	Modes
	// Truncation is to empty any of the user's files.
	Truncation
	// Signals is to send signals to the user's other processes.
	Signals
	// Loopback is to reach this machine's other servers.
	Loopback
	// Daemons is to leave a process running.
	Daemons
)

// Mechanism is one way to confine a program.
type Mechanism struct {
	Name string
	Gaps []Gap
	// Remaps says that it obeys [Rule.From].
	Remaps bool
	// NoServers says that without the network, a program cannot even start a loopback server.
	NoServers bool

	start func(*exec.Cmd, job) (wait func() error, err error)
}

// job is a program to confine, or a trial to make in its place.
type job struct {
	Spec
	Trial *trial
}

// Lacks says whether the mechanism has a gap.
func (m *Mechanism) Lacks(gap Gap) bool { return slices.Contains(m.Gaps, gap) }

// Start starts cmd under a spec. Call wait in place of cmd.Wait. Unless the mechanism lacks [Daemons], all that cmd
// has started is killed when it exits, when its context is done, or when this process dies.
func (m *Mechanism) Start(cmd *exec.Cmd, spec Spec) (wait func() error, err error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	return m.start(cmd, job{Spec: spec})
}

// Names lists this system's mechanisms, the strongest first.
func Names() (names []string) {
	for _, m := range mechanisms() {
		names = append(names, m.Name)
	}
	return names
}

// Named returns the mechanism of that name, or why it fails its trial.
func Named(name string) (*Mechanism, error) {
	for _, m := range mechanisms() {
		if m.Name == name {
			if err := m.try(); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return m, nil
		}
	}
	return nil, errors.New("this system has no " + name)
}

// Choice is the first mechanism that passes its trial, or nil, and why those before it fail.
type Choice struct {
	*Mechanism
	Failures []string
}

var best struct {
	sync.Mutex
	*Choice
}

// Best makes its trials once in the life of the process. It fails if they cannot be made now, which says nothing of the system.
func Best() (Choice, error) {
	best.Lock()
	defer best.Unlock()
	if best.Choice != nil {
		return *best.Choice, nil
	}
	var choice Choice
	for _, name := range Names() {
		var err error
		if choice.Mechanism, err = Named(name); err == nil {
			break
		} else if errors.Is(err, errUntried) {
			return Choice{}, err
		}
		choice.Failures = append(choice.Failures, err.Error())
	}
	best.Choice = &choice
	return choice, nil
}
