//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

// mcpUser has the official clients. With a provider, the config names a model that answers "hello".
type mcpUser struct {
	*hosttest.Sandbox
	t        *testing.T
	packages string
}

func newMCPUser(t *testing.T, withProvider bool, programs ...string) mcpUser {
	u := mcpUser{hosttest.New(t, append(programs, "node")...), t, os.Getenv("ODW_E2E_MCP")}
	if u.packages == "" {
		t.Fatal("run `go run ./scripts e2e`, which installs the MCP clients")
	}
	// By default the inspector would use the system's keychain, and open a browser.
	u.Env = append(u.Env, "MCP_INSPECTOR_SECRET_STORE=memory", "MCP_AUTO_OPEN_ENABLED=false")
	u.Write("word.txt", "marmalade")
	if withProvider {
		u.Configure(mock.New(t, func(mock.Request) mock.Response { return mock.Response{Text: "hello"} }).Config("openai-chat"))
	}
	return u
}

func (u mcpUser) node(args ...string) string {
	u.t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(u.t.Context(), filepath.Join(u.Bin, "node"), args...)
	command.Dir, command.Env, command.Stderr = u.Project, u.Env, &stderr
	output, err := command.Output()
	if err != nil {
		u.t.Fatalf("%v\n%s\n%s", err, output, &stderr)
	}
	return string(output)
}

func (u mcpUser) drive(program string, job object) gjson.Result {
	u.t.Helper()
	job["packages"], job["binary"] = u.packages, hosttest.Binary(u.t)
	return gjson.Parse(u.node(filepath.Join(hosttest.Root(), "hostbridge", "test", "e2e", "testdata", program), marshal(job)))
}

func (u mcpUser) wantApproved(seen gjson.Result, sampled, forms int64) {
	u.t.Helper()
	made, _ := os.ReadFile(filepath.Join(u.Project, "made.txt"))
	if string(made) != "made" || seen.Get("forms.#").Int() != forms || !strings.Contains(seen.Get("forms.0").Str, "made.txt") || seen.Get("sampled").Int() != sampled {
		u.t.Errorf("the file holds %q, and the client saw %s", made, seen)
	}
}

const (
	askAndWrite  = pluginMeta + `const said = await agent("greet"); await tools.write_file("made.txt", "made"); return said + "!";`
	readAndWrite = pluginMeta + `
		const { word } = await agent("read", { schema: { word: "string" }, tools: ["read_file"] });
		await tools.write_file("made.txt", "made");`
	// sampledRun takes more rounds than one call may have: 2 requests for the reader, 12 in a row and 40 at once.
	sampledRun = readAndWrite + `
		for (let i = 0; i < 12; i++) await agent("step " + i);
		return word + " " + (await parallel(Array.from({ length: 40 }, (_, i) => () => agent("item " + i)))).at(-1);`
)

func TestTheOfficialMCPClient(t *testing.T) {
	for mode, revision := range map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			u := newMCPUser(t, true)
			seen := u.drive("mcp-client.mjs", object{"mode": mode, "script": askAndWrite})
			wantAll(t, seen.Raw, revision, "status: completed", "hello!", `"tools":11`)
			u.wantApproved(seen, 0, 1)

			u = newMCPUser(t, false)
			seen = u.drive("mcp-client.mjs", object{"mode": mode, "script": sampledRun})
			wantAll(t, seen.Raw, "status: completed", "marmalade item 39")
			u.wantApproved(seen, 54, 2) // the second form confirms a large run
		})
	}
}

func TestTheMCPInspector(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			u := newMCPUser(t, true)
			inspect := func(args ...string) string {
				inspector := filepath.Join(u.packages, "node_modules", ".bin", "mcp-inspector")
				return u.node(append([]string{inspector, "--cli", hosttest.Binary(t), "mcp", "-e", "OLLAMA_HOST=127.0.0.1:0", "--protocol-era", era}, args...)...)
			}
			wantAll(t, inspect("--method", "tools/list", "--strict"), "odw_run")
			script := marshal(object{"script": pluginMeta + `return await agent("greet") + "!";`})
			wantAll(t, inspect("--method", "tools/call", "--tool-name", "odw_run", "--tool-args-json", script), "status: completed", "hello!")

			browser, err := exec.LookPath("chromium")
			if err != nil {
				t.Fatal(err)
			}
			// Debian starts Chromium through a shell script.
			u = newMCPUser(t, false, "sh", "id", "uname", "grep", "cat", "tr")
			seen := u.drive("mcp-inspector.mjs", object{"era": era, "browser": browser, "script": readAndWrite + `return word + "!";`})
			wantAll(t, seen.Raw, "status: completed", "marmalade!")
			u.wantApproved(seen, 2, 1)
		})
	}
}
