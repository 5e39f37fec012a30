// Package policy says what a run may do, as plain data. The user grants a [Permission]. The host that starts
// a run may add a [Limit], which only takes away. A [Policy] is all the limits of one run: it is stored with the
// run, and the file tools, the library and the agent backends all obey it.
package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/sys/paths"
)

// Limit is what one host keeps from a run.
type Limit struct {
	// Host is its name, as the user knows it. Source is what the limit is taken from, such as "the sandbox of the chat".
	Host   string `json:"host"`
	Source string `json:"source"`
	// Denied permissions are ruled out. Delegated ones are only for an agent backend that enforces this host's limits itself.
	Denied    []Permission `json:"denied,omitempty"`
	Delegated []Permission `json:"delegated,omitempty"`
	// Replaceable says that our own sandbox can stand in for the host's, so a delegated shell is for our own commands too.
	Replaceable bool `json:"replaceable,omitempty"`
	// Offline keeps a sandbox's commands from the network.
	Offline bool `json:"offline,omitempty"`
	// Confined keeps a sandbox from reading outside the project, as our own tools never do.
	Confined bool `json:"confined,omitempty"`
	// Files are rules, of which the last that matches decides. A file that none matches may be written.
	Files []Rule `json:"files,omitempty"`
	// Project, if set, is the folder that the rules were given for. They then hold for its copies too.
	Project string `json:"project,omitempty"`
	// ReadOnly holds folders that are never written, whatever Files says.
	ReadOnly []string `json:"readOnly,omitempty"`
	// Scratch, unless nil, lists the temporary folders that a sandbox may write to, by the host's names for them.
	Scratch []string `json:"scratch,omitzero"`
	// GlobDepth is how deep a sandbox looks for the files that a glob matches, or zero for its default.
	GlobDepth int64 `json:"globDepth,omitempty"`
}

// Policy is the limits of one run. The zero value takes nothing away.
type Policy struct {
	Limits []Limit `json:"limits,omitempty"`
	// Lifted permissions have been granted by the user from outside the hosts, and no limit holds them back.
	Lifted []Permission `json:"lifted,omitempty"`
	// Project is the run's folder.
	Project string `json:"-"`
}

// With returns the policy with a host's limit in the place of that host's earlier one. What was lifted no longer is.
func (p Policy) With(limit Limit) Policy {
	p.Limits = append(slices.DeleteFunc(slices.Clone(p.Limits), func(old Limit) bool { return old.Host == limit.Host }), limit)
	p.Lifted = nil
	return p
}

// Of returns a host's limit, or the zero one.
func (p Policy) Of(host string) Limit {
	if i := slices.IndexFunc(p.Limits, func(limit Limit) bool { return limit.Host == host }); i >= 0 {
		return p.Limits[i]
	}
	return Limit{}
}

// Permits says whether a permission may be used. enforces is the host whose limits the asking
// backend enforces by itself, if any.
func (p Policy) Permits(permission Permission, enforces string) bool {
	if slices.Contains(p.Lifted, permission) || permission == Shell && slices.Contains(p.Lifted, Unsandboxed) {
		return true
	} else if permission == Unsandboxed { // no host's own sandbox or rules would hold such a command
		permission, enforces = Shell, ""
	} else if permission == MCP && slices.ContainsFunc(p.Limits, Limit.barsServers) {
		return false
	}
	return !slices.ContainsFunc(p.Limits, func(limit Limit) bool {
		return slices.Contains(limit.Denied, permission) || limit.Host != enforces && slices.Contains(limit.Delegated, permission)
	})
}

// PermitsTools is [Policy.Permits] for our own tools.
func (p Policy) PermitsTools(permission Permission) bool {
	return p.Permits(permission, "") || permission == Shell && p.StandsIn()
}

// StandsIn says that our own commands may run only because our sandbox stands in for a host's.
func (p Policy) StandsIn() bool {
	return slices.ContainsFunc(p.Limits, func(limit Limit) bool { return limit.Replaceable && p.Permits(Shell, limit.Host) }) && !p.Permits(Shell, "")
}

// RuledOutBy names the host that keeps a permission from our own tools, or is empty if none does.
func (p Policy) RuledOutBy(permission Permission) string {
	for _, limit := range p.Limits {
		if !(Policy{Limits: []Limit{limit}, Lifted: p.Lifted}).PermitsTools(permission) {
			return limit.Host
		}
	}
	return ""
}

// barsServers says whether it keeps a run from writing, or from reading some file. An MCP server could be held to neither.
func (l Limit) barsServers() bool {
	return slices.Contains(l.Denied, Write) || slices.Contains(l.Delegated, Write) || slices.ContainsFunc(l.Files, func(rule Rule) bool { return rule.Access == NoAccess })
}

// Offline says whether a sandbox's commands are kept from the network.
func (p Policy) Offline() bool {
	return !slices.Contains(p.Lifted, Web) && slices.ContainsFunc(p.Limits, func(limit Limit) bool { return limit.Offline })
}

// Confined says whether a sandbox is kept from reading outside the project.
func (p Policy) Confined() bool {
	return slices.ContainsFunc(p.Limits, func(limit Limit) bool { return limit.Confined })
}

// Reads says whether a file may be read or, if its path ends in a slash, a folder listed.
// The path has no links in it, and is absolute or starts from the project.
func (p Policy) Reads(path string) bool { return p.gives(path, ReadAccess, WriteAccess) }

// Writes is [Policy.Reads] for changes.
func (p Policy) Writes(path string) bool {
	return p.gives(path, WriteAccess) && !slices.ContainsFunc(p.Limits, func(limit Limit) bool {
		return slices.ContainsFunc(limit.ReadOnly, func(folder string) bool {
			_, inside := paths.Within(paths.Fold(folder), paths.Fold(p.locate(limit, path)))
			return inside
		})
	})
}

// gives also judges the path without its capitals, since the file system may ignore them.
func (p Policy) gives(path string, wanted ...Access) bool {
	isFolder := strings.HasSuffix(path, "/")
	for _, limit := range p.Limits {
		for _, spell := range []func(string) string{filepath.Clean, paths.Fold} {
			if limit.Files != nil && !slices.Contains(wanted, decide(limit.Files, p.locate(limit, path), isFolder, spell)) {
				return false
			}
		}
	}
	return true
}

// locate returns the absolute path by which a limit knows a file.
func (p Policy) locate(limit Limit, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Project, path)
	}
	if name, inside := paths.Within(p.Project, path); inside && limit.Project != "" {
		return filepath.Join(limit.Project, name)
	}
	return path
}
