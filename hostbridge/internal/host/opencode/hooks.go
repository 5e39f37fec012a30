package opencode

// What OpenCode's hooks do to any agent's job, whether it runs as a [Child] or under the guard.

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools/files"
)

// patchedFile matches the line of a patch that names a file, in two parts.
const patchedFile = `(?m)^(\s*\*\*\* (?:\w+ File|Move to):[ \t]*)(.*\S)`

// namedPaths returns those in a tool's input.
func namedPaths(input gjson.Result) (named []string) {
	for _, field := range []string{"filePath", "path"} {
		if path := input.Get(field).Str; path != "" {
			named = append(named, path)
		}
	}
	if patch := input.Get("patchText").Str; patch != "" {
		for _, match := range regexp.MustCompile(patchedFile).FindAllStringSubmatch(patch, -1) {
			named = append(named, match[2])
		}
	}
	return named
}

// relocate returns a tool's input with its paths and its command starting in the job's Cwd. OpenCode itself stays in
// the project, since the user's rules, like ours, name files from there.
func relocate(job backend.Job, name string, input gjson.Result) json.RawMessage {
	moved := input.Raw
	if job.Cwd == "" || !input.IsObject() {
		return json.RawMessage(moved)
	}
	from := func(path string) string {
		if filepath.IsAbs(path) || path == "~" || strings.HasPrefix(path, "~/") {
			return path
		}
		return filepath.Join(job.Workdir(), path)
	}
	tool, _ := findTool(name)
	for _, field := range []string{"filePath", "path", "workdir"} {
		if path := input.Get(field).Str; path != "" || field == tool.folder {
			moved, _ = sjson.Set(moved, field, from(path))
		}
	}
	if patch := input.Get("patchText").Str; patch != "" {
		line := regexp.MustCompile(patchedFile)
		moved, _ = sjson.Set(moved, "patchText", line.ReplaceAllStringFunc(patch, func(found string) string {
			parts := line.FindStringSubmatch(found)
			return parts[1] + from(parts[2])
		}))
	}
	return json.RawMessage(moved)
}

// instruct returns the system prompt to send, given OpenCode's. own is the part of that which is the job's.
func instruct(job backend.Job, system []string, own string) []string {
	const label = "Working directory: "
	if job.NoInstructions {
		// Nothing is kept, since a config can bring any of the project's files into any part.
		opening := "Nobody can answer your questions."
		if job.Tools == nil || len(job.Tools) > 0 {
			opening += "\n" + label + job.Workdir()
		}
		return []string{strings.TrimSpace(opening + "\n\n" + own)}
	}
	for i, part := range system {
		if before, rest, found := strings.Cut(part, "<env>\n  "+label); found && job.Cwd != "" {
			_, after, _ := strings.Cut(rest, "\n")
			system[i] = before + "<env>\n  " + label + job.Workdir() + "\n" + after
		}
	}
	return system
}

// uninstructed is the shortfall, if it is one, of a job whose system prompt OpenCode has sent without asking.
func uninstructed(job backend.Job) string {
	if job.Unchanged == nil && job.Cwd == "" {
		return ""
	}
	return "OpenCode did not let odw-wasm's plugin set its instructions and its folder; one of the two may be out of date"
}

// refusalOf returns why no permission would let a job make a call, or "".
func refusalOf(job backend.Job, project *files.Project, tool nativeTool, input gjson.Result) string {
	others := job.Policy.With(policy.Limit{Host: Name}) // OpenCode applies its own rules itself
	for _, path := range namedPaths(input) {
		if name, err := project.Resolve(path); err == nil && tool.needs == policy.Write && !others.Writes(name) {
			return "Refused: " + name + " is read-only by the rules of the program that started this run."
		}
	}
	if input.Get("background").Bool() { // it would wake the session after its job had ended
		return "This agent cannot leave a command in the background."
	}
	// OpenCode's tools cannot put a secret back.
	if err := secret.RefuseMarker(input.Raw); err != nil && (tool.needs == policy.Write || tool.needs == policy.Shell) {
		return "Refused: " + err.Error() + "."
	}
	return ""
}

// grantsCommands returns a file, if any, that a call would write and that programs take commands from, as OpenCode does from its plugins.
func grantsCommands(project *files.Project, tool nativeTool, input gjson.Result) string {
	for _, path := range namedPaths(input) {
		if tool.needs == policy.Write && project.GrantsCommands(path) {
			name, _ := project.Relative(path)
			return name
		}
	}
	return ""
}

// screen redacts a tool's output. It puts note in the place of the lines of each file that hides names, which grep
// leaves in, and takes out the instructions that OpenCode 1 adds to a file, if the job is to have none.
func screen(job backend.Job, output string, hides func(path string) bool, note string) string {
	if file, _, found := strings.Cut(output, "\n</content>\n\n<system-reminder>"); found && job.NoInstructions {
		output = file + "\n</content>"
	}
	var kept strings.Builder
	hidden := false
	for line := range strings.Lines(output) {
		if path, ok := strings.CutSuffix(line, ":\n"); ok && filepath.IsAbs(path) {
			if hidden = hides(path); hidden {
				kept.WriteString(note)
			}
		}
		if !hidden || strings.HasPrefix(line, "(Results ") {
			kept.WriteString(line)
		}
	}
	return secret.RedactExcerpts(kept.String())
}
