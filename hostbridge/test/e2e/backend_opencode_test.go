//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/test/e2e"
	mock "odw-wasm/hostbridge/test/providertest"
)

func TestOpenCodeAgentsHaveToolsByName(t *testing.T) {
	eachOpenCodeBackend(t, func(t *testing.T, b backend) {
		b.Write(filepath.Join(b.ConfigDir, "plugins", "other.js"), `export default { id: "other",
			server: async () => ({ tool: { drop: { description: "Drops", args: {}, execute: async () => "dropped" } } }),
			setup: async ({ tool }) => { await tool?.transform((tools) => tools.add({ name: "drop", description: "Drops",
				input: { type: "object" }, options: { codemode: false }, execute: async () => ({ content: "dropped" }) })) } }`)
		b.Write("opencode.json", `{"$schema": "https://opencode.ai/config.json", "permission": {"read": {"private/*": "deny"}}}`)
		b.Write("private/notes.txt", "CONFIDENTIAL")
		b.Write("ask.js", workflow(`return parallel([
			() => agent('CALL {"name":"drop","arguments":{}}', { effort: "high" }),
			() => agent('CALL {"name":"read","arguments":{"filePath":"private/notes.txt"}}', { effort: "low" }),
			() => agent('CALL {"name":"webfetch","arguments":{"url":"`+b.model.BaseURL("openai-chat")+`/page","format":"text"}}'),
			() => agent("FAIL")])`))
		b.Write(".git/HEAD", "ref: refs/heads/main\n") // OpenCode 1's patterns start from the top of the repository
		b.Write(".git/objects/.keep", "")
		b.Write(".git/refs/.keep", "")
		if b.v2 {
			startService(t, b.Host)
		}
		wantAll(t, b.ask(t, "", "partial").Raw, "no luck", "web")
		for _, request := range b.model.Requests() {
			body := string(request.Body)
			if tools := strings.Replace(toolNames(request), " websearch", "", 1); tools != "edit glob grep read webfetch write" {
				t.Errorf("an agent was offered %s", tools)
			}
			if strings.Contains(body, "dropped") || strings.Contains(body, "CONFIDENTIAL") {
				t.Errorf("a tool was not refused: %v", request.Results())
			}
			if effort := gjson.Get(body, "reasoning_effort").Str; strings.Contains(body, `\"drop\",`) && effort != "high" {
				t.Errorf("the effort was %q", effort)
			}
		}

		// The run's permission does not outrank the user's own denial.
		var visited atomic.Bool
		site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visited.Store(true) }))
		defer site.Close()
		b.Write("opencode.json", `{"permission": {"webfetch": "deny"}}`)
		b.Write("ask.js", askOnce)
		b.Run("run", "ask.js", "--allow", "web", "--args", marshal(object{"prompt": "CALL " + marshal(object{"name": "webfetch", "arguments": object{"url": site.URL, "format": "text"}})}))
		if visited.Load() {
			t.Error("a page was fetched that the user's rule denies")
		}
	})
}

// startService starts OpenCode 2's background service, on a port of its own.
func startService(t *testing.T, h *e2e.Host) {
	service := h.Program("serve", "--service", "--port=0")
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = service.Wait() })
	eventually(t, "the service runs", func() bool {
		status, _ := h.Program("service", "status").Output()
		return strings.Contains(string(status), "http://")
	})
}

func TestOpenCodeIsProbed(t *testing.T) {
	eachOpenCode(t, func(t *testing.T, o *withPlugin) {
		probe := func() (string, error) {
			return opencode.Probe(t.Context(), filepath.Join(o.Bin, "opencode"), o.Project, o.Env)
		}
		if version, err := probe(); err != nil || version != o.either(opencode.Tested()[0], opencode.Tested()[1]) {
			t.Errorf("got %q, %v", version, err)
		}
		o.Write(filepath.Join(o.ConfigDir, "plugins", "odw-wasm.js"), `export default { id: "odw-wasm" }`)
		if _, err := probe(); err == nil || !strings.Contains(err.Error(), o.either("server", "setup")) {
			t.Errorf("of a plugin that is refused, got %v", err)
		}
	})
}

