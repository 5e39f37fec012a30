package engine_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"odw-wasm/hostbridge/test/providertest"
)

// byPrompt answers the named prompts each in its own way, and echoes the rest.
func byPrompt(answers map[string]func(request) response) func(request) response {
	return func(asked request) response {
		if answer := answers[asked.Prompt]; answer != nil {
			return answer(asked)
		}
		return echo(asked)
	}
}

// useCommand adds the model cli/default, which is a shell script, and the combo both, which tries it before mock/m.
func (r *rig) useCommand(source string) {
	r.Configure(fmt.Sprintf(`{
		"providers": {
			"mock": {"adapter": "openai-chat", "baseUrl": %q, "apiKey": %q, "models": ["m"], "liveModels": false},
			"cli": {"adapter": "command", "command": ["bash", "-c", %q], "models": ["default"]}},
		"combos": {"both": {"targets": [{"provider": "cli", "model": "default"}, {"provider": "mock", "model": "m"}]}},
		"models": {"default": "cli/default"}
	}`, r.mock.BaseURL("openai-chat"), providertest.Key, source))
}

func TestAnAgentThatChangesNothingMoreLeavesLaterCallsFinished(t *testing.T) {
	r := newRig(t, byPrompt(map[string]func(request) response{
		"edit": using("write_file", `{"path":"a.txt","content":"x"}`, "run_bash", `{"command":"true"}`),
	}))
	first := r.run(`await agent("edit"); return agent("review")`, "--allow", "write").is("partial", "")
	for range 2 {
		r.sent()
		r.resume(first.id).is("partial", "")
		r.wantSent("edit")
	}
}

func TestARetriedBranchIsNotStaleForAnotherBranchsOldEdit(t *testing.T) {
	r := newRig(t, failing("look"))
	first := r.run(`await agent("look"); await tools.write_file("a.txt", "a"); await agent("sum")
		await tools.write_file("b.txt", "b")`, "--allow", "write").is("partial", "")
	r.Write("branches.js", meta+`const write = tools.write_file("b.txt", "b")
		await agent("look"); await tools.write_file("a.txt", "a"); await write
		return agent("sum")`)
	r.answerWith(echo)
	r.sent()
	r.resume(first.id, "--script", "branches.js").is("completed", `"re: sum"`)
	r.wantSent("look")
	r.resume(first.id).is("completed", `"re: sum"`)
	r.wantSent()
}

func TestACallIsNotAnsweredFromBeforeAnEditThatNowComesFirst(t *testing.T) {
	r := newRig(t, echo)
	r.Write("a.txt", "old")
	const edit = `await tools.write_file("a.txt", "new"); return tools.read_file("a.txt")`
	first := r.run(`await tools.read_file("a.txt"); `+edit, "--allow", "write").is("completed", `"new"`)
	r.Write("flow.js", meta+edit)
	r.resume(first.id, "--script", "flow.js").is("completed", `"new"`)
}

func TestAnEditStillCountsAfterAnotherPause(t *testing.T) {
	r := newRig(t, reading)
	r.Write("a.txt", "old")
	first := r.run(`await agent("b.txt"); return agent("a.txt")`, "--allow", "write").is("completed", `"1\told"`)
	r.Write("flow.js", meta+`await agent("b.txt"); await tools.write_file("a.txt", "x"); return agent("a.txt")`)
	r.resume(first.id, "--script", "flow.js", "--max-agents", "1").is("paused", "")
	r.sent()
	r.resume(first.id, "--max-agents", "2").is("completed", `"1\tx"`)
	r.wantSent("a.txt")
}

func TestACommandCutByACrashIsNotRunAgainAfterAnEdit(t *testing.T) {
	r := newRig(t, using("run_bash", `{"command":"echo ran >> log; [ -e a.txt ] || sleep 600"}`), "bash", "sleep")
	r.Write("flow.js", meta+`return agent("deploy")`)
	command := r.start("run", "flow.js", "--allow", "write,shell")
	r.await("the command", func() bool { return r.file("log") != "" })
	_ = command.Process.Kill()
	_ = command.Wait()
	r.Write("flow.js", meta+`await tools.write_file("a.txt", "x"); return agent("deploy")`)
	if r.resume(r.newest(), "--script", "flow.js").is("completed", ""); r.file("log") != "ran\n" {
		t.Errorf("log is %q", r.file("log"))
	}
}

func TestARefusalStandsUntilItsPermissionIsGiven(t *testing.T) {
	r := newRig(t, using("write_file", `{"path":"a.txt","content":"x"}`, "run_bash", `{"command":"true"}`), "bash")
	first := r.run(`return agent("edit")`, "--allow", "shell").is("partial", "")
	r.resume(first.id).is("partial", "").says("--allow write")
	r.resume(first.id, "--allow", "write").is("completed", "")
	if asked := r.mock.Requests(); !strings.Contains(string(asked[len(asked)-1].Body), "granted what was refused") {
		t.Error("the model was not told to try again")
	}
}

