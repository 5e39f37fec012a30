package backend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
)

// CodexProfile is what the permission profile of a Codex chat says of files. Nil says nothing.
type CodexProfile struct {
	Rules []CodexRule `json:"rules"`
	// Protected are the folders, such as .git and .agents, that Codex by itself keeps read-only wherever it may write.
	Protected []string `json:"protected,omitempty"`
	// GlobDepth is how deep Codex looks for the files that a glob denies, or 0 if that is not set.
	GlobDepth int64 `json:"globDepth,omitempty"`
	// Custom says that the rules take more away than the sandbox's mode does.
	Custom bool `json:"custom,omitempty"`
}

// CodexRule gives access to a path and all that is under it.
type CodexRule struct {
	// Key is how Codex's config spells it: a path, a glob, or a name such as ":root".
	Key string `json:"key"`
	// Path has no links in it, and is empty if the key names no one place. Glob, if set, picks files under it.
	Path string `json:"path,omitempty"`
	Glob string `json:"glob,omitempty"`
	// Access is "read", "write" or "deny".
	Access string `json:"access"`
}

// Narrows says whether there are rules to keep to, beyond the sandbox's mode.
func (p *CodexProfile) Narrows() bool { return p != nil && p.Custom }

// Reads says whether an absolute path with no links in it may be read.
func (p *CodexProfile) Reads(path string) bool { return p.gives(path, "read", "write") }

// Writes is [CodexProfile.Reads] for changes.
func (p *CodexProfile) Writes(path string) bool {
	return p == nil || p.gives(path, "write") && !slices.ContainsFunc(p.Protected, func(folder string) bool {
		_, inside := paths.Within(files.Fold(folder), files.Fold(path))
		return inside
	})
}

// gives also judges the path without its capitals, since the file system may ignore them.
func (p *CodexProfile) gives(path string, wanted ...string) bool {
	return !p.Narrows() || slices.Contains(wanted, p.access(path, filepath.Clean)) && slices.Contains(wanted, p.access(path, files.Fold))
}

// access follows Codex: a glob denies; else the deepest rule decides, and among equals deny beats write, which beats read.
func (p *CodexProfile) access(path string, spell func(string) string) string {
	access, best := "deny", -1
	for _, rule := range p.Rules {
		name, inside := paths.Within(spell(rule.Path), spell(path))
		if rule.Glob != "" {
			if inside && doublestar.MatchUnvalidated(filepath.ToSlash(spell(rule.Glob))+"/**", name) {
				return "deny"
			}
		} else if inside || rule.Key == ":root" {
			depth := len(strings.TrimRight(rule.Path, `/\`))
			if rank := 3*depth + slices.Index([]string{"read", "write", "deny"}, rule.Access); rank > best {
				access, best = rule.Access, rank
			}
		}
	}
	return access
}

// filesystem is the profile for an agent's own Codex. Of the chat's rights to write, it keeps those inside dir, if the agent writes at all.
func (p *CodexProfile) filesystem(dir string, writes bool) object {
	if !p.Narrows() {
		return object{":root": "read"}
	}
	table := object{}
	for _, rule := range p.Rules {
		if _, inside := paths.Within(dir, rule.Path); rule.Access == "write" && (!inside || !writes) {
			rule.Access = "read"
		}
		if table[rule.Key] != "deny" {
			table[rule.Key] = rule.Access
		}
	}
	if p.GlobDepth > 0 {
		table["glob_scan_max_depth"] = p.GlobDepth
	}
	return table
}

// opens says whether the chat may write to a place that Codex has a name for, such as ":tmpdir".
func (p *CodexProfile) opens(key string) bool {
	return p == nil || slices.ContainsFunc(p.Rules, func(rule CodexRule) bool {
		return rule.Key == key && rule.Access == "write" && (rule.Path == "" || p.Writes(rule.Path))
	})
}
