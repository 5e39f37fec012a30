package sandbox

// Where the sandbox stands in for a host's, a command writes only in the project and in the run's own folders.

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/home"
)

// CanStandIn says whether this system's sandbox holds all of a host's rules on paths and on the network.
func CanStandIn(dir home.Dir) bool {
	mechanism, _ := New(Config{Home: dir}).mechanism()
	return canStandIn(mechanism)
}

func canStandIn(mechanism *confine.Mechanism) bool {
	return mechanism != nil && !slices.ContainsFunc(mechanism.Gaps, func(gap confine.Gap) bool { return gap != confine.Loopback && gap != confine.Daemons })
}

// writes says whether the policy lets a command write in a folder.
func (b *base) writes(folder string) bool {
	return b.Policy.Writes(folder+"/") && (!b.Policy.StandsIn() || b.inProject(folder))
}

// holdToHost adds the host's rules on the paths that a survey does not meet: those that are missing, or lie among installed packages.
func (s *Sandbox) holdToHost(c *Cell, l *layout) {
	l.NoLoopback = true
	for _, limit := range s.Policy.Limits {
		named := slices.Clone(limit.ReadOnly)
		for _, rule := range limit.Files {
			named = append(named, rule.Path)
		}
		for _, path := range named {
			switch {
			case path == "" || l.Access(path) == confine.Hidden || s.Policy.Writes(path+"/"):
			case !holdsFiles(path) || !exists(path): // an empty folder may be a placeholder that is about to go
				if l.Access(filepath.Dir(path)) == confine.Write {
					c.missing = append(c.missing, path)
				}
			case s.Policy.Reads(path + "/"):
				l.add(path, confine.Read)
			default:
				l.add(path, confine.Hidden)
			}
		}
	}
	// Another program may take a placeholder away.
	c.placeholders, c.absent = &s.placeholders, append(c.absent, c.missing...)
}

// placeholders are empty folders in the place of missing paths, since a rule can only cover what exists.
type placeholders struct {
	mu       sync.Mutex
	commands int
	made     []string
}

// hold makes a command's placeholders, and returns their rules. They go when the last command has released them.
func (p *placeholders) hold(missing []string) (rules []confine.Rule, release func()) {
	if missing == nil {
		return nil, func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range missing {
		if os.Mkdir(path, 0o777) == nil {
			p.made = append(p.made, path)
		}
		if exists(path) {
			rules = append(rules, confine.Rule{Path: path, Access: confine.Read})
		}
	}
	p.commands++
	return rules, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.commands--; p.commands == 0 {
			for _, path := range p.made {
				_ = os.Remove(path) // fails unless it is empty
			}
			p.made = nil
		}
	}
}
