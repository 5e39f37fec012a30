package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/tools/sandbox"
)

func special(kind, access string) object {
	return object{"path": object{"type": "special", "value": object{"kind": kind}}, "access": access}
}

func (r *rig) rule(name, access string) object {
	if strings.Contains(name, "*") {
		return object{"path": object{"type": "glob_pattern", "pattern": filepath.Join(r.Project, name)}, "access": access}
	}
	return object{"path": object{"type": "path", "path": filepath.Join(r.Project, name)}, "access": access}
}

// inProfile is inCodex with a permission profile, as Codex sends one.
func (r *rig) inProfile(mode string, entries ...object) {
	r.inCodex(mode)
	r.meta["codex/sandbox-state-meta"].(object)["permissionProfile"] = object{
		"type": "managed", "network": "restricted", "file_system": object{"type": "restricted", "entries": entries},
	}
}

// inWorkspace adds rules to those of Codex's workspace-write mode.
func (r *rig) inWorkspace(more ...object) {
	own := r.rule(".agents", "read")
	own["missing_path_behavior"] = "skip"
	r.inProfile("workspace-write", append(more, special("root", "read"), r.rule(".", "write"), special("slash_tmp", "write"), special("tmpdir", "write"), own)...)
}

// trying is a script that gives "yes" or "no" for each call.
func trying(calls ...string) object {
	return object{"script": meta + `const said = [];
		for (const call of [async () => ` + strings.Join(calls, ", async () => ") + `]) said.push(await call().then(() => "yes", () => "no"));
		return said.join(" ");`}
}

func reads(name string) string  { return `tools.read_file("` + name + `")` }
func writes(name string) string { return `tools.write_file("` + name + `", "x")` }

func newProfileRig(t *testing.T) *rig {
	r, _ := newRig(t, nil, "sh", "bash", "git")
	r.Configure(`{"providers": {"codex": {"command": ["sh"]}, "opencode": {"command": ["sh"]}}, "safety": {"allow": ["write", "shell"]}}`)
	for _, name := range []string{"open.txt", "docs/a.txt", "private/plan.txt", "private/shared/a.txt", "staff/ann.pay"} {
		r.Write(name, "words of "+name)
	}
	r.Write("private/flow.js", meta+`return "ran";`)
	return r
}

func TestOurToolsKeepToCodexsProfile(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	r.inWorkspace(r.rule("private", "deny"), r.rule("private/shared", "write"), r.rule("**/*.pay", "deny"), r.rule("docs", "read"))
	for want, run := range map[string]object{
		"yes yes yes yes yes": trying(reads("open.txt"), reads("docs/a.txt"), reads("private/shared/a.txt"), writes("private/shared/b.txt"), writes("private2.txt")),
		"no no no no no no":   trying(reads("private/plan.txt"), reads("staff/ann.pay"), writes("private/b"), writes("new.pay"), writes("docs/b"), writes("DOCS/b")),
		"no no":               trying(`tools.edit_file("docs/a.txt", "words", "x")`, `workflow({ scriptPath: "private/flow.js" })`),
	} {
		r.finish(r.call("odw_run", run)).has("Result:\n" + want)
	}
	found := r.finish(r.call("odw_run", object{"script": meta + `return [await tools.glob("**/*"), await tools.search("words")];`})).has("words of open.txt").text
	if strings.Contains(found, "plan.txt") || strings.Contains(found, "words of staff") {
		t.Errorf("got %s", found)
	}
	r.call("odw_run", object{"name": "private/flow.js"}).refuses("withheld")
	r.call("odw_run", object{"script": askOnce, "cwd": "private"}).refuses("denies reading")

	// What no rule gives is denied.
	r.inProfile("workspace-write", special("minimal", "read"), r.rule(".", "read"), r.rule("docs", "write"))
	r.finish(r.call("odw_run", trying(reads("open.txt"), writes("b"), writes("docs/b")))).has("Result:\nyes no yes")
	r.inProfile("workspace-write", special("root", "read"), r.rule("docs", "write"))
	r.finish(r.call("odw_run", trying(writes("b"), writes("docs/b")))).has("Result:\nno yes")
	r.inProfile("read-only", special("minimal", "read"))
	r.call("odw_run", object{"script": askOnce}).refuses("denies reading")

	// Codex reports these as full access.
	r.inProfile("danger-full-access", special("root", "write"), r.rule("**/*.pay", "deny"))
	r.meta["codex/sandbox-state-meta"].(object)["permissionProfile"].(object)["network"] = "enabled"
	r.finish(r.call("odw_run", trying(writes("b"), reads("staff/ann.pay"), `tools.run_bash("echo hi")`))).has("Result:\nyes no no")
	r.inProfile("danger-full-access", special("root", "write"))
	r.finish(r.call("odw_run", trying(writes("b"), `tools.run_bash("echo hi", { unsandboxed: true })`))).has("Result:\nyes no")
}

func TestARefusalByCodexsSandboxIsNotBlamedOnTheUser(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	r.inWorkspace(r.rule("**/*.pay", "deny"))
	got := r.finish(r.call("odw_run", object{"script": meta + `return changes.test("true")`}))
	got.refuses("Codex's limits on this run keep the shell permission", "do not resume it as it is", "--allow shell` in a terminal")
	if strings.Contains(got.text, "resume with permissions") {
		t.Errorf("it advises a resume that would be refused again:\n%s", got.text)
	}
}

