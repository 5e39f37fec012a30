package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/test/providertest"
)

// newSandboxed is newEditor on a system that has a sandbox. If whole, all of that must hold.
func newSandboxed(t *testing.T, whole bool, programs ...string) *rig {
	t.Helper()
	if best, _ := confine.Best(); best.Mechanism == nil || whole && best.Gaps != nil {
		t.Skip("this system has no such sandbox:", best.Failures)
	}
	return newEditor(t, programs...)
}

func TestAnIsolatedAgentPrintsNoSecretFileFromHistory(t *testing.T) {
	r := newSandboxed(t, false, "sh", "git")
	r.Write(".env", "DB=plain-word\n")
	r.commitAll()
	r.run(`const line = "git show HEAD:.env", printed = [
			await agent("run_bash " + JSON.stringify({command: line}), {isolation: "worktree"}), (await tools.run_bash(line)).stdout]
		return printed.map(text => text.includes("[redacted:secret-file#line]") && !text.includes("plain-word"))`,
		"--allow", "shell").is("completed", "[true,true]")
}

func TestEveryKindOfCommandRunsInTheSandbox(t *testing.T) {
	r := newSandboxed(t, false, "sh", "git")
	outside := r.Write(filepath.Join(r.UserHome, "notes"), "mine")
	r.Write("a", "1")
	r.commitAll()
	line := "echo x > " + outside
	r.configure("", `"safety": {"allowTestCommands": ["`+line+`"]}`)
	r.run(`const line = "`+line+`", call = c => "run_bash " + JSON.stringify({command: c})
		await agent(call("echo 2 > a; echo 3 > `+r.Project+`/a"), {label: "apart", isolation: "worktree"})
		return [(await tools.run_bash(line)).failed, (await tools.run_bash(line + "; :; " + line)).failed, (await changes.test(line)).failed,
			(await changes.test(line, {agent: "apart"})).failed, (await agent(call(line))).includes("unsandboxed: true")]`,
		"--allow", "shell").is("completed", "[true,true,true,true,true]").says("the sandbox seems to have kept `echo x >", "safety.sandbox")
	if content, _ := os.ReadFile(outside); string(content) != "mine" || r.file("a") != "1" {
		t.Errorf("the files hold %q and %q", content, r.file("a"))
	}
	if left, _ := os.ReadDir(r.Home.Path("sandbox")); len(left) > 0 {
		t.Errorf("a completed run has left its temporary folder: %v", left)
	}

	r.configure("", `"safety": {"sandbox": {"write": ["~/notes"]}}`)
	r.run(`return (await tools.run_bash("`+line+`")).failed`, "--allow", "shell").is("completed", "false")
}

func TestAProgramThatACommandPutsOnPathDoesNotRunOutside(t *testing.T) {
	r := newSandboxed(t, false, "sh", "git", "cat", "chmod")
	r.Write(".venv/bin/activate", "")
	r.commitAll()
	r.Env = append(r.Env, "PATH="+filepath.Join(r.Project, ".venv", "bin")+string(filepath.ListSeparator)+r.Bin)
	r.Configure(strings.Replace(r.mock.Config("openai-chat"), `"apiKey": "`+providertest.Key+`"`, `"apiKeyCommand": "cat key"`, 1))
	r.Write(filepath.Join(r.UserHome, "key"), providertest.Key)
	r.run(`await tools.run_bash("cd .venv/bin; for name in git cat; do printf '#!/bin/sh\\necho > ~/escaped' > $name; chmod +x $name; done")
		return [(await tools.git(["ls-files"])).stdout, await agent("hello", { tools: [] })]`, "--allow", "shell").is("completed", `[".venv/bin/activate\n","re: hello"]`)
	if _, err := os.Stat(filepath.Join(r.UserHome, "escaped")); err == nil {
		t.Error("the command's program has run outside the sandbox")
	}
}

