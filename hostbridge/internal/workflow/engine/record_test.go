package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// halt is an agent that fails until [rig.mend] is called, so that a run can be resumed at a known point.
const halt = `; await agent("halt"); `

// acting has an agent make the tool calls that its prompt lists: a name, a space and the arguments, one call to a line.
func acting(r request) response {
	var calls []string
	if !strings.Contains(r.Prompt, " {") {
		return echo(r)
	}
	for line := range strings.Lines(r.Prompt) {
		if name, arguments, ok := strings.Cut(strings.TrimSpace(line), " {"); ok {
			calls = append(calls, name, "{"+arguments)
		}
	}
	return using(calls...)(r)
}

// newEditor is a rig whose agents act, and whose [halt] fails.
func newEditor(t *testing.T, programs ...string) *rig {
	t.Helper()
	return newRig(t, func(r request) response {
		if r.Prompt == "halt" {
			return response{Status: 400, Body: "no good"}
		}
		return acting(r)
	}, programs...)
}

func (r *rig) mend() {
	r.answerWith(acting)
	r.sent()
}

func (r *rig) remove(name string) {
	r.t.Helper()
	if err := os.Remove(filepath.Join(r.Project, name)); err != nil {
		r.t.Fatal(err)
	}
}

func TestOnlyTheCallsThatReadAChangedFileRunAgain(t *testing.T) {
	r := newRig(t, reading)
	r.Write("a", "1")
	r.Write("b", "2")
	first := r.run(`return parallel(["a", "b", "missing"].map(name => () => agent(name)))`).is("completed", "")
	r.sent()
	r.resume(first.id).is("completed", first.json.Get("result").Raw)
	r.wantSent()

	r.Write("b", "3")
	r.Write("missing", "4")
	r.resume(first.id).is("completed", `["1\t1","1\t3","1\t4"]`).says("changed since the run read them: b, missing", "agent 2 (b)", "agent 3 (missing)")
	r.wantSent("b", "missing")
}

func TestEachKindOfReadIsCheckedOnAResume(t *testing.T) {
	for call, want := range map[string]string{
		`tools.glob("*.txt")`:                                                 `["a.txt","b.txt"]`,
		`(await tools.search("needle", "*.txt")).length`:                      "1",
		`tools.read_file("b.txt").catch(() => "none")`:                        `"needle"`,
		`(await tools.git(["status", "--short", "b.txt"])).stdout`:            `"?? b.txt\n"`,
		`(await changes.test("cat b.txt")).stdout`:                            `"needle"`,
		`(await readChunks("*.txt")).chunks.some(c => /needle/.test(c.text))`: "true",
	} {
		t.Run(call, func(t *testing.T) {
			r := newRig(t, echo, "git", "sh", "cat")
			r.Write("a.txt", "hay")
			r.commitAll()
			first := r.run("return "+call, "--allow", "shell").is("completed", "")
			r.Write("b.txt", "needle")
			r.resume(first.id).is("completed", want).says("changed since the run read them")
		})
	}
}

func TestAResumeInAnotherProjectIsHeldToTheSameRule(t *testing.T) {
	r := newRig(t, reading)
	other := t.TempDir()
	for name, content := range map[string]string{"a": "1", "b": "2", other + "/a": "1", other + "/b": "3"} {
		r.Write(name, content)
	}
	first := r.run(`return [await agent("a"), await agent("b")]`).is("completed", "")
	r.sent()
	r.resume(first.id, "--cwd", other).is("completed", `["1\t1","1\t3"]`)
	r.wantSent("b")
}

func TestARefusedWriteDoesNotReplaceAnEditMadeSince(t *testing.T) {
	for name, body := range map[string]string{
		"an agent":          `return agent('read_file {"path":"a"}\nwrite_file {"path":"a","content":"new"}')`,
		"a new file":        `return agent('write_file {"path":"b","content":"new"}')`,
		"a script":          `await tools.write_file("a", (await tools.read_file("a")) + "!")`,
		"a script's report": `await tools.write_file("a", "report").catch(() => {})`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newEditor(t)
			r.Write("a", "old\n")
			first := r.run(body)
			r.Write("a", "old\nmine\n")
			r.Write("b", "mine\n")
			r.answerWith(func(asked request) response { // it does not look again
				if len(asked.Results()) > 1 {
					return response{Text: "done"}
				}
				return acting(asked)
			})
			if name == "an agent" {
				r.answerWith(echo)
			}
			r.resume(first.id, "--allow", "write")
			if !strings.Contains(r.file("a"), "mine") || r.file("b") != "mine\n" {
				t.Errorf("a holds %q, and b %q", r.file("a"), r.file("b"))
			}
		})
	}
}