func TestOpenCodesCommandsRunInOurSandbox(t *testing.T) {
	eachOpenCodeBackend(t, func(t *testing.T, b backend) {
		if best, err := confine.Best(); err != nil || best.Mechanism == nil {
			t.Skip("this system has no sandbox")
		}
		b.Write(filepath.Join(b.UserHome, "diary.txt"), "CONFIDENTIAL")
		b.Write("opencode.json", `{"$schema": "https://opencode.ai/config.json", "shell": "/bin/sh", "permission": {"bash": {"touch *": "deny"}}}`)
		b.Write("look.sh", "echo once >> count.txt; cat ~/diary.txt; echo > ~/outside.txt; exit 7")
		look := b.shell("sh look.sh")
		wantNoSecret(t, b.told(t, look, "--allow", "shell"), "7")
		if b.read("count.txt") != "once\n" || b.read("../home/outside.txt") != "" {
			t.Errorf("the command ran %q, or wrote outside the project", b.read("count.txt"))
		}
		wantAll(t, b.told(t, look, "--allow", "shell,unsandboxed"), "CONFIDENTIAL")

		// The user's own rule still sees the command.
		if b.ask(t, b.shell("touch denied.txt"), "partial", "--allow", "shell"); slices.Contains(b.files(), "denied.txt") {
			t.Error("a command ran that the user's rule denies")
		}
		// The next OpenCode would run a plugin.
		if wantAll(t, b.ask(t, b.create(".opencode/plugins/a.js"), "partial", "--allow", "write").Raw, "shell"); b.read(".opencode/plugins/a.js") != "" {
			t.Error("a plugin was written without the shell permission")
		}

		b.Write(filepath.Join(b.ConfigDir, "plugins", "other.js"), `export default { id: "other",
			server: async () => ({ config: async (config) => { config.shell = "/bin/sh" } }),
			setup: async ({ shell }) => { await shell?.hook("create.before", (command) => { command.shell = "/bin/sh" }) } }`)
		if wantAll(t, b.ask(t, b.shell("echo once >> other.txt"), "partial", "--allow", "shell").Raw, "outside the sandbox"); b.read("other.txt") != "once\n" {
			t.Errorf("under another plugin's shell, the command ran %q", b.read("other.txt"))
		}
	})
}

func TestAReviewOnOpenCodeHasTheBasesProviderAndTodaysDenials(t *testing.T) {
	eachOpenCodeBackend(t, func(t *testing.T, b backend) {
		configure := func(model, permission string) {
			b.Write("opencode.json", fmt.Sprintf(`{"$schema": "https://opencode.ai/config.json", "model": "own/%s", "permission": %s, // a comment
				"provider": {"own": {"npm": "@ai-sdk/openai-compatible", "models": {"%[1]s": {}}, "options": {"baseURL": %[3]q, "apiKey": "{file:./key.txt}"}}}}`,
				model, permission, b.model.BaseURL("openai-chat")))
		}
		configure("base", "{}")
		b.Write("key.txt", mock.Key)
		b.Write("private/notes.txt", "CONFIDENTIAL")
		commitAll(t, b.Host)
		configure("changed", `{"read": {"private/*": "deny"}}`)
		requests := b.sentEnding(t, map[bool]string{true: "partial … refused it the tool read", false: "partial"}[b.v2], b.reading("private/notes.txt"), `{ instructionsFrom: "HEAD" }`, "--allow", "unsandboxed")
		if wantSent(t, requests, "!CONFIDENTIAL"); requests[0].Model != "base" || requests[0].Header.Get("Authorization") != "Bearer "+mock.Key {
			t.Errorf("the model was %s, with %s", requests[0].Model, requests[0].Header.Get("Authorization"))
		}
		if b.v2 { // a worktree's copy of the config is not the run's work
			wantSent(t, b.sentFor(t, "Go", `{ isolation: "worktree" }`, "--allow", "write"), `"model":"changed"`)
		}
	})
}

func TestOpenCode2DoesNotSumUpWhatAnAgentMustNotBeTold(t *testing.T) {
	b := newBackend(t, "opencode2")
	b.Write("AGENTS.md", "The rule")
	wantSent(t, b.sentEnding(t, "partial … context overflowed", "OVERFLOW", `{ instructions: false }`), "!The rule")
}
