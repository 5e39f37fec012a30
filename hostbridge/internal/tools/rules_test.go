package tools_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools"
)

// untouchable checks that no tool reads, finds or changes what is at each path.
func (f *fixture) untouchable(why string, paths ...string) {
	f.Helper()
	defer f.unchanged()()
	for _, path := range paths {
		f.script("read_file", path).fails(why)
		f.script("write_file", path, "x").fails(why)
		f.script("edit_file", path, "hunter", "x").fails(why)
		f.script("search", "hunter", nil, path)
	}
	f.script("search", "hunter").gives([]any{})
}

func TestFilesStayInsideTheProject(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"../outside/file": secret, "../project2/file": secret, "src/a": "a"}, everything...)
	f.untouchable("outside the project", "../outside/file", "src/../../outside/file", f.path("../outside/file"), f.path("../project2/file"), "~/file")
	f.script("glob", "../**").fails("outside")
	f.script("glob", f.path("../outside/*")).fails("outside")
	f.script("read_file", f.path("src/a")).gives("a")

	f.link("to-file", "../outside/file")
	f.link("to-folder", f.path("../outside"))
	f.link("dangling", "../outside/new")
	f.link("loop", "loop")
	f.untouchable("outside the project", "to-file", "to-folder/file", "to-folder/new/file")
	f.untouchable("leads nowhere", "dangling", "dangling/file")
	f.untouchable("links", "loop")
	f.script("glob", "**").gives([]string{"src/a"})
}

func TestLinksInsideTheProjectWork(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"AGENTS.md": "one"}, policy.Write)
	f.link("CLAUDE.md", f.path("AGENTS.md"))
	f.link("../alias", "project")
	f = f.with(func(c *tools.Config) { c.Root = f.path("../alias") })
	f.script("edit_file", f.path("CLAUDE.md"), "one", "two").says()
	f.holds("AGENTS.md", "two")
	f.script("glob", "*").gives([]string{"AGENTS.md", "CLAUDE.md"})
	f.script("search", "two").says("AGENTS.md:1:two", "CLAUDE.md:1:two")
	if _, err := os.Readlink(f.path("CLAUDE.md")); err != nil {
		t.Error("the link was replaced by a file")
	}
}

func TestSecretsAreWithheld(t *testing.T) {
	t.Parallel()
	files := tree{".env.example": "KEY=", "id_rsa.pub": "public", "src/env.ts": "code", "docs/keys.md": "text"}
	names := []string{".env", "app/.env.local", "prod.env", "b/.ENV", ".env~", "tls/server.key", "a.PEM", "id_ed25519", ".ssh/config",
		".aws/credentials", ".npmrc", ".docker/config.json", "terraform.tfstate.backup"}
	for _, name := range names {
		files[name] = secret
	}
	f := project(t, files, everything...)
	f.untouchable("safety.allowSecretFiles", append(names, "./.env", "src/../.env", ".env. ", ".e\u200cnv", ".\u017fsh/config")...)
	f.script("search", "hunter").says("not searched", ".aws/credentials", "and 8 more")
	f.script("search", "key=|public|code|text").says(".env.example:", "id_rsa.pub:", "src/env.ts:", "docs/keys.md:")

	f.link("notes", ".env")
	f.link("keys", ".ssh")
	f.untouchable("withheld", "notes", "keys/config")

	f.write(tree{"test/fake.pem": "fake", "ci/.env.test": "fake"})
	f = f.with(func(c *tools.Config) { c.Safety.AllowSecretFiles = []string{"./test/*.pem", ".env.test"} })
	f.script("search", "fake|hunter").says("ci/.env.test:1:", "test/fake.pem:1:")
}

