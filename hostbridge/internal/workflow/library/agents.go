package library

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
)

const maxAgentFile = 1 << 20

// AgentType is a named way for an agent to work.
type AgentType struct {
	System, Model, Effort string
	// Tools is nil for all of them. Denied are taken out.
	Tools, Denied []string
	// Err says why the type's file cannot be used.
	Err error
}

// AgentTypes holds the types by name.
type AgentTypes map[string]AgentType

// Find returns a type. A plugin's prefix is passed over.
func (types AgentTypes) Find(name string) (AgentType, bool) {
	found, ok := types[name]
	if !ok {
		found, ok = types[withoutPlugin(name)]
	}
	return found, ok
}

// AgentTypes reads the Markdown files that define agent types.
func (l Library) AgentTypes() AgentTypes {
	types := AgentTypes{}
	add := func(name string, found AgentType) {
		if _, taken := types[name]; !taken {
			types[name] = found
		}
	}
	for _, in := range l.folders("agents") {
		_ = fs.WalkDir(os.DirFS(in.path), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && isMarkdown(path) && !l.withholds(filepath.Join(in.path, path)) {
				name, found := readAgentType(filepath.Join(in.path, path), in.confine)
				add(cmp.Or(name, Stem(path)), found)
				add(Stem(path), found)
			}
			return nil
		})
	}
	reading := []string{"read_file", "glob", "search", "web_fetch", "web_search"}
	add("general-purpose", AgentType{})
	add("Explore", AgentType{Tools: reading, System: "Find what is asked for by searching and reading. Cite files and lines. Change nothing."})
	add("Plan", AgentType{Tools: reading, System: "Study the code, then give a plan in concrete steps that name their files. Change nothing."})
	return types
}

func isMarkdown(file string) bool { return strings.EqualFold(filepath.Ext(file), ".md") }

// readAgentType reads a file that must lie in the folder confine, unless that is "".
func readAgentType(path, confine string) (name string, found AgentType) {
	// The body goes to a model, so a cloned project's link must not make it any file of the user's.
	if target, err := filepath.EvalSymlinks(path); err == nil && confine != "" && (!isMarkdown(target) || !paths.Holds(confine, target)) {
		return "", AgentType{Err: fmt.Errorf("%s leads through a link to something other than Markdown in this repository; link it from ~/.claude/agents instead", path)}
	}
	content, err := text.ReadFile(path, maxAgentFile)
	if err != nil {
		return "", AgentType{Err: err}
	}
	head, body, closed := frontMatter(content)
	if !closed {
		return "", AgentType{Err: fmt.Errorf("%s: the front matter has no closing ---", path)}
	}
	fields := fieldsOf(head)
	read := func(key string) (values []string) {
		switch value := fields[key].(type) {
		case nil:
		case error:
			found.Err = fmt.Errorf("%s: the %s field is not valid YAML: %w", path, key, value)
		case []any:
			values = []string{}
			for _, item := range value {
				values = append(values, fmt.Sprint(item))
			}
		case map[string]any:
			found.Err = fmt.Errorf("%s: the %s field must be text or a list", path, key)
		default:
			values = []string{fmt.Sprint(value)}
		}
		return values
	}
	one := func(key string) string { return strings.TrimSpace(strings.Join(read(key), ",")) }
	name, found.System, found.Effort = one("name"), strings.TrimSpace(body), one("effort")
	if listed := read("tools"); listed != nil {
		found.Tools = append([]string{}, toolRule().FindAllString(strings.Join(listed, ","), -1)...)
	}
	// No part of a tool can be denied here, so Bash(rm:*) denies all of Bash.
	for _, rule := range toolRule().FindAllStringSubmatch(one("disallowedTools"), -1) {
		found.Denied = append(found.Denied, rule[1])
	}
	if model := one("model"); model != "inherit" {
		found.Model = model
	}
	return name, found
}

// toolRule matches a tool's name, with any limit on its use, in a list that has commas or spaces.
var toolRule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^\s,(]+)(\s*\([^)]*\)?)?`) })

// frontMatter splits a file into its body and the lines above it.
func frontMatter(content string) (head, body string, closed bool) {
	content = strings.TrimSpace(text.WithLF(content))
	first, rest, _ := strings.Cut(content, "\n")
	if strings.TrimSpace(first) != "---" {
		return "", content, true
	}
	at := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:at], rest[at+len(line):], true
		}
		at += len(line)
	}
	return "", "", false
}

// fieldsOf reads front matter. Real files often have a description that is not valid YAML, so then
// each field is read alone, and one that is not valid has its error as its value.
func fieldsOf(head string) map[string]any {
	var fields map[string]any
	if yaml.Unmarshal([]byte(head), &fields) == nil {
		return fields
	}
	lines, key := map[string][]string{}, ""
	for line := range strings.Lines(head) {
		if name, value, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(line[:1], " \t-#") {
			key = strings.Trim(name, " \t\"'")
			lines[key] = []string{key + ": " + value}
		} else {
			lines[key] = append(lines[key], line)
		}
	}
	fields = map[string]any{}
	for key, source := range lines {
		var field map[string]any
		err := yaml.Unmarshal([]byte(strings.Join(source, "")), &field)
		if fields[key] = field[key]; err != nil {
			fields[key] = err
		}
	}
	return fields
}
