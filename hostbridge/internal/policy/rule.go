package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/match"

	"odw-wasm/hostbridge/internal/sys/paths"
)

// Access is what may be done with a file.
type Access string

// The kinds of access. Where the host would ask its user, a run has none.
const (
	ReadAccess  Access = "read"
	WriteAccess Access = "write"
	AskAccess   Access = "ask"
	NoAccess    Access = "deny"
)

// Rule gives access to a path and all that is under it, or to some files there.
type Rule struct {
	// Written is how the host spells the rule. Empty, it is the host's default.
	Written string `json:"written,omitempty"`
	// Path is absolute and has no links in it. An empty one means everywhere or, with Nowhere, a place that only the host can find.
	Path    string `json:"path,omitempty"`
	Nowhere bool   `json:"nowhere,omitempty"`
	// Glob picks files and folders under Path. Wildcard picks files by their names from Path, with a * that matches slashes too.
	Glob     string `json:"glob,omitempty"`
	Wildcard string `json:"wildcard,omitempty"`
	Access   Access `json:"access"`
}

func (r Rule) matches(path string, isFolder bool, spell func(string) string) bool {
	if r.Wildcard != "" {
		name, err := filepath.Rel(spell(r.Path), spell(path))
		return !isFolder && err == nil && match.Match(filepath.ToSlash(name), filepath.ToSlash(spell(r.Wildcard)))
	} else if r.Path == "" {
		return !r.Nowhere
	}
	name, inside := paths.Within(spell(r.Path), spell(path))
	return inside && (r.Glob == "" || doublestar.MatchUnvalidated(filepath.ToSlash(spell(r.Glob))+"/**", name))
}

func decide(rules []Rule, path string, isFolder bool, spell func(string) string) Access {
	for _, rule := range slices.Backward(rules) {
		if rule.matches(path, isFolder, spell) {
			return rule.Access
		}
	}
	return WriteAccess
}

// Unenforced returns a limit whose rules on files bear on the project, and that a backend which enforces
// only one host's could not be held to. what names one such rule or file.
func (p Policy) Unenforced(enforces string) (_ Limit, what string) {
	for _, limit := range p.Limits {
		if limit.Host == enforces || limit.Files == nil {
			continue
		}
		if i := slices.IndexFunc(limit.Files, func(rule Rule) bool { return rule.Access == NoAccess }); i >= 0 {
			if what = limit.Files[i].Written; what == "" {
				what = "some files"
			}
			return limit, what
		}
		alone := Policy{Limits: []Limit{limit}, Project: p.Project}
		_ = fs.WalkDir(os.DirFS(p.Project), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !alone.Reads(name) {
				what = name
				return fs.SkipAll
			}
			return nil
		})
		if what != "" {
			return limit, what
		}
	}
	return Limit{}, ""
}

// TiedToPaths returns a limit whose rules on files would not cover a copy of the project, if there is one.
func (p Policy) TiedToPaths() (Limit, bool) {
	for _, limit := range p.Limits {
		if limit.Files != nil && limit.Project == "" {
			return limit, true
		}
	}
	return Limit{}, false
}