func TestAnActionThatWasStoppedAtItsQuestionIsDoneOnResume(t *testing.T) {
	r := newRig(t, using("write_file", `{"path":"a.txt","content":"x"}`))
	id := r.detach(`return agent("edit")`)
	r.awaitStatus(id, "waiting")
	r.cli("stop", id)
	r.cli("result", id, "--wait").is("cancelled", "")
	r.resume(id, "--allow", "write").is("completed", `"Wrote a.txt."`)
}

func TestAPauseBeforeASchemaCorrectionKeepsTheAgentsWork(t *testing.T) {
	r := newRig(t, echo, "bash", "cat")
	r.useCommand(`if [[ $(cat) == *"already done"* ]]; then echo '{"n": 1}'; else echo ran >> log; printf 'prose %.0s' {1..3000}; fi`)
	first := r.run(`return agent("work", { schema: { n: "number" } })`, "--allow", "shell", "--max-tokens", "9000").is("paused", "")
	r.resume(first.id).is("paused", "")
	if r.resume(first.id, "--max-tokens", "100000").is("completed", `{"n":1}`); r.file("log") != "ran\n" {
		t.Errorf("log is %q", r.file("log"))
	}
}

func TestSchemaTriesAreCountedAcrossAPauseAndAfreshAfterAFailure(t *testing.T) {
	r := newRig(t, costing(40, 400))
	first := r.run(`return agent("a", { schema: { n: "number" }, tools: [] })`, "--max-tokens", "1100").is("paused", "")
	r.resume(first.id, "--max-tokens", "100000").is("failed", "")
	r.wantSent("a", "a", "a", "a", "a")
	r.resume(first.id).is("failed", "")
	r.wantSent("a", "a", "a", "a", "a")
}

func TestAKeptWorktreeIsStillReportedAfterAResume(t *testing.T) {
	r := newRig(t, using("write_file", `{"path":"new.txt","content":"x"}`), "git")
	r.Write("a.txt", "a")
	r.commitAll()
	first := r.run(`await agent("edit", { isolation: "worktree" })`, "--allow", "write").is("completed", "")
	r.resume(first.id).is("completed", "").says("1 isolated agent changed 1 file")
}

func TestStoppingADeadRunClosesItsQuestion(t *testing.T) {
	r := newRig(t, echo)
	r.Write("flow.js", meta+`await tools.write_file("a.txt", "x")`)
	worker := r.Command("worker")
	worker.Stdin = strings.NewReader(`{"request": {"workflow": "flow.js"}, "wait": true}`)
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	r.await("the question", func() bool { return r.cli("list").json.Get("0.status").Str == "waiting" })
	_ = worker.Process.Kill()
	_ = worker.Wait()
	r.cli("stop", r.newest()).has("status", `"cancelled"`).has("question", "")
}

func (r *rig) useCombo(fields string) {
	r.Configure(fmt.Sprintf(`{
		"providers": {"mock": {"adapter": "openai-chat", "baseUrl": %q, "apiKey": %q, "models": ["m", "small"], "liveModels": false,
			"reasoningEfforts": ["low", "high"]}},
		"combos": {"both": {%s "targets": [{"provider": "mock", "model": "m"}, {"provider": "mock", "model": "small"}]}},
		"models": {"default": "combo/both"}
	}`, r.mock.BaseURL("openai-chat"), providertest.Key, fields))
}

func TestOneDeadMemberOfAComboDoesNotEndTheRun(t *testing.T) {
	var tries atomic.Int32
	r := newRig(t, func(asked request) response {
		if asked.Model == "small" {
			return response{Status: 401, Body: "Incorrect API key"}
		} else if tries.Add(1) <= 2 {
			return response{Status: 502}
		}
		return echo(asked)
	})
	r.useCombo("")
	r.run(`return agent("a")`).is("completed", `"re: a"`)
}

func TestACombosDefaultEffortApplies(t *testing.T) {
	r := newRig(t, func(asked request) response {
		return response{Text: fmt.Sprint(strings.Contains(string(asked.Body), `"reasoning_effort":"high"`))}
	})
	r.useCombo(`"defaultEffort": "high",`)
	r.run(`return [await agent("a"), await agent("b", { effort: "low" })]`).is("completed", `["true","false"]`)
}

func TestAComboDoesNotRepeatWhatAFailedAgentBackendBegan(t *testing.T) {
	r := newRig(t, echo, "bash")
	r.useCommand(`echo ran >> log; echo "503 Service Unavailable" >&2; exit 1`)
	r.run(`return agent("deploy", { model: "combo/both" })`, "--allow", "shell").is("partial", "null")
	r.wantSent()
}
