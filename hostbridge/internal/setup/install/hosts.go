package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/setup/edit"
)

// Host is a program that odw-wasm can be added to.
type Host struct {
	Name, Title string
	// dir holds the user's config. The host is present if that holds sign, or one of programs is on PATH.
	dir      place
	sign     string
	programs []string
	// typed says that an MCP entry names its transport.
	typed         bool
	user, project layout
	// next is what the user does to begin.
	next string
}

// layout is what a host reads in one scope. What it does not support is left empty.
type layout struct {
	servers servers
	// fallback is read only while servers lists none, so a first entry there would switch these off.
	fallback servers
	// skills are also slash commands, unless the host has a folder of Markdown commands.
	skills, commands place
	// rivals is where the user's own command would be, with %s for its name, if a skill would displace it.
	rivals place
	// notes is the file of instructions of a host that has no skills.
	notes place
	// plugin adds what is particular to the host.
	plugin func(*job) error
}

// servers is a table of MCP servers in a file.
type servers struct {
	file   place
	syntax edit.Syntax
	key    string
}

func mcpServers(file place) servers { return servers{file, edit.JSONC, "mcpServers"} }

// place is a path, or several with | between them. The first that needs no unset $VARIABLE is taken.
// A relative one is in the host's dir or in the project.
type place string

const sharedSkills = ".agents/skills"

// Hosts returns every host.
func Hosts() []Host {
	const restart = "Start it anew and type: workflow: …"
	return []Host{{
		Name: "opencode", Title: "OpenCode", programs: []string{"opencode"}, next: restart,
		dir:     "$OPENCODE_CONFIG_DIR|$XDG_CONFIG_HOME/opencode|~/.config/opencode",
		user:    layout{plugin: openCodePlugin("plugins")},
		project: layout{plugin: openCodePlugin(".opencode/plugins")},
	}, {
		Name: "vscode", Title: "VS Code", programs: editors(), typed: true, next: "Reload its window and type in the chat: workflow: …",
		dir:     bySystem("$XDG_CONFIG_HOME/Code/User|~/.config/Code/User", "~/Library/Application Support/Code/User", "$APPDATA/Code/User|~/AppData/Roaming/Code/User"),
		user:    layout{plugin: vsCodeExtension, servers: servers{"mcp.json", edit.JSONC, "servers"}, skills: "~/.copilot/skills"},
		project: layout{servers: servers{".vscode/mcp.json", edit.JSONC, "servers"}, skills: sharedSkills},
	}, {
		Name: "codex", Title: "Codex", programs: []string{"codex"}, dir: codexHome,
		next:    "Start it anew, trust the odw hook with /hooks, and type: workflow: …",
		user:    layout{plugin: codexPlugin},
		project: layout{plugin: codexProject, skills: sharedSkills},
	}, {
		Name: "claude", Title: "Claude Code", programs: []string{"claude"}, dir: "$CLAUDE_CONFIG_DIR|~/.claude", typed: true, next: restart,
		user:    layout{servers: mcpServers("$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json"), skills: "skills", rivals: "commands/%s.md"},
		project: layout{servers: mcpServers(".mcp.json"), skills: ".claude/skills", rivals: ".claude/commands/%s.md"},
	}, {
		Name: "cursor", Title: "Cursor", programs: []string{"cursor", "cursor-agent"}, dir: "~/.cursor", typed: true, next: restart,
		user:    layout{servers: mcpServers("mcp.json"), skills: "skills", rivals: "commands/%s.md"},
		project: layout{servers: mcpServers(".cursor/mcp.json"), skills: sharedSkills, rivals: ".cursor/commands/%s.md"},
	}, {
		// Antigravity keeps its files in the same folder.
		Name: "gemini", Title: "Gemini CLI", programs: []string{"gemini"}, dir: "$GEMINI_CLI_HOME/.gemini|~/.gemini", sign: "settings.json",
		next:    "Start it anew in a folder that it trusts, and type: workflow: …",
		user:    layout{servers: mcpServers("settings.json"), skills: "skills", rivals: "commands/%s.toml"},
		project: layout{servers: mcpServers(".gemini/settings.json"), skills: sharedSkills, rivals: ".gemini/commands/%s.toml"},
	}, {
		Name: "antigravity", Title: "Antigravity", programs: []string{"antigravity", "agy"}, dir: "~/.gemini/config", next: restart,
		user:    layout{servers: mcpServers("mcp_config.json"), skills: "skills"},
		project: layout{servers: mcpServers(".agents/mcp_config.json"), skills: sharedSkills},
	}, {
		Name: "kimi", Title: "Kimi Code", programs: []string{"kimi"}, dir: "$KIMI_CODE_HOME|~/.kimi-code", next: restart,
		user:    layout{servers: mcpServers("mcp.json"), skills: "skills"},
		project: layout{servers: mcpServers(".kimi-code/mcp.json"), skills: sharedSkills},
	}, {
		// On Linux, a program named zed may be ZFS's event daemon.
		Name: "zed", Title: "Zed", programs: []string{"zeditor"}, next: "Open a new agent thread and type: workflow: …",
		dir:     bySystem("$XDG_CONFIG_HOME/zed|~/.config/zed", "~/.config/zed", "$APPDATA/Zed|~/AppData/Roaming/Zed"),
		user:    layout{servers: servers{"settings.json", edit.JSONC, "context_servers"}, skills: "~/" + sharedSkills},
		project: layout{servers: servers{".zed/settings.json", edit.JSONC, "context_servers"}, skills: sharedSkills},
	}, {
		Name: "zcode", Title: "ZCode", programs: []string{"zcode"}, dir: "~/.zcode", typed: true, next: restart,
		user: layout{
			servers: servers{"cli/config.json", edit.JSONC, "mcp.servers"}, fallback: mcpServers("~/.agents/mcp.json"),
			skills: "skills", commands: "commands",
		},
		project: layout{
			servers: servers{".zcode/config.json", edit.JSONC, "mcp.servers"}, fallback: mcpServers(".agents/mcp.json"),
			skills: ".zcode/skills", commands: ".zcode/commands",
		},
	}, {
		Name: "openclaw", Title: "OpenClaw", programs: []string{"openclaw"}, next: "Restart its gateway and send: workflow: …",
		dir:  "$OPENCLAW_STATE_DIR|$OPENCLAW_HOME/.openclaw|~/.openclaw",
		user: layout{servers: servers{"$OPENCLAW_CONFIG_PATH|openclaw.json", edit.JSON5, "mcp.servers"}, skills: "skills"},
	}, {
		Name: "mcp", Title: "any MCP client", dir: "~/.agents", sign: "mcp.json", typed: true,
		next:    "If your client does not read these files, copy the odw entry into its own config.",
		user:    layout{servers: mcpServers("mcp.json"), notes: "AGENTS.md"},
		project: layout{servers: mcpServers(".mcp.json"), notes: "AGENTS.md"},
	}}
}

