package backend

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
)

// OpenCodeChild decides for one job that runs as a child of the user's own OpenCode session.
// It is safe for concurrent use.
type OpenCodeChild struct {
	Parent *OpenCodeRights
	Job    Job

	mu        sync.Mutex
	wrote     bool
	refused   []string
	shortfall string
}

// Rules returns the child's rules: nothing, and then its parent's own for each tool of the job.
// A plain "allow" would override the user's denials.
func (c *OpenCodeChild) Rules() []OpenCodeRule {
	rules := []OpenCodeRule{{"*", "*", "deny"}}
	if c.Job.Tools != nil && len(c.Job.Tools) == 0 {
		return rules
	}
	for _, tool := range openCodeTools() {
		switch {
		case !c.Job.offers(tool.ours...):
		case !c.barred(tool):
			rules = append(rules, c.Parent.about(tool.name)...)
		case tool.needs == mayWrite:
			// Denied by a pattern, a tool is still offered, and so an attempt to use it shows.
			rules = append(rules, OpenCodeRule{tool.name, "**", "deny"})
		}
	}
	for _, rule := range c.Parent.about("external_directory") {
		if rule.Action == "ask" {
			rule.Action = "deny"
		}
		rules = append(rules, rule)
	}
	return rules
}

// barred says that no answer of the user could give the child a tool. In plan mode only words
// keep the parent's shell from writing, and a child is not told them.
func (c *OpenCodeChild) barred(tool openCodeTool) bool {
	return (tool.needs == mayWrite || tool.needs == mayShell) && c.Parent.readOnly()
}

// Permit is asked before each tool runs, and returns why it may not, or "".
func (c *OpenCodeChild) Permit(ctx context.Context, name string, input gjson.Result) (refusal string, err error) {
	tool, known := findOpenCodeTool(name)
	switch {
	case !known || !c.Job.offers(tool.ours...):
		return "This agent has no tool " + name + ".", nil
	case tool.needs == "":
		return "", nil
	}
	granted := false
	if !c.barred(tool) {
		action := cmp.Or(input.Get("command").Str, input.Get("filePath").Str, input.Get("url").Str, input.Get("query").Str, input.Get("patchText").Str)
		if granted, err = c.Job.Allow(ctx, tool.needs, name+": "+strings.TrimPrefix(action, c.Job.Dir+string(filepath.Separator))); err != nil {
			return "", err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !granted {
		c.refuse(tool.needs)
		return fmt.Sprintf("Refused: this run does not have the %s permission. Say what you could not do.", tool.needs), nil
	}
	c.wrote = c.wrote || tool.needs != mayWeb
	return "", nil
}

func (c *OpenCodeChild) refuse(permission string) {
	if !slices.Contains(c.refused, permission) {
		c.refused = append(c.refused, permission)
	}
}

// Failed is told of each tool that ended in an error, to see which of them OpenCode refused.
func (c *OpenCodeChild) Failed(name string, input gjson.Result, message string) {
	missing := name == "invalid" || strings.Contains(message, "unavailable tool")
	name = cmp.Or(input.Get("tool").Str, name)
	tool, known := findOpenCodeTool(name)
	if !known || !c.Job.offers(tool.ours...) || !missing && !refusedByOpenCode(message) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.barred(tool) {
		c.refuse(tool.needs)
	} else {
		c.shortfall = "OpenCode's rules, or its user, refused it the tool " + name
	}
}

// Screen takes out of grep's output the lines of files that the child may not read, which OpenCode leaves in.
// root is the folder that the child's file patterns are relative to.
func (c *OpenCodeChild) Screen(root, output string) string {
	var kept strings.Builder
	hidden := false
	for line := range strings.Lines(output) {
		if path, ok := strings.CutSuffix(line, ":\n"); ok && filepath.IsAbs(path) {
			if hidden = c.Parent.hides(root, path); hidden {
				kept.WriteString("(A file that may not be read is left out.)\n")
			}
		}
		if !hidden || strings.HasPrefix(line, "(Results truncated") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// Conclude adds to an outcome what the child did, and judges its last message, if it has one.
func (c *OpenCodeChild) Conclude(outcome *Outcome, last gjson.Result) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	outcome.Wrote, outcome.Refused, outcome.Shortfall = c.wrote, slices.Clone(c.refused), c.shortfall
	switch {
	case !last.Exists():
		return nil
	case last.Get("error").IsObject():
		return openCodeFailure(last.Get("error"))
	case last.Get("summary").Bool():
		return &provider.Error{Kind: provider.Overflow, Message: "the agent's context overflowed; give it less to read"}
	case last.Get("finish").Str == "tool-calls":
		return &provider.Error{Kind: provider.Refused, Message: "the agent was stopped when a request for permission was turned down"}
	case outcome.Text == "":
		return cmp.Or(openCodeStop(last.Get("finish").Str), errNoAnswer())
	}
	return openCodeStop(last.Get("finish").Str)
}
