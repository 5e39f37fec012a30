//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
	"odw-wasm/hostbridge/version"
)

// TestARelease builds the last commit from a clone, deletes the clone, and uses all that was built.
func TestARelease(t *testing.T) {
	dir := t.TempDir()
	in := func(folder, program string, args ...string) *exec.Cmd {
		command := exec.Command(program, args...)
		command.Dir, command.Env = filepath.Join(dir, folder), append(os.Environ(), "GOBIN="+filepath.Join(dir, "gobin"))
		return command
	}
	succeeds(t, in("", "git", "clone", "--quiet", "--depth=1", "file://"+hosttest.Root(), "checkout"))
	succeeds(t, in("checkout", "go", "run", "./scripts", "install"), "Installed .*gobin")
	pack := func(out string) string {
		succeeds(t, in("checkout", "go", "run", "./scripts", "package", "-o", filepath.Join(dir, out), runtime.GOOS+"/"+runtime.GOARCH))
		return succeeds(t, in(out, "cat", "SHA256SUMS"), `\.tar\.gz`, `\.vsix`, `\.tgz`, `marketplace\.json`)
	}
	if first, second := pack("dist"), pack("again"); first != second {
		t.Errorf("two builds differ:\n%s\n%s", first, second)
	}
	succeeds(t, in("dist", "shasum", "--algorithm", "256", "--check", "SHA256SUMS"))
	succeeds(t, in("", "rm", "-rf", "checkout"))

	// unpack extracts an archive of the release into an empty folder.
	unpack := func(t *testing.T, format string, args ...any) string {
		empty := t.TempDir()
		succeeds(t, in("dist", "tar", "-xzf", fmt.Sprintf(format, args...), "-C", empty))
		return empty
	}
	t.Run("from the git URL", func(t *testing.T) { worksAlone(t, filepath.Join(dir, "gobin", "odw-wasm")) })
	t.Run("from the archive", func(t *testing.T) {
		binary := filepath.Join(unpack(t, "odw-wasm-%s-%s-%s.tar.gz", version.Number, runtime.GOOS, runtime.GOARCH), "odw-wasm")
		if built, _ := os.ReadFile(binary); strings.Contains(string(built), dir) {
			t.Error("the binary holds the path at which it was built")
		}
		worksAlone(t, binary)
	})
	t.Run("the marketplace", func(t *testing.T) {
		h := Codex(t, "http://127.0.0.1:0/v1")
		succeeds(t, h.Program("plugin", "marketplace", "add", filepath.Join(dir, "dist", "codex-marketplace")))
		succeeds(t, h.Program("plugin", "add", codex.PluginID))
		succeeds(t, h.Program("mcp", "list"), `odw +odw-wasm +mcp`)
	})
	t.Run("the npm package", func(t *testing.T) {
		model := mock.New(t, says("Hello."))
		h := OpenCode(t, model.BaseURL("openai-chat"), mock.Key)
		h.Write("opencode.json", fmt.Sprintf(`{"plugin": [%q]}`, filepath.Join(unpack(t, "opencode-odw-wasm-%s.tgz", version.Number), "package")))
		succeeds(t, h.Program("run", "--title", "t", "hello"), "Hello")
		if !slices.ContainsFunc(model.Requests()[0].Tools, func(tool provider.Tool) bool { return tool.Name == "odw_run" }) {
			t.Error("OpenCode did not load the plugin")
		}
	})
}

// worksAlone has a binary run a workflow and serve the hosts that need its embedded files.
func worksAlone(t *testing.T, binary string) {
	s := hosttest.New(t)
	s.Configure(mock.New(t, says("pong")).Config("openai-chat"))
	odw := func(args ...string) *exec.Cmd {
		command := exec.Command(binary, args...)
		command.Dir, command.Env = s.Project, s.Env
		return command
	}
	succeeds(t, odw("run", s.Write("ping.js", `return (await parallel([1, 2].map((n) => () => agent("ping " + n)))).join("+")`)), `pong\+pong`)
	succeeds(t, odw("integrate", "opencode", "codex", "cursor"))
	succeeds(t, odw("doctor"), `bridge. answers`, `mcp. answers`)
	succeeds(t, odw("uninstall", "all"))
}
