package backend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// openCodeTool is one of OpenCode's permissions that an agent may have.
type openCodeTool struct {
	name string
	// needs is the run's permission for it, if any, and ours are our tools that it stands for.
	needs string
	ours  []string
}

func openCodeTools() []openCodeTool {
	return []openCodeTool{
		{"read", "", []string{"read_file"}},
		{"glob", "", []string{"glob"}},
		{"list", "", []string{"glob"}},
		{"grep", "", []string{"search"}},
		{"edit", mayWrite, []string{"write_file", "edit_file"}},
		{"bash", mayShell, []string{"run_bash", "git"}},
		{"webfetch", mayWeb, []string{"web_fetch"}},
		{"websearch", mayWeb, []string{"web_search"}},
	}
}

// findOpenCodeTool returns the permission under which a tool of OpenCode works.
func findOpenCodeTool(name string) (openCodeTool, bool) {
	if slices.Contains([]string{"write", "apply_patch", "multiedit"}, name) {
		name = "edit"
	}
	for _, tool := range openCodeTools() {
		if tool.name == name {
			return tool, true
		}
	}
	return openCodeTool{}, false
}

// OpenCodeRule is one of OpenCode's permission rules. Its action is allow, ask or deny.
type OpenCodeRule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

// OpenCodeRights are what the OpenCode session that started a run may do.
type OpenCodeRights struct {
	// Rules are its agent's and then its own. The last that matches wins.
	Rules []OpenCodeRule `json:"rules"`
	// Root is the folder that their file patterns are relative to.
	Root string `json:"root"`
}

// wildcard matches as OpenCode does: * is anything, slashes included, and ? is one character.
func wildcard(text, pattern string) bool {
	return match.Match(strings.ReplaceAll(text, `\`, "/"), strings.ReplaceAll(pattern, `\`, "/"))
}

// about returns the rules that bear on a permission, under its plain name.
func (r *OpenCodeRights) about(permission string) []OpenCodeRule {
	rules := []OpenCodeRule{{permission, "*", "ask"}}
	for _, rule := range r.Rules {
		if wildcard(permission, rule.Permission) {
			if rule.Permission = permission; rule.Pattern == "*" {
				rules = nil
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// readOnly says whether edits are denied as a rule, as in plan mode.
func (r *OpenCodeRights) readOnly() bool { return r.about("edit")[0].Action == "deny" }

// Hides says whether the session may not read a file without asking.
func (r *OpenCodeRights) Hides(path string) bool { return r.hides(r.Root, path) }

func (r *OpenCodeRights) hides(root, path string) bool {
	name, err := filepath.Rel(root, path)
	for _, rule := range slices.Backward(r.about("read")) {
		if err == nil && wildcard(name, rule.Pattern) {
			return rule.Action != "allow"
		}
	}
	return true
}

// DeniedRead returns the pattern of a rule that denies reading, or "".
func (r *OpenCodeRights) DeniedRead() string {
	for _, rule := range r.about("read") {
		if rule.Action == "deny" {
			return rule.Pattern
		}
	}
	return ""
}

// Withheld lists the permissions that our own tools, which OpenCode's rules do not reach, must go
// without: each one that could do something that a rule denies.
func (r *OpenCodeRights) Withheld() (permissions []string) {
	denies := func(permission string) bool {
		return slices.ContainsFunc(r.about(permission), func(rule OpenCodeRule) bool { return rule.Action == "deny" })
	}
	if denies("edit") {
		permissions = append(permissions, mayWrite)
	}
	if denies("edit") || denies("bash") {
		permissions = append(permissions, mayShell, "git")
	}
	if denies("webfetch") || denies("websearch") {
		permissions = append(permissions, mayWeb)
	}
	return permissions
}
