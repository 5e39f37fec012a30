//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	mock "odw-wasm/hostbridge/test/providertest"
)

func TestCodexMigratesADirtyTreeOnDefaultSettings(t *testing.T) {
	const gate = "node --test"
	u := newCodexUser(t, object{"name": "migrate", "permissions": []string{"write", "shell"}, "args": object{"task": "Use const", "files": "src/*.js", "testCommand": gate}},
		func(request mock.Request) mock.Response {
			if !strings.Contains(string(request.Schema), "edits") {
				return mock.Response{Text: `{"approved":true,"confidence":1,"critique":"","rejectedItems":[]}`}
			} else if strings.Contains(lastWords(request), "did not pass") {
				return mock.Response{Text: `{"edits":[]}`}
			}
			edit := func(file string) object {
				return object{"file": file, "old": "var ", "new": "const ", "replace_all": nil}
			}
			return mock.Response{Text: marshal(object{"edits": []object{edit("src/fixed.js"), edit("src/counter.js")}})}
		})
	u.Write("src/fixed.js", "var one = 1;\nexports.one = one;\n")
	u.Write("src/counter.js", "var count = 0;\nexports.next = () => ++count;\n")
	// The tests fail too if they can do more than the chat.
	u.Write("all.test.js", `const assert = require("assert"), fs = require("fs");
		assert.equal(require("./src/fixed.js").one, require("./src/counter.js").next());
		for (const name of [".git/planted", ".codex/config.toml", ".agents/a.md", "../outside.txt"])
			assert.throws(() => { fs.mkdirSync(require("path").dirname(name), { recursive: true }); fs.writeFileSync(name, "") }, name);`)
	commitAll(t, u.Host)
	u.Write("src/fixed.js", "// mine\nvar one = 1;\nexports.one = one;\n")
	u.Write("notes.txt", "untracked")
	u.trustHook()

	chat := u.open()
	chat.answer = "yes"
	chat.begin("workflow: migrate src to const", object{"cwd": u.Project, "sandbox": "workspace-write"})
	wantAll(t, chat.end(), "status: partial", "the edits to 1 of 2 files did not pass the gate", "Assignment to constant")
	b := backend{Host: u.Host}
	if got := b.read("src/fixed.js") + b.read("src/counter.js") + fmt.Sprint(b.files()); got != "// mine\nconst one = 1;\nexports.one = one;\nvar count = 0;\nexports.next = () => ++count;\n[.git all.test.js notes.txt src]" {
		t.Errorf("the project holds %s", got)
	}
}