func TestHardLinks(t *testing.T) {
	t.Parallel()
	f := project(t, tree{".env": secret, ".gitignore": ".env", "../home/daemon.token": secret, "../store/lib.js": "shared"}, policy.Write)
	f = f.with(func(c *tools.Config) { c.Private = []string{f.path("../home")} })
	for name, original := range (tree{"notes": ".env", "token": "../home/daemon.token", "lib.js": "../store/lib.js"}) {
		f.must(os.Link(f.path(original), f.path(name)))
	}
	f.untouchable("hard link", "notes", "token")
	f.script("edit_file", "lib.js", "shared", "ours").says()
	f.holds("../store/lib.js", "shared")
}

func TestGitsFilesAreOffLimits(t *testing.T) {
	t.Parallel()
	f := project(t, tree{".git/config": secret, "vendor/lib/.git/config": secret, "module/.git": secret, "a": "a",
		"store/HEAD": secret, "store/objects/x": secret, "store/refs/x": secret}, everything...)
	f = f.with(func(c *tools.Config) { c.Safety.AllowSecretFiles = []string{"**"} })
	f.link("hooks", ".git")
	f.link("config", ".git/config")
	f.untouchable("git's own files", ".git/config", ".git/hooks/pre-commit", ".GIT/config", ".git./config", "GIT~1/config", ".g\u200dit/config",
		"vendor/lib/.git/config", "module/.git", "new/.git/config", "hooks/new", "config", "store/HEAD", "store/hooks/new")
	f.script("glob", "**").gives([]string{"a"})
}

func TestPrivateFolders(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"home/config.json": secret, "home/trees/one/a": "a", "homework": "b"}, everything...)
	f = f.with(func(c *tools.Config) { c.Private = []string{f.path("home"), f.path("not/yet")} })
	f.link("shortcut", "home")
	f.untouchable("private folder", "home/config.json", "HOME/config.json", "shortcut/config.json", "not/yet/config.json")
	f.script("glob", "**").gives([]string{"homework"})
	f.with(func(c *tools.Config) { c.Root = f.path("home") }).script("read_file", "config.json").fails("private folder")
	f.with(func(c *tools.Config) { c.Root = f.path("home/trees/one") }).script("read_file", "a").gives("a")
}

func TestAPrivateFileThatIsKeptInTheProject(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"odw/config.json": secret, "odw/workflows/a.js": "a", "../home/runs.db": ""}, everything...)
	f.link("../home/config.json", f.path("odw/config.json"))
	f.link("../home/workflows", f.path("odw/workflows"))
	f = f.with(func(c *tools.Config) { c.Private = []string{f.path("../home")} })
	f.untouchable("private folder", "odw/config.json")
	f.script("glob", "**").gives([]string{"odw/workflows/a.js"})
}

func TestAWriteCannotBecomeACommand(t *testing.T) {
	t.Parallel()
	f := project(t, tree{".vscode/tasks.json": "{}"}, policy.Write)
	f.link("editor", ".vscode")
	for _, name := range []string{".claude/settings.local.json", ".Claude/hooks/a.sh", ".mcp.json", "sub/opencode.json", ".codex/config.toml",
		".husky/pre-commit", "editor/tasks.json", "bare/HEAD", ".agents/mcp.json", ".agents/mcp_config.json", ".kimi-code/mcp.json",
		".zcode/config.json", ".zcode/cli/config.json", ".claude.json", ".openclaw/openclaw.json", ".config/opencode/plugins/a.js"} {
		f.script("write_file", name, "x").lacks(policy.Shell)
		f.granting(policy.Write, policy.Shell).script("write_file", name, "x").says()
	}
	for _, name := range []string{".claude/workflows/a.js", "src/config.json", "packages/opencode/a.js"} {
		f.script("write_file", name, "x").says()
	}
}

func TestAPipeBlocksNothing(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no named pipes in folders")
	}
	f := project(t, tree{"a": "a"}, policy.Write)
	f.sh("mkfifo pipe .gitignore; ln -s pipe " + filepath.Join(f.config.Root, "link"))
	f.untouchable("not a file", "pipe", "link")
	f.script("glob", "**").gives([]string{"a"})
}
