package mcp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools/files"
)

// profile reads the chat's rules on files. It fails on one that a run could not be held to.
func (c *codex) profile() (*backend.CodexProfile, error) {
	system := c.permissions.Get("file_system")
	switch kind := c.permissions.Get("type").Str; {
	case kind == "" || kind == "disabled" || kind == "external" || kind == "managed" && system.Get("type").Str == "unrestricted":
		return nil, nil
	case kind != "managed" || system.Get("type").Str != "restricted":
		return nil, unenforceable(c.permissions.Raw)
	}
	profile := &backend.CodexProfile{GlobDepth: system.Get("glob_scan_max_depth").Int(), Custom: true}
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
	if profile.Custom = narrowed || !rooted || !readOnly && !profile.Writes(project); !profile.Custom && (readOnly || c.sandbox == nil) {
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

func (c *codex) ruleOf(entry gjson.Result) (rule backend.CodexRule, known bool) {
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
