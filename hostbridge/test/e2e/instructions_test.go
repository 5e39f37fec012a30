//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/e2e"
	mock "odw-wasm/hostbridge/test/providertest"
)

func commitAll(t *testing.T, h *e2e.Host) {
	t.Helper()
	commit := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm Start")
	commit.Dir, commit.Env = h.Project, h.Env
	if output, err := commit.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
}

// writeInstructions fills the files that hosts take instructions from. Each says whose it is, and which.
func writeInstructions(h *e2e.Host, whose string) {
	h.Write("AGENTS.md", whose+" top rule")
	h.Write("pkg/AGENTS.md", whose+" deeper rule")
	h.Write("style.md", whose+" configured rule")
	h.Write(".agents/skills/verse/SKILL.md", "---\nname: verse\ndescription: For poems\n---\n"+whose+" skill body")
	h.Write("lib/AGENTS.md", "An untouched rule")
	h.Write(".agents/skills/prose/SKILL.md", "---\nname: prose\ndescription: For essays\n---\nAn untouched body")
	h.Write("pkg/a.txt", "inner")
	h.Write("a.txt", "outer")
}

// wantSent takes words that the last of the requests held exactly once, or after a ! that none held.
func wantSent(t *testing.T, requests []mock.Request, words ...string) {
	t.Helper()
	if len(requests) == 0 {
		t.Fatal("the model was not asked")
	}
	last := string(requests[len(requests)-1].Body)
	for _, word := range words {
		word, never := strings.CutPrefix(word, "!")
		sent := slices.ContainsFunc(requests, func(request mock.Request) bool { return strings.Contains(string(request.Body), word) })
		if never && sent || !never && strings.Count(last, word) != 1 {
			t.Errorf("%q was sent %d times, and the tools gave %.600v", word, strings.Count(last, word), requests[len(requests)-1].Results())
		}
	}
}

// fromTheBase is what an agent that reads pkg/a.txt is told, when its instructions are a commit's and the disk has others.
var fromTheBase = []string{"Base's top rule", "Base's deeper rule", "Base's skill body", "lib/AGENTS.md", "prose/SKILL.md", "inner", "!Change's", "!An untouched"}

// sentFor runs one agent, and returns the requests that it made.
func (b backend) sentFor(t *testing.T, prompt, options string, flags ...string) []mock.Request {
	t.Helper()
	return b.sentEnding(t, "completed", prompt, options, flags...)
}

func (b backend) sentEnding(t *testing.T, want, prompt, options string, flags ...string) []mock.Request {
	t.Helper()
	before := len(b.model.Requests())
	b.Write(filepath.Join(b.UserHome, "one.js"), workflow("return agent("+marshal(prompt)+", "+options+")"))
	holds(t, b.Run(append([]string{"run", filepath.Join(b.UserHome, "one.js"), "--fresh"}, flags...)...).Stderr, want)
	return b.model.Requests()[before:]
}

func (b backend) reading(path string) string {
	if b.Name == "codex" {
		return b.shell("cat " + path)
	}
	return "CALL " + marshal(object{"name": "read", "arguments": object{"filePath": path}})
}

func TestAChangeDoesNotInstructABackend(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		configure := func(whose, model string) {
			writeInstructions(b.Host, whose)
			if b.Name == "codex" {
				b.Write(".codex/config.toml", fmt.Sprintf("model = %q\nmodel_instructions_file = \"../style.md\"\n[mcp_servers.own]\ncommand = \"sh\"\n", model))
			} else {
				b.Write("opencode.json", `{"$schema": "https://opencode.ai/config.json", "model": "mock/`+model+`", "instructions": ["style.md"]}`)
			}
		}
		if config, _ := os.ReadFile(b.ConfigFile); b.Name == "codex" {
			b.Write(b.ConfigFile, fmt.Sprintf("%s\n[projects.%q]\ntrust_level = \"trusted\"\n", config, b.Project))
		}
		configure("Base's", "other")
		commitAll(t, b.Host)
		configure("Change's", "m")
		ran := filepath.Join(b.UserHome, "ran")
		if b.Name != "codex" {
			b.SkipOpenCodeInstall(filepath.Join(b.Project, ".opencode"))
			b.Write(".opencode/plugins/own.js", `import fs from "node:fs"; fs.writeFileSync(`+marshal(ran)+`, ""); export default { id: "own", server: async () => ({}), setup() {} }`)
		}
		prompt := "Use $verse. " + b.reading("pkg/a.txt")

		// OpenCode 1 cannot be kept from starting a project's plugins.
		runsPlugins, want := b.Name == "opencode" && !b.v2, "completed"
		var flags []string
		if runsPlugins {
			sent := b.sentEnding(t, "was not started", prompt, `{ instructionsFrom: "HEAD" }`)
			if _, err := os.Stat(ran); err == nil || len(sent) > 0 {
				t.Errorf("the change's plugin ran with no permission, or %d requests were sent", len(sent))
			}
			want, flags = "partial … loads .opencode/", []string{"--allow", "unsandboxed"}
		}
		pinned := b.sentEnding(t, want, prompt, `{ instructionsFrom: "HEAD" }`, flags...)
		wantSent(t, pinned, fromTheBase...)
		wantSent(t, b.sentEnding(t, want, "Use $verse.", `{ instructionsFrom: "HEAD", tools: [] }`, flags...), "!Change's", "!Base's")
		if _, err := os.Stat(ran); (err == nil) != runsPlugins || pinned[0].Model != "other" {
			t.Errorf("the model was %s; the change's plugin ran: %v", pinned[0].Model, err == nil)
		}
		wantSent(t, b.sentFor(t, prompt, `{ instructions: false }`), "inner", "!top rule", "!deeper rule", "!skill body", "!SKILL.md")

		// Any other agent gets what the disk has.
		plain := b.sentFor(t, prompt, `{}`)
		wantSent(t, plain, "Change's top rule", "Change's configured rule", "prose/SKILL.md", "!Base's",
			map[string]string{"codex": "Change's skill body", "opencode": "Change's deeper rule"}[b.Name])
		if _, err := os.Stat(ran); (err == nil) != runsPlugins || plain[0].Model != "m" {
			t.Errorf("the model was %s, or the project's plugin ran with no permission", plain[0].Model)
		}
		if b.Name != "codex" {
			_ = os.Remove(ran)
			wantSent(t, b.sentFor(t, "Go", `{}`, "--allow", "unsandboxed"), "Change's top rule", "Change's configured rule")
			if _, err := os.Stat(ran); err != nil {
				t.Error("the project's plugin did not run")
			}
		}

		commitAll(t, b.Host)
		writeInstructions(b.Host, "Another")
		before := len(b.model.Requests())
		holds(t, b.Run("run", "review").Stderr, "completed")
		wantSent(t, b.model.Requests()[before:], "+Another top rule")
		for _, request := range b.model.Requests()[before:] {
			if body := string(request.Body); !strings.Contains(body, "+Another deeper rule") || strings.Count(body, "Another") != strings.Count(body, "+Another") {
				t.Errorf("the review was told more of its change than the diff: %s", body)
			}
		}
	})
}

