package codex

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools/files"
)

// Sandbox is a chat's mode. Nil is full access.
type Sandbox struct {
	ReadOnly bool
	// Offline keeps commands from the network.
	Offline bool
}

// Profile is what a chat's permission profile says of files. Nil says nothing.
type Profile struct {
	Rules []Rule
	// Protected are the folders, such as .git and .agents, that Codex by itself keeps read-only wherever it may write.
	Protected []string
	GlobDepth int64
	// Custom says that the rules take more away than the sandbox's mode does.
	Custom bool
}

// Rule gives "read", "write" or "deny" access to a path and all that is under it.
type Rule struct {
	// Key is how Codex's config spells it: a path, a glob, or a name such as ":root".
	Key string
	// Path has no links in it, and is empty if the key names no one place. Glob, if set, picks files under it.
	Path, Glob, Access string
}

// namesPathsOnly says whether it lets all be read but some paths. Our sandbox always shows the system's folders, and follows no glob outside the project.
func (p *Profile) namesPathsOnly() bool {
	return p != nil && !slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Glob != "" }) &&
		slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Key == ":root" && rule.Access != "deny" })
}

// LimitOf returns what a sandbox and a profile keep from a run.
func LimitOf(sandbox *Sandbox, profile *Profile) policy.Limit {
	limit := policy.Limit{Host: Name}
	if sandbox != nil || profile != nil {
		limit.Source = "the sandbox of the Codex chat"
	}
	if sandbox != nil {
		// Codex keeps .git read-only, and its own search is no command.
		limit.Denied, limit.Delegated, limit.Offline = []policy.Permission{policy.Git}, []policy.Permission{policy.Shell}, sandbox.Offline
		if sandbox.ReadOnly {
			limit.Denied = append(limit.Denied, policy.Write, policy.Shell)
		}
		if sandbox.Offline {
			limit.Delegated = append(limit.Delegated, policy.Web)
		}
	}
	if profile == nil {
		return limit
	}
	if limit.ReadOnly = profile.Protected; profile.Custom {
		limit.Files, limit.GlobDepth = inOrder(profile.Rules), profile.GlobDepth
	}
	within := policy.Policy{Limits: []policy.Limit{limit}}
	limit.Scratch = slices.DeleteFunc(temporaries(), func(key string) bool {
		return !slices.ContainsFunc(profile.Rules, func(rule Rule) bool {
			return rule.Key == key && rule.Access == "write" && (rule.Path == "" || within.Writes(rule.Path))
		})
	})
	return limit
}

// inOrder sorts rules so that the last match decides, as in Codex: by default nothing is allowed, a glob
// denies, the deepest rule decides the rest, and among equals deny beats write, which beats read.
func inOrder(rules []Rule) []policy.Rule {
	rank := func(rule Rule) int {
		if rule.Glob != "" {
			return math.MaxInt
		}
		return 3*len(strings.TrimRight(rule.Path, `/\`)) + slices.Index([]string{"read", "write", "deny"}, rule.Access)
	}
	ordered := []policy.Rule{{Access: policy.NoAccess}}
	for _, rule := range slices.SortedStableFunc(slices.Values(rules), func(a, b Rule) int { return cmp.Compare(rank(a), rank(b)) }) {
		ordered = append(ordered, policy.Rule{
			Written: rule.Key, Path: rule.Path, Nowhere: rule.Path == "" && rule.Key != ":root", Glob: rule.Glob, Access: policy.Access(rule.Access),
		})
	}
	return ordered
}

// profile reads the chat's rules on files. It fails on one that a run could not be held to.
func (c *Chat) profile() (*Profile, error) {
	system := c.permissions.Get("file_system")
	switch kind := c.permissions.Get("type").Str; {
	case kind == "" || kind == "disabled" || kind == "external" || kind == "managed" && system.Get("type").Str == "unrestricted":
		return nil, nil
	case kind != "managed" || system.Get("type").Str != "restricted":
		return nil, unenforceable(c.permissions.Raw)
	}
	profile := &Profile{GlobDepth: system.Get("glob_scan_max_depth").Int(), Custom: true}
	var rooted, narrowed bool
	for _, entry := range system.Get("entries").Array() {
		rule, known := c.ruleOf(entry)
		switch {
		case rule.Access == "read" && entry.Get("missing_path_behavior").Str == "skip":
			profile.Protected = append(profile.Protected, rule.Path)
		case known:
			profile.Rules = append(profile.Rules, rule)
			rooted = rooted || rule.Key == ":root"
			narrowed = narrowed || rule.Access == "deny" || rule.Access == "read" && rule.Key != ":root"
		case rule.Access != "write": // to leave out a right is safe
			return nil, unenforceable(entry.Raw)
		}
	}
	readOnly := c.sandbox != nil && c.sandbox.ReadOnly
	project, _ := files.FollowLinks(c.project)
	if profile.Custom = narrowed || !rooted || !readOnly && !(policy.Policy{Limits: []policy.Limit{LimitOf(nil, profile)}}).Writes(project); !profile.Custom && (readOnly || c.sandbox == nil) {
		return nil, nil
	}
	for _, rule := range profile.Rules {
		// In the config of an agent's Codex, such a path would be a glob.
		if profile.Custom && rule.Glob == "" && strings.ContainsAny(rule.Key, "*?[]") {
			return nil, unenforceable(rule.Key)
		}
	}
	return profile, nil
}

func (c *Chat) ruleOf(entry gjson.Result) (rule Rule, known bool) {
	rule.Access = entry.Get("access").Str
	if !slices.Contains([]string{"read", "write", "deny"}, rule.Access) {
		return rule, false
	}
	switch place := entry.Get("path"); cmp.Or(place.Get("value.kind").Str, place.Get("type").Str) {
	case "root":
		rule.Key = ":root"
		return rule, true
	case "minimal":
		rule.Key = ":minimal"
		return rule, rule.Access == "read"
	case "tmpdir":
		rule.Key, rule.Path = ":tmpdir", os.Getenv("TMPDIR")
	case "slash_tmp":
		rule.Key, rule.Path = ":slash_tmp", "/tmp"
	case "project_roots":
		rule.Key = filepath.Join(c.project, place.Get("value.subpath").Str)
		rule.Path = rule.Key
	case "path":
		rule.Key = place.Get("path").Str
		rule.Path = rule.Key
	case "glob_pattern":
		rule.Key = place.Get("pattern").Str
		rule.Path, rule.Glob = doublestar.SplitPattern(filepath.ToSlash(rule.Key))
		if rule.Access != "deny" || !doublestar.ValidatePattern(rule.Glob) {
			return rule, false
		}
	}
	if !filepath.IsAbs(rule.Path) {
		rule.Path = ""
		return rule, strings.HasPrefix(rule.Key, ":") // this system has no such temporary folder
	}
	if real, err := files.FollowLinks(filepath.Clean(rule.Path)); err == nil {
		rule.Path = real
	}
	return rule, true
}

func unenforceable(rule string) error {
	return fmt.Errorf("nothing was started: a run cannot be held to this part of Codex's permission profile: %s. "+
		"Tell the user, who can change the profile or choose another (/permissions)", text.Line(rule, 300))
}