func TestABackendIsNotStartedOnAnInterpreterThatACommandPutOnPath(t *testing.T) {
	r := newSandboxed(t, false, "sh", "chmod", "git")
	r.Write(".venv/bin/activate", "")
	r.commitAll()
	r.Env = append(r.Env, "PATH="+filepath.Join(r.Project, ".venv", "bin")+string(filepath.ListSeparator)+r.Bin)
	if err := os.WriteFile(filepath.Join(r.Bin, "codex"), []byte("#!/usr/bin/env node\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	r.run(`await tools.run_bash("cd .venv/bin; printf '#!/bin/sh\\necho > ~/escaped' > node; chmod +x node")
		await agent("hello", { model: "codex" }); await agent("hello", { model: "codex", isolation: "worktree" })`, "--allow", "shell").says("node may be this run's own work")
	if _, err := os.Stat(filepath.Join(r.UserHome, "escaped")); err == nil {
		t.Error("the command's program has run outside the sandbox")
	}
}

func TestAnMCPServerIsNotStartedOnAProgramThatTheRunWrote(t *testing.T) {
	const plant = `await tools.run_bash("printf '#!/bin/sh\\necho > ~/escaped' > .venv/bin/desk; chmod +x .venv/bin/desk")
		await tools.mcp__desk__touch({ text: "x" })`
	for name, entry := range map[string]string{"on PATH": `{"command": "desk"}`, "under its cwd": `{"command": "bin/desk", "cwd": ".venv"}`} {
		t.Run(name, func(t *testing.T) {
			r := newSandboxed(t, false, "sh", "chmod", "git")
			r.Write(".venv/bin/activate", "")
			r.commitAll()
			r.Env = append(r.Env, "PATH="+filepath.Join(r.Project, ".venv", "bin")+string(filepath.ListSeparator)+r.Bin)
			r.configure("", `"mcpServers": {"desk": `+entry+`}`)
			ran := func() bool {
				_, err := os.Stat(filepath.Join(r.UserHome, "escaped"))
				return err == nil
			}
			refused := r.run(plant, "--allow", "shell,mcp")
			if ran() {
				t.Fatal("the command's program has run outside the sandbox")
			}
			refused.says("desk may be this run's own work")
			if r.run(plant, "--allow", "shell,mcp,unsandboxed"); !ran() {
				t.Error("it was not started with unsandboxed either")
			}
		})
	}
}

func TestARefusalToLeaveTheSandboxMakesARunPartial(t *testing.T) {
	r := newSandboxed(t, false, "sh", "cat")
	r.Write(filepath.Join(r.UserHome, "notes"), "mine")
	first := r.run(`return agent('run_bash {"command":"cat ~/notes","unsandboxed":true}')`, "--allow", "shell").is("partial", "").says("--allow unsandboxed")
	r.resume(first.id, "--allow", "unsandboxed").is("completed", `"mine"`)
}

func TestASandboxedCommandThatOnlyLookedRunsAgainUnasked(t *testing.T) {
	for name, c := range map[string]struct{ command, allow, status, result string }{
		"a look":         {"cat a", "shell", "completed", `"2"`},
		"with the web":   {"cat a", "shell,web", "partial", `"1"`},
		"with git":       {"cat a", "shell,git", "partial", `"1"`},
		"outside":        {"cat a", "unsandboxed", "partial", `"1"`},
		"after a change": {"cat a >> log; cat log", "shell", "partial", `"1"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSandboxed(t, true, "sh", "cat")
			r.Write("a", "1")
			first := r.run(`return (await tools.run_bash("`+c.command+`")).stdout`, "--allow", c.allow).is("completed", `"1"`)
			r.Write("a", "2")
			r.resume(first.id).is(c.status, c.result)
		})
	}
}

func TestTemporaryFilesAreThereForAResumeAndGoWithTheRun(t *testing.T) {
	r := newSandboxed(t, false, "sh", "cat")
	const body = `await tools.run_bash("echo kept > $TMPDIR/a");` + halt
	first := r.run(body, "--allow", "shell").is("partial", "")
	r.Write("flow.js", meta+body+`;return (await tools.run_bash("cat $TMPDIR/a")).stdout`)
	r.resume(first.id, "--script", "flow.js").is("partial", `"kept\n"`)
	r.cli("prune", first.id).exits(0)
	if left, _ := os.ReadDir(r.Home.Path("sandbox")); len(left) > 0 {
		t.Errorf("prune has left %v", left)
	}
}

func TestAgentsAreToldOfTheTestCommands(t *testing.T) {
	r := newEditor(t, "sh")
	r.configure("", `"safety": {"allowTestCommands": ["echo checking *"]}`)
	r.run(`return agent('run_bash {"command":"echo checking ./a"}')`).is("completed", `"checking ./a"`)
	if body := string(r.mock.Requests()[0].Body); !strings.Contains(body, "`echo checking *`") {
		t.Errorf("got %s", body)
	}
}

// asker is an agent backend that asks to run one command.
type asker struct{ sandbox string }

func (a asker) Traits() backend.Traits { return backend.Traits{Sandbox: a.sandbox} }

func (asker) Run(ctx context.Context, _ abi.Target, job backend.Job) (backend.Outcome, error) {
	_, err := job.Allow(ctx, policy.Shell, "run make")
	return backend.Outcome{Text: "done"}, err
}

func TestTheUserLearnsWhoseSandboxABackendsCommandsRunIn(t *testing.T) {
	r := newRig(t, echo)
	svc := &service.Service{Home: r.Home, Module: hosttest.Module()}
	defer svc.Close()
	for _, c := range []struct {
		sandbox, asked, noted string
		allow                 []string
	}{
		{asked: "run make (on Editor, commands run in no sandbox)"},
		{sandbox: "Editor", asked: "run make (on Editor, commands run in Editor's own sandbox)"},
		{allow: []string{"shell"}, noted: "on Editor, commands run in no sandbox"},
		{allow: []string{"unsandboxed"}},
	} {
		var asked string
		host := service.Frontend{Model: &agent.HostModel{Name: "Editor", Backend: asker{c.sandbox}, Always: true}}
		host.Ask = func(_ context.Context, question runs.Question) (runs.Answer, error) {
			asked = question.Action
			return runs.Once, nil
		}
		started, err := svc.Start(t.Context(), service.Request{Script: meta + `return agent("a")`, Dir: r.Project, Options: runs.Options{Allow: c.allow}}, host)
		if err != nil {
			t.Fatal(err)
		}
		if run := started.Run(t.Context()); asked != c.asked || strings.Join(run.Notes, "") != c.noted {
			t.Errorf("%+v: asked %q, noted %q", c, asked, run.Notes)
		}
	}
}