// Names returns the name of every host.
func Names() (names []string) {
	for _, host := range Hosts() {
		names = append(names, host.Name)
	}
	return names
}

// All is the name for the hosts that are present, or that odw-wasm has been added to.
const All = "all"

// Select returns the named hosts, and every host for [All].
func Select(names []string) ([]Host, error) {
	for _, name := range names {
		if name != All && !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no host %q; name one of %s, or %s", name, strings.Join(Names(), ", "), All)
		}
	}
	return slices.DeleteFunc(Hosts(), func(h Host) bool { return !slices.Contains(names, All) && !slices.Contains(names, h.Name) }), nil
}

func (h Host) present() bool {
	_, err := os.Stat(filepath.Join(h.dir.in(""), h.sign))
	return err == nil || firstProgram(h.programs) != ""
}

func firstProgram(names []string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func bySystem(unix, macOS, windows place) place {
	switch runtime.GOOS {
	case "darwin":
		return macOS
	case "windows":
		return windows
	}
	return unix
}

func (p place) in(base string) string {
	for path := range strings.SplitSeq(string(p), "|") {
		if variable, ok := strings.CutPrefix(path, "$"); ok {
			name, rest, _ := strings.Cut(variable, "/")
			if os.Getenv(name) == "" {
				continue
			}
			base, path = "", filepath.ToSlash(filepath.Join(os.Getenv(name), rest))
		}
		if first, rest, _ := strings.Cut(path, "/"); first == "~" {
			base, _ = os.UserHomeDir() // the installer has checked
			path = rest
		}
		absolute, _ := filepath.Abs(filepath.Join(base, path))
		return absolute
	}
	return ""
}