func TestOnlySandboxedCommandsRunInCodexsWorkspace(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	if !sandbox.CanStandIn(r.Home) {
		t.Skip("this system's sandbox cannot hold Codex's rules")
	}
	r.Configure(`{"providers": {"codex": {"command": ["sh"]}, "own": {"adapter": "command", "command": ["sh", "-c", "echo ran"]}}, "safety": {"allow": ["unsandboxed"]}}`)
	r.inWorkspace()
	r.finish(r.call("odw_run", trying(`tools.run_bash("echo hi")`, `tools.run_bash("echo hi", { unsandboxed: true })`,
		`(await tools.run_bash("mkdir -p .agents; echo > .agents/a")).failed && Promise.reject()`, `(await agent("a", { model: "own/m" })).length`))).has("Result:\nyes no no no")
}

func TestWhatCodexKeepsReadOnlyByItselfStaysSo(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	r.Write(".agents/a.md", "words")
	r.inWorkspace()
	r.finish(r.call("odw_run", trying(writes("b"), reads(".agents/a.md"), writes(".agents/a.md"), writes(".Agents/b.md")))).has("Result:\nyes yes no no")
}

func TestCodexsProfileHoldsThroughLinks(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	linked := filepath.Join(r.UserHome, "linked")
	for link, target := range map[string]string{linked: r.Project, filepath.Join(r.Project, "short"): "private"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	r.Project = linked
	r.inWorkspace(r.rule("private", "deny"), r.rule("**/*.pay", "deny"))
	r.finish(r.call("odw_run", trying(writes("b"), reads("private/plan.txt"), reads("short/plan.txt"), reads("staff/ann.pay")))).has("Result:\nyes no no no")
}

func TestCodexsProfileHoldsInGitAndRulesOutWorktrees(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	for _, words := range []string{"init", "add .", "-c user.name=n -c user.email=n@example.com commit -m first"} {
		git := exec.Command("git", strings.Fields(words)...)
		git.Dir, git.Env = r.Project, r.Env
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	shows := trying(`tools.git("show", "HEAD:open.txt")`, `tools.git("show", "HEAD:private/plan.txt")`)
	r.inWorkspace(r.rule("private", "deny"))
	r.finish(r.call("odw_run", shows)).has("Result:\nyes no")
	r.finish(r.call("odw_run", object{"script": meta + `return agent("a", { isolation: "worktree" });`})).refuses("status: paused", "copies in a worktree")
	r.inWorkspace(r.rule(".git", "deny"))
	r.finish(r.call("odw_run", shows)).has("Result:\nno no")
}

func TestWhatCannotBeHeldToCodexsProfileDoesNotRun(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	for _, entry := range []object{special("a_new_place", "deny"), r.rule("docs", "append"), r.rule("*.md", "read"), r.rule("[id]", "deny")} {
		r.inWorkspace(entry)
		r.call("odw_run", object{"script": askOnce}).refuses("nothing was started", "permission profile")
	}
	if len(r.runs()) > 0 {
		t.Errorf("the runs are %v", r.runs())
	}
	elsewhere := object{"script": meta + `return agent("a", { model: "opencode", retries: 0 });`}
	r.inWorkspace(r.rule("private", "deny"))
	r.finish(r.call("odw_run", elsewhere)).refuses("status: paused", "cannot be held to them")
	r.inWorkspace()
	if got := r.finish(r.call("odw_run", elsewhere)).text; strings.Contains(got, "profile") {
		t.Errorf("a default mode got %s", got)
	}
}

func TestOnlyCodexLiftsItsProfile(t *testing.T) {
	t.Parallel()
	r := newProfileRig(t)
	run := trying(reads("private/plan.txt"), writes("docs/b"))
	resume := func(id string) { r.Run("resume", id, "--allow", "write,shell", "--yes") }
	gives := func(id, want string) {
		t.Helper()
		r.finish(r.call("odw_result", object{"workflowId": id})).has("Result:\n" + want)
	}
	r.inWorkspace(r.rule("private", "deny"), r.rule("docs", "read"))
	id := r.finish(r.call("odw_run", run)).has("no no").id()
	resume(id)
	gives(id, "no no")
	r.inWorkspace()
	r.call("odw_control", object{"workflowId": id, "action": "resume"})
	gives(id, "yes yes")

	// A default mode has no rules to keep, so the user's word lifts it.
	r.inProfile("read-only", special("root", "read"))
	id = r.finish(r.call("odw_run", run)).has("yes no").id()
	resume(id)
	gives(id, "yes yes")
}

func TestNothingSavedIsLoadedFromAFolderThatCodexDenies(t *testing.T) {
	t.Parallel()
	r, model := newRig(t, echo)
	r.Write(".odw/workflows/hidden.js", `export const meta = { name: "hidden", description: "A kiwi" }; return "kiwi"`)
	r.Write(".odw/agents/spy.md", "---\nname: spy\n---\nA kiwi")
	r.inWorkspace(r.rule(".odw", "deny"))
	r.call("odw_run", object{"name": "hidden"}).refuses("no workflow named")
	r.finish(r.call("odw_run", object{"script": meta + `return workflow("hidden")`})).refuses("no workflow named")
	r.finish(r.call("odw_run", object{"script": meta + `return agent("a", { agentType: "spy", model: "mock/m" })`})).has("no agent type")
	if listed := r.call("odw_list", object{}).text; strings.Contains(listed+model.Requests()[0].System, "kiwi") {
		t.Errorf("got %s", listed)
	}
}
