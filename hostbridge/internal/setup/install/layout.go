package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/bundles"
	"odw-wasm/hostbridge/internal/service/steer"
	"odw-wasm/hostbridge/internal/setup/edit"
)

// serverName is our MCP entry's name, and the skill's.
const serverName = "odw"

// addLayout gives a host all that its row of [Hosts] has a place for.
func (j *job) addLayout() {
	l := j.layout
	if l.servers.file != "" {
		table := l.servers
		if l.fallback.file != "" && j.count(l.servers) == 0 && j.count(l.fallback) > 0 {
			table = l.fallback
		}
		j.putServer(table, j.serverFields())
	}
	if l.skills != "" {
		j.putSkill(serverName, codex.Skill)
	}
	if l.commands != "" {
		for _, command := range steer.Commands("$ARGUMENTS") {
			j.putFile(filepath.Join(l.commands.in(j.base), command.Name+".md"), fmt.Sprintf("---\ndescription: %s\n---\n\n%s", command.Description, command.Prompt))
		}
	} else if l.skills != "" {
		j.putCommandSkills()
	}
	if l.notes != "" {
		_, body, _ := strings.Cut(codex.Skill, "\n---\n\n")
		j.putBlock(l.notes.in(j.base), strings.ReplaceAll("\n"+body, "\n#", "\n##")[1:])
	}
}

func (j *job) serverFields() (fields edit.Table) {
	if j.host.typed {
		fields = edit.Table{{Name: "type", Value: "stdio"}}
	}
	fields = append(fields, edit.Field{Name: "command", Value: j.Command}, edit.Field{Name: "args", Value: []string{"mcp"}})
	// Most hosts hide their environment from a server.
	if os.Getenv("ODW_HOME") != "" && j.Project == "" {
		fields = append(fields, edit.Field{Name: "env", Value: edit.Table{{Name: "ODW_HOME", Value: string(j.Home)}}})
	}
	return fields
}

func (j *job) putServer(table servers, fields edit.Table) {
	parent := strings.Split(table.key, ".")
	j.server = launchOf(j.putEntry(entry{
		path: table.file.in(j.base), syntax: table.syntax, fields: fields, field: "command",
		keys: [][]string{fieldKey(parent, serverName), fieldKey(parent, Program)},
	}))
}

// peek reads a table without a claim on it. A file that cannot be read has none.
func peek(path string, syntax edit.Syntax, key ...string) map[string]any {
	have, _, _ := read(path)
	doc, err := syntax.Parse(have.text)
	if err != nil {
		return nil
	}
	table, _ := doc.Get(key...).(map[string]any)
	return table
}

func (j *job) count(table servers) int {
	return len(peek(table.file.in(j.base), table.syntax, strings.Split(table.key, ".")...))
}

func (j *job) putSkill(name, text string) {
	path := filepath.Join(j.layout.skills.in(j.base), name, "SKILL.md")
	if j.layout.rivals != "" {
		rival := place(fmt.Sprintf(string(j.layout.rivals), name)).in(j.base)
		if _, err := os.Stat(rival); err == nil {
			j.tell(Skip, rival, "it is your own /"+name+", which our skill would displace")
			return
		}
	}
	// A skill is its whole folder.
	if others, _ := os.ReadDir(filepath.Dir(path)); len(others) > 0 {
		if f := j.open(path); f == nil {
			return
		} else if !f.after.exists && j.findClaim(f, wholeFile, nil) == nil {
			j.tell(Skip, filepath.Dir(path), notOurs)
			return
		}
	}
	j.putFile(path, text)
}

// putCommandSkills adds the commands other than /odw, which the skill of that name already is.
func (j *job) putCommandSkills() {
	const skill = "---\nname: %[1]s\ndescription: %[2]s. Use it only when the user types /%[1]s.\ndisable-model-invocation: true\n---\n\n%[3]s"
	for _, command := range steer.Commands("what the user wrote with this command.") {
		if command.Name != serverName {
			j.putSkill(command.Name, fmt.Sprintf(skill, command.Name, command.Description, command.Prompt))
		}
	}
}

// putTree adds the files of a plugin, which cannot work if a file of the user's has the place of one.
func (j *job) putTree(dir string, files map[string][]byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if !j.putFile(path, string(files[name])) && !slices.ContainsFunc(j.wanted, func(c *claim) bool { return j.located(c.Path) == path }) {
			j.report.Incomplete = true
		}
	}
}

func openCodePlugin(folder place) func(*job) error {
	return func(j *job) error {
		files, err := bundles.OpenCode(j.Command)
		j.putTree(folder.in(j.base), files)
		j.server = &Launch{Command: j.Command, Args: []string{"bridge"}, Bridge: true}
		return err
	}
}
