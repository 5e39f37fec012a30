//go:build e2e

package e2e_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mock "odw-wasm/hostbridge/test/providertest"
	"odw-wasm/hostbridge/test/secrettest"
)

// told returns what the model learnt from the tool that a prompt has it call.
func (b backend) told(t *testing.T, prompt string, flags ...string) string {
	t.Helper()
	before := len(b.model.Requests())
	result := b.Run(append([]string{"run", "ask.js", "--args", marshal(object{"prompt": prompt})}, flags...)...)
	for _, request := range b.model.Requests()[before:] {
		if results := request.Results(); len(results) > 0 {
			return results[0].Text
		}
	}
	t.Fatalf("no tool ran: %+v", result)
	return ""
}

// withSecretFiles gives the user files that hold CONFIDENTIAL, which no agent may see, and others that it may.
func (b backend) withSecretFiles(t *testing.T) {
	for _, name := range []string{".env", "app/[id]/secrets.yaml", ".secrets/db", filepath.Join(b.UserHome, "diary.txt")} {
		b.Write(name, "fruit CONFIDENTIAL\n")
	}
	for name, fruit := range map[string]string{"secrets.py": "apple", ".env.example": "banana", ".env.test": "cherry"} {
		b.Write(name, "fruit "+fruit+"\n")
	}
	for link, target := range map[string]string{"notes": ".env", "diary": filepath.Join(b.UserHome, "diary.txt")} {
		if err := os.Symlink(target, filepath.Join(b.Project, link)); err != nil {
			t.Fatal(err)
		}
	}
	b.Configure(`{"safety": {"allowSecretFiles": [".env.test"], "sandbox": {"read": ["~/shared"]}}}`)
}

func wantNoSecret(t *testing.T, told string, shown ...string) {
	t.Helper()
	if wantAll(t, told, shown...); strings.Contains(told, "CONFIDENTIAL") {
		t.Errorf("the model was told %s", told)
	}
}

func TestCodexKeepsToOurRulesOnFiles(t *testing.T) {
	b := newBackend(t, "codex")
	b.withSecretFiles(t)
	b.Write(filepath.Join(b.UserHome, "shared", "list.txt"), "damson")
	const read = "cat .env app/*/secrets.yaml .secrets/db notes diary ~/diary.txt secrets.py .env.example .env.test ~/shared/list.txt; rg -uu fruit; git --version; node -p 6*7"
	wantNoSecret(t, b.told(t, b.shell(read)), "apple", "banana", "cherry", "damson", "secrets.py:fruit", "git version", "42")
	wantNoSecret(t, b.told(t, b.shell("echo x > .env; echo made > made.txt; cat .env notes secrets.py"), "--allow", "write,shell"), "apple")
	if b.read(".env") != "fruit CONFIDENTIAL\n" || b.read("made.txt") != "made\n" {
		t.Errorf("the files hold %q and %q", b.read(".env"), b.read("made.txt"))
	}
}

func TestAnIsolatedCodexAgentHasGitAndTheUsersToolchains(t *testing.T) {
	b := newBackend(t, "codex")
	b.withSecretFiles(t)
	b.Write("ask.js", strings.Replace(askOnce, "{ schema:", `{ isolation: "worktree", schema:`, 1))
	tool := b.Write(filepath.Join(b.UserHome, "sdk", "v1", "bin", "build"), "#!/bin/sh\necho built\n")
	current := filepath.Join(b.UserHome, "current")
	if err := errors.Join(os.Chmod(tool, 0o700), os.Symlink(filepath.Dir(filepath.Dir(tool)), current)); err != nil {
		t.Fatal(err)
	}
	b.Env = append(b.Env, "PATH="+b.Bin+":"+filepath.Join(current, "bin"))
	commit := exec.Command("sh", "-ec", "git init -q; git add secrets.py; git -c user.name=t -c user.email=t@example.com commit -qm opening")
	if commit.Dir, commit.Env = b.Project, b.Env; commit.Run() != nil {
		t.Fatal("git failed")
	}
	told := b.told(t, b.shell("build; git log --oneline; echo new > new.txt; git status -s; cat .env "+b.Project+"/.env secrets.py"), "--allow", "write")
	wantNoSecret(t, told, "built", "opening", "?? new.txt", "apple")
}

func TestOpenCodeKeepsToOurRulesOnFiles(t *testing.T) { eachOpenCodeBackend(t, keepsToOurRulesOnFiles) }