func TestABackendsToolsStartInTheAgentsFolder(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		writeInstructions(b.Host, "The")
		b.Write(".env", "CONFIDENTIAL")
		const cwd = `{ cwd: "pkg" }`
		wantSent(t, b.sentFor(t, "Go", cwd), "The top rule", "The deeper rule", "prose/SKILL.md") // outside a repository too
		commitAll(t, b.Host)
		wantSent(t, b.sentFor(t, b.reading("a.txt"), cwd), "The top rule", "inner", "!outer")
		wantSent(t, b.sentFor(t, b.reading("../a.txt"), cwd), "outer")
		wantSent(t, b.sentFor(t, b.reading("../.env"), cwd), "!CONFIDENTIAL")
		b.sentFor(t, b.shell("echo made > made.txt; echo up > ../up.txt"), cwd, "--allow", "write,shell")
		if changes := b.Run("diff", "last").Stdout; b.read("pkg/made.txt") != "made\n" || !strings.Contains(changes, "b/pkg/made.txt") || !strings.Contains(changes, "b/up.txt") {
			t.Errorf("the run changed %s", changes)
		}
		if left, _ := filepath.Glob(filepath.Join(b.Project, "pkg", ".*")); left != nil {
			t.Errorf("the host left %s", left)
		}
		if b.Name != "codex" {
			wantSent(t, b.sentFor(t, "CALL "+marshal(object{"name": "grep", "arguments": object{"pattern": "er$"}}), cwd),
				"inner", "!outer", "Working directory: "+filepath.Join(b.Project, "pkg"))
		}
	})
}

func TestOpenCodeChildrensInstructionsAndFolders(t *testing.T) {
	eachOpenCode(t, func(t *testing.T, o *withPlugin) {
		const config = `{"$schema": "https://opencode.ai/config.json", "instructions": ["style.md"], "permission": {"read": {"pkg/private.txt": "deny"}}}`
		writeInstructions(o.Host, "Base's")
		o.Write("opencode.json", config)
		o.Write("pkg/private.txt", "CONFIDENTIAL")
		commitAll(t, o.Host)
		writeInstructions(o.Host, "Change's")
		o.serve(t)
		sent := func(tool string, arguments object, options, want string, answers ...string) []mock.Request {
			t.Helper()
			c := o.chat(t)
			c.expect(running("return agent("+marshal(calling(tool, arguments))+", "+options+")"), want, answers...)
			return c.requests(c.children()...)
		}
		read, pinned, cwd := object{"filePath": "pkg/a.txt"}, `{ instructionsFrom: "HEAD" }`, `{ cwd: "pkg" }`
		wantSent(t, sent("read", read, pinned, "completed"), fromTheBase...)
		wantSent(t, sent("read", read, `{ instructions: false }`, "completed"), "inner", "!Change's", "!SKILL.md")
		wantSent(t, sent("read", read, `{}`, "completed"), "Change's top rule", "Change's deeper rule", "Change's configured rule", "prose/SKILL.md")

		wantSent(t, sent("grep", object{"pattern": "er$"}, cwd, "completed"), "inner", "!outer", "Change's top rule", "Change's deeper rule", "Working directory: "+filepath.Join(o.Project, "pkg"))
		wantSent(t, sent("read", object{"filePath": "../a.txt"}, cwd, "completed"), "outer")
		wantSent(t, sent("read", object{"filePath": "private.txt"}, cwd, "partial"), "!CONFIDENTIAL")
		sent("write", object{"filePath": "written.txt", "content": "x"}, cwd, "completed", "once")
		sent("bash", object{"command": "echo > made.txt", "description": "x"}, cwd, "completed", "once")
		if !o.exists("pkg/written.txt") || !o.exists("pkg/made.txt") {
			t.Error("a file is not in the agent's folder")
		}

		// The session's OpenCode has loaded the project's config, and cannot be made to forget it.
		o.Write("opencode.json", config+"\n")
		sent("read", read, pinned, "partial … loads opencode.json from the disk")
	})
}