func TestAnOutdatedAgentsChangesAreTakenBackBeforeItRunsAgain(t *testing.T) {
	r := newRig(t, func(asked request) response {
		if results := asked.Results(); len(results) == 1 {
			return using("", "", "write_file", `{"path":"`+strings.TrimPrefix(results[0].Text, "1\t")+`","content":"made"}`)(asked)
		}
		return using("read_file", `{"path":"name"}`)(asked)
	})
	r.Write("name", "first")
	first := r.run(`await agent("copy")`, "--allow", "write").is("completed", "")
	r.Write("name", "second")
	r.resume(first.id).is("completed", "").has("changes", `[{"path":"second","status":"added"}]`)
	r.wantFiles("first", "", "second", "made")
}

func TestACommandThatChangesNothingSendsNoAgentAgain(t *testing.T) {
	r := newEditor(t, "sh", "ls")
	r.Write("a", "1")
	const body = `await agent('read_file {"path":"a"}')` + halt
	first := r.run(body, "--allow", "shell").is("partial", "")
	r.mend()
	r.Write("flow.js", meta+`await tools.run_bash("ls");`+body)
	r.resume(first.id, "--script", "flow.js").is("completed", "").has("changes", "")
	r.wantSent("halt")
}

func TestATestWhoseOutputIsTheSameLeavesItsAgentStanding(t *testing.T) {
	r := newEditor(t, "sh", "grep")
	r.configure("", `"safety": {"allowTestCommands": ["grep -c good a"]}`)
	r.Write("a", "good\n")
	first := r.run(`return agent('run_bash {"command":"grep -c good a"}')`).is("completed", "")
	r.sent()
	r.Write("a", "good\nand more\n")
	r.resume(first.id).is("completed", first.json.Get("result").Raw)
	r.wantSent()
	r.Write("a", "bad\n")
	if got := r.resume(first.id).is("completed", "").json.Get("result").Str; !strings.HasPrefix(got, "0") {
		t.Errorf("the result is %q", got)
	}
}

func TestAnOutdatedCommandIsNotRepeatedUnasked(t *testing.T) {
	r := newRig(t, echo, "sh", "cat")
	outside := filepath.Join(t.TempDir(), "log")
	r.Write("a", "1")
	first := r.run(`await tools.run_bash("cat a >> `+outside+`")`, "--allow", "unsandboxed").is("completed", "")
	r.Write("a", "2")
	r.resume(first.id).is("partial", "").says("is outdated, since a changed", "--yes")
	if log, _ := os.ReadFile(outside); string(log) != "1" {
		t.Fatalf("the log holds %q", log)
	}
	r.resume(first.id, "--yes").is("completed", "")
	if log, _ := os.ReadFile(outside); string(log) != "12" {
		t.Errorf("the log holds %q", log)
	}
}

func TestAChangeThatTheScriptNoLongerMakesIsTakenBackAndCanComeBackForFree(t *testing.T) {
	r := newEditor(t)
	r.Write("switch", "on")
	first := r.run(`if (await tools.read_file("switch") === "on") await agent('write_file {"path":"a","content":"made"}')`, "--allow", "write").is("completed", "")
	r.sent()
	r.Write("switch", "off")
	r.resume(first.id).is("completed", "").says("no longer makes its earlier changes to a")
	r.wantFiles("a", "")
	r.Write("switch", "on")
	r.resume(first.id).is("completed", "")
	r.wantFiles("a", "made")
	r.wantSent()
}