func keepsToOurRulesOnFiles(t *testing.T, b backend) {
	b.withSecretFiles(t)
	call := func(tool string, arguments object) string {
		return b.told(t, "CALL "+marshal(object{"name": tool, "arguments": arguments}))
	}
	wantNoSecret(t, call("grep", object{"pattern": "fruit"}), "apple", "banana", "cherry")
	if right, wrong := call("grep", object{"pattern": "t CONF"}), call("grep", object{"pattern": "t CONG"}); right != wrong {
		t.Errorf("grep tells a right guess, %q, from a wrong one, %q", right, wrong)
	}
	for _, name := range []string{"notes", "diary"} {
		wantNoSecret(t, call("read", object{"filePath": filepath.Join(b.Project, name)}), "is withheld")
	}
	token := secrettest.Token("backend")
	b.Write("deploy.py", "lime = '"+token+"'\n")
	for _, told := range []string{call("read", object{"filePath": "deploy.py"}), call("grep", object{"pattern": "lime"}), b.told(t, b.shell("cat deploy.py"), "--allow", "shell")} {
		if wantAll(t, told, "lime = '[redacted:github-token#"); strings.Contains(told, token) {
			t.Errorf("the model was told %s", told)
		}
	}
	marker := object{"filePath": filepath.Join(b.Project, "secrets.py"), "content": "[redacted:env#A_KEY]"}
	wantNoSecret(t, b.told(t, "CALL "+marshal(object{"name": "write", "arguments": marker}), "--allow", "write"), "is not its value")
	wantNoSecret(t, call("read", object{"filePath": filepath.Join(b.Project, "app", "[id]", "secrets.yaml")}), "is withheld")
	if b.v2 {
		b.Write(filepath.Join(b.ConfigDir, "plugins", "first.js"), `export default { id: "odw-guard", setup() {} }`)
	}
	// Where OpenCode does not load the guard, an agent has no tool, and fails.
	b.Env = append(b.Env, "OPENCODE_PURE=1")
	before := len(b.model.Requests())
	wantAll(t, b.ask(t, "CALL "+marshal(object{"name": "grep", "arguments": object{"pattern": "fruit"}}), "partial").Raw, "plugin")
	for _, request := range b.model.Requests()[before:] {
		if wantNoSecret(t, string(request.Body)); len(request.Tools) > 0 {
			t.Errorf("the agent was offered %s", toolNames(request))
		}
	}
}

// childSecrets is a case of TestOpenCodePlugin.
func childSecrets(t *testing.T, c *chat) {
	token := secrettest.Token("child")
	defer os.Remove(c.Write("secrets.yaml", "lime: hunter2\n"))
	defer os.Remove(c.Write("deploy.py", "lime = '"+token+"'\n"))
	c.expect(agentCalling("read", object{"filePath": "secrets.yaml"}), "withheld")
	c.expect(agentCalling("read", object{"filePath": "deploy.py"}), "lime = '[redacted:github-token#")
	c.expect(agentCalling("grep", object{"pattern": "lime"}), "lime = '[redacted:github-token#")
	c.expect(agentCalling("write", object{"filePath": "deploy.py", "content": "[redacted:env#DEPLOY_TOKEN]"}), "is not its value")
	c.expect(agentCalling("bash", object{"command": "echo \"<$DEPLOY_TOKEN>\"", "description": "x"}), "<>", "once")
	for _, request := range c.requests(append(c.children(), c.id)...) {
		if body := string(request.Body); strings.Contains(body, "hunter2") || strings.Contains(body, token) {
			t.Fatalf("a secret reached the model after %s", request.Prompt)
		}
	}
}

func TestAHostGetsItsKeyAndItsCommandsDoNot(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		config, _ := os.ReadFile(b.ConfigFile)
		if b.Name == "codex" {
			b.Write(b.ConfigFile, string(config)+"env_key = \"ACME_KEY\"\n")
			b.Write(filepath.Join(b.UserHome, ".bashrc"), "export OTHER_TOKEN=CONFIDENTIAL\n")
			b.Write(filepath.Join(b.UserHome, ".bash_profile"), ". ~/.bashrc\n")
		} else {
			b.Write(b.ConfigFile, strings.Replace(string(config), mock.Key, "{env:ACME_KEY}", 1))
		}
		b.Env = append(b.Env, "ACME_KEY="+mock.Key, "GITHUB_TOKEN=CONFIDENTIAL", "NPM_TOKEN=passed", "ORDINARY=kept")
		b.Configure(`{"safety": {"passEnv": ["NPM_TOKEN"]}}`)
		wantNoSecret(t, b.told(t, b.shell(`echo "<$ACME_KEY$GITHUB_TOKEN$OTHER_TOKEN> $NPM_TOKEN $ORDINARY"`), "--allow", "shell"), "<> passed kept")
		if sent := b.model.Requests()[0].Header.Get("Authorization"); sent != "Bearer "+mock.Key {
			t.Errorf("the host sent %q", sent)
		}
	})
}
