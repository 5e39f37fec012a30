package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// Child decides for one job that runs as a child of the user's own OpenCode session.
// It is safe for concurrent use.
type Child struct {
	Parent *Rights
	Job    backend.Job

	mu    sync.Mutex
	wrote bool
	// instructed says that OpenCode has asked for the system prompt.
	instructed bool
	refused    []string
	shortfall  string
}

// Rules returns the child's rules: nothing, and then its parent's own for each tool of the job.
// A plain "allow" would override the user's denials.
func (c *Child) Rules() []Rule {
	rules := []Rule{{"*", "*", "deny"}}
	if c.Job.Tools != nil && len(c.Job.Tools) == 0 {
		return rules
	}
	for _, tool := range nativeTools() {
		switch {
		case !c.Job.Offers(tool.ours...):
		case !c.barred(tool):
			rules = append(rules, c.Parent.about(tool.name)...)
		case tool.needs == policy.Write:
			// Denied by a pattern, a tool is still offered, and so an attempt to use it shows.
			rules = append(rules, Rule{tool.name, "**", "deny"})
		}
	}
	for _, rule := range c.Parent.about(outside) {
		if rule.Action == "ask" {
			rule.Action = "deny"
		}
		rules = append(rules, rule)
	}
	return rules
}

// Tools names those that a child can have. OpenCode 2 would offer it others that share their permissions, such as one that removes worktrees.
func (c *Child) Tools() (names []string) {
	for _, tool := range nativeTools() {
		names = append(names, tool.names()...)
	}
	return names
}

// Instruct returns the system prompt to send, given OpenCode's, which includes the job's.
func (c *Child) Instruct(system []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.instructed = true
	return instruct(c.Job, system, c.Job.System)
}

// Relocate returns a tool's input with its paths starting in the job's working folder. It comes before [Child.Permit].
func (c *Child) Relocate(name string, input gjson.Result) json.RawMessage {
	return relocate(c.Job, name, input)
}

// barred says that no answer of the user could give the child a tool. In plan mode only words
// keep the parent's shell from writing, and a child is not told them.
func (c *Child) barred(tool nativeTool) bool {
	return (tool.needs == policy.Write || tool.needs == policy.Shell) && c.Parent.readOnly()
}

// Permit is asked before each tool runs, and returns why it may not, or "".
func (c *Child) Permit(ctx context.Context, name string, input gjson.Result) (refusal string, err error) {
	tool, known := findTool(name)
	if !known || !c.Job.Offers(tool.ours...) {
		return "This agent has no tool " + name + ".", nil
	}
	for _, path := range namedPaths(input) {
		if err := c.withheld(path); err != nil {
			return "Refused: " + err.Error() + ".", nil
		}
	}
	project, err := c.Job.Files()
	if err != nil {
		return "", err
	}
	if refusal := refusalOf(c.Job, project, tool, input); refusal != "" || tool.needs == "" {
		return refusal, nil
	}
	needed, action := []string{tool.needs}, name+": "+c.describe(tool, input)
	if grantsCommands(project, tool, input) != "" {
		needed = append(needed, policy.Shell)
	}
	for _, permission := range needed {
		granted := false
		if !c.barred(tool) {
			if granted, err = c.Job.Allow(ctx, permission, action); err != nil {
				return "", err
			}
		}
		if !granted {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.refuse(permission)
			return fmt.Sprintf("Refused: this run does not have the %s permission. Say what you could not do.", permission), nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wrote = c.wrote || tool.needs != policy.Web
	return "", nil
}

// describe says what a call would do, to the person who is asked.
func (c *Child) describe(tool nativeTool, input gjson.Result) string {
	inProject := strings.NewReplacer(c.Job.Dir+string(filepath.Separator), "")
	switch folder := input.Get("workdir").Str; {
	case tool.needs == policy.Write:
		return inProject.Replace(strings.TrimSpace(input.Get("filePath").Str + "\n" + input.Get("path").Str + "\n" + input.Get("patchText").Str))
	case tool.needs == policy.Web:
		return strings.TrimSpace(input.Get("url").Str + " " + input.Get("query").Str)
	case folder != "" && folder != c.Job.Dir:
		return input.Get("command").Str + " (in " + inProject.Replace(folder) + ")"
	}
	return input.Get("command").Str
}

// withheld says why our rules keep a path in the project from agents. For one outside, the session's own rules decide.
func (c *Child) withheld(path string) error {
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") { // as OpenCode 2 reads it
		path = filepath.Join(user, path[2:])
	}
	for _, folder := range []string{"tool-output", "shell"} {
		if _, saved := paths.Within(userFile("XDG_DATA_HOME", ".local/share", folder), path); saved {
			return errors.New("saved output has not been screened for secrets; call the tool again, and ask for less")
		}
	}
	project, err := c.Job.Files()
	if err != nil {
		return err
	}
	if _, outside := project.Relative(path); outside != nil {
		return nil
	}
	project.Denied = nil // OpenCode applies the session's rules itself, and may ask its user
	_, err = project.Resolve(path)
	return err
}

func (c *Child) refuse(permission string) {
	if !slices.Contains(c.refused, permission) {
		c.refused = append(c.refused, permission)
	}
}

// Failed is told of each tool that ended in an error, to see which of them OpenCode refused.
func (c *Child) Failed(name string, input gjson.Result, message string) {
	missing := name == "invalid" || strings.Contains(message, "unavailable tool") || strings.Contains(message, "No tool named")
	name = cmp.Or(input.Get("tool").Str, name)
	tool, known := findTool(name)
	if !known || !c.Job.Offers(tool.ours...) || !missing && !refusedByOpenCode(message) {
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

// Screen redacts a tool's output, and takes out the lines of files that the child may not read, which grep leaves in.
// root is the folder that the child's file patterns are relative to.
func (c *Child) Screen(root, output string) string {
	rules := policy.Policy{Limits: []policy.Limit{{Files: c.Parent.fileRules(root)}}}
	hides := func(path string) bool { return !rules.Reads(path) || c.withheld(path) != nil }
	return screen(c.Job, output, hides, "(A file that may not be read is left out.)\n")
}

// Conclude adds to an outcome what the child did, and judges its last message, if it has one.
func (c *Child) Conclude(outcome *backend.Outcome, last gjson.Result) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	outcome.Wrote, outcome.Refused, outcome.Shortfall = c.wrote, slices.Clone(c.refused), c.shortfall
	if c.Parent != nil && !c.instructed && outcome.Text != "" {
		outcome.Shortfall = cmp.Or(outcome.Shortfall, uninstructed(c.Job))
	}
	switch {
	case !last.Exists():
		return nil
	case last.Get("error").IsObject():
		return failureOf(last.Get("error"))
	case last.Get("summary").Bool():
		return errOverflow()
	case last.Get("finish").Str == "tool-calls":
		return &provider.Error{Kind: provider.Refused, Message: "the agent was stopped when a request for permission was turned down"}
	case outcome.Text == "":
		return cmp.Or(stopFailure(last.Get("finish").Str), backend.NoAnswer())
	}
	return stopFailure(last.Get("finish").Str)
}