func TestWhatTheUserUndidStaysUndone(t *testing.T) {
	for name, undo := range map[string]func(*rig){
		"by command": func(r *rig) { r.cli("undo", "last") },
		"by hand":    func(r *rig) { r.remove("a") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newEditor(t)
			first := r.run(`await agent('write_file {"path":"a","content":"made"}')`+halt, "--allow", "write").is("partial", "")
			r.mend()
			undo(r)
			r.resume(first.id).is("partial", "").says("did to a has since been undone").has("changes", "")
			r.wantFiles("a", "")
			r.wantSent("halt")
		})
	}
}

func TestAllThatManyCommandsChangeAtOnceCanBeUndone(t *testing.T) {
	r := newRig(t, echo, "sh")
	var files []string
	for i := range 24 {
		files = append(files, fmt.Sprint("f", i), fmt.Sprint("old ", i))
		r.Write(files[2*i], files[2*i+1])
	}
	run := r.run("await parallel(Array.from({ length: 24 }, (_, i) => () => tools.run_bash(`echo new > f${i}`)))", "--allow", "shell")
	run.is("completed", "").has("changes.#", "24")
	r.cli("undo", run.id, "--yes").has("changed.#", "24")
	r.wantFiles(files...)
}

func TestAFileIsFoundInAFolderThatIsGivenItsOldTime(t *testing.T) {
	r := newRig(t, echo, "sh", "touch", "sleep")
	r.Write("folder/old", "")
	r.run(`await tools.run_bash("sleep 0.1"); await tools.run_bash("touch -r folder $TMPDIR/time; touch folder/new; touch -r $TMPDIR/time folder")`, "--allow", "shell").
		is("completed", "").has("changes.#.path", `["folder/new"]`)
}

func TestWhatACommandChangedBeforeACrashCanBeUndone(t *testing.T) {
	r := newRig(t, echo, "sh", "sleep")
	r.Write("a", "old")
	r.Write("flow.js", meta+`await tools.run_bash("echo new > a; sleep 2")`)
	process := r.start("run", "flow.js", "--allow", "shell")
	r.await("the change", func() bool { return r.file("a") == "new\n" })
	_ = process.Process.Kill()
	_ = process.Wait()
	r.cli("status", "last").has("changes", `[{"path":"a","status":"modified","presumed":true}]`)
	r.cli("diff", "last").has("files.0.added", "1")
	r.cli("undo", "last").has("left.0.path", `"a"`).has("left.0.presumed", "true")
	r.cli("undo", "last", "--yes").has("changed", `["a"]`)
	r.wantFiles("a", "old")
}

func TestAWriteNeedsSightOfAllThatTheUserHasChanged(t *testing.T) {
	for name, body := range map[string]string{
		"quoted in a prompt": `await agent("edit " + await tools.read_file("a"))`,
		"read in part":       `await agent("wait", { tools: [] }); await tools.read_file("a", 1, 1); await tools.write_file("a", "x").catch(() => {})`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, echo)
			r.Write("a", "one\nlimit 100\n")
			r.answerWith(func(asked request) response {
				if len(asked.Results()) == 0 {
					r.Write("a", "one\nlimit 1\n")
				}
				if asked.Prompt == "wait" {
					return echo(asked)
				}
				return using("write_file", `{"path":"a","content":"two\nlimit 100\n"}`)(asked)
			})
			r.run(body, "--allow", "write")
			r.wantFiles("a", "one\nlimit 1\n")
		})
	}
}

func TestATestInAWorktreeDoesNotVouchForALaterProject(t *testing.T) {
	r := newEditor(t, "git", "sh", "grep")
	r.Write("a", "old")
	r.Write("b", "good")
	r.commitAll()
	first := r.run(isolated+`await edit("A", "a", "old", "new"); return (await changes.test("grep good b", { agent: "A" })).failed`, "--allow", "write,shell").is("completed", "false")
	r.sent()
	r.resume(first.id).is("completed", "false")
	r.wantSent()
	r.Write("b", "bad")
	r.resume(first.id).is("completed", "true")
}

func TestAReadThatRestsOnAPresumedChangeIsNamed(t *testing.T) {
	r := newRig(t, echo, "sh")
	r.Write("a", "old")
	first := r.run(`await tools.read_file("a"); await changes.test("echo new > a")`, "--allow", "shell").is("completed", "")
	r.resume(first.id).is("completed", "").says("a changed while a command ran, after the run had read it")
}
