package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/providertest"
)

var seeds = flag.Int("seeds", 8, "how many random histories to drive")

// The run only ever adds lines, each of which begins with "run-", and makes files whose names do. All else is the user's.
var runsLine = regexp.MustCompile(`(?m)^run-.*\n`)

const projectFiles = 8

// steps are a script's functions. Each takes its own name, a file to change and a file to read, and
// gives what it learned. One that has changed a file says "made LINE in FILE".
const steps = `
let known = ""
const digest = text => [...text].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 1e9, 7)
const ask = (job, options) => agent(JSON.stringify(job), { label: job.name, ...options })
const steps = {
	read: async (name, file, source) => digest(await tools.read_file(source)),
	reader: (name, file, source) => ask({ name, source }),
	informed: (name, file, source) => ask({ name, source, known: digest(known) }),
	test: async (name, file, source) => digest((await changes.test("cat " + source)).stdout),
	copy: async (name, file, source) => (await tools.run_bash("grep -c . " + source + " > " + name)).failed,
	append: async (name, file) => (await tools.write_file(file, await tools.read_file(file) + name + "\n"), "made " + name + " in " + file),
	create: async (name, file, source) => {
		const line = name + " " + digest(await tools.read_file(source))
		await tools.write_file(name, line + "\n")
		return "made " + line + " in " + name
	},
	editor: (name, file, source) => ask({ name, source, edit: file }),
	rewriter: (name, file) => ask({ name, source: file, rewrite: true }),
	isolated: async (name, file, source) => {
		const answer = await ask({ name, source, edit: file }, { isolation: "worktree" })
		return (await changes.merge(name)).left.length > 0 ? "conflict" : answer
	},
	survey: async () => digest(JSON.stringify([await tools.glob("f*"), await tools.search("^(run|user)-", "f*")])),
}
const results = []
async function stage(...calls) {
	results.push(...await Promise.all(calls.map(([kind, ...rest]) => steps[kind](...rest).catch(() => "failed"))))
	known = results.join()
}
`

// play is a model whose answer depends only on its request.
func play(r request) response {
	job, results := gjson.Parse(r.Prompt), r.Results()
	call := func(name string, arguments map[string]string) response {
		encoded, _ := json.Marshal(arguments)
		return response{ToolCalls: []providertest.ToolCall{{ID: fmt.Sprint("c", len(results)), Name: name, Arguments: string(encoded)}}}
	}
	name, source, file := job.Get("name").Str, job.Get("source").Str, job.Get("edit").Str
	if len(results) == 0 {
		return call("read_file", map[string]string{"path": source})
	}
	line := fmt.Sprintf("%s %d", name, crc32.ChecksumIEEE([]byte(r.Prompt+results[0].Text)))
	switch rewrites := job.Get("rewrite").Bool(); {
	case file == "" && !rewrites:
		return response{Text: line}
	case len(results) == 1 && rewrites:
		seen := regexp.MustCompile(`(?m)^ *\d+\t`).ReplaceAllString(results[0].Text, "")
		return call("write_file", map[string]string{"path": source, "content": strings.TrimSuffix(seen, "\n") + "\n" + line + "\n"})
	case len(results) == 1:
		anchor := fmt.Sprintf("%s line %d\n", file, crc32.ChecksumIEEE([]byte(name))%10)
		return call("edit_file", map[string]string{"path": file, "old_string": anchor, "new_string": anchor + line + "\n"})
	case strings.HasPrefix(results[1].Text, "Wrote"):
		return response{Text: "made " + line + " in " + source}
	case strings.HasPrefix(results[1].Text, "Edited"):
		return response{Text: "made " + line + " in " + file}
	}
	return response{Text: "could not"}
}

// history is one random script, and what happens to it. In a calm one, concurrent calls touch different
// files, and the user edits only files that the run has not written, while it is stopped.
type history struct {
	*rig
	random *rand.Rand
	calm   bool

	mu sync.Mutex
	// edits are the user's, and lines all that they have written, by file.
	edits   []func(*rig)
	lines   map[string][]string
	written map[string]bool
}

func (h *history) script() string {
	kinds := strings.Fields("read reader informed test copy append create editor editor rewriter isolated survey")
	script := meta + steps
	for stage := range 2 + h.random.IntN(4) {
		var calls [][]string
		files := h.random.Perm(projectFiles)
		for i := range 1 + h.random.IntN(3) {
			if !h.calm {
				files[2*i], files[2*i+1] = h.random.IntN(3), h.random.IntN(3)
			}
			call := []string{kinds[h.random.IntN(len(kinds))], fmt.Sprintf("run-%d-%d", stage, i), fmt.Sprint("f", files[2*i]), fmt.Sprint("f", files[2*i+1])}
			if call[0] == "append" && i > 0 && !h.calm { // two at once would be the script's own race
				call[0] = "rewriter"
			}
			if calls = append(calls, call); call[0] == "survey" && h.calm {
				calls = calls[i:]
				break
			}
		}
		encoded, _ := json.Marshal(calls)
		script += fmt.Sprintf("await stage(...%s)\n", encoded)
	}
	return script + "return results"
}

// furnish makes a repository with an uncommitted change and an untracked file.
func furnish(r *rig, script string) map[string][]string {
	lines := map[string][]string{}
	for i := range projectFiles {
		name := fmt.Sprint("f", i)
		for line := range 10 {
			lines[name] = append(lines[name], fmt.Sprintf("%s line %d\n", name, line))
		}
	}
	r.Write("flow.js", script)
	for name := range lines {
		if name != "f1" {
			r.Write(name, strings.Join(lines[name], ""))
		}
	}
	r.commitAll()
	lines["f0"] = append(lines["f0"], "uncommitted\n")
	r.Write("f0", strings.Join(lines["f0"], ""))
	r.Write("f1", strings.Join(lines["f1"], ""))
	return lines
}

// edit has the user add a line to a file or, if the run is at work, to the end of one.
func (h *history) edit(running bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name := fmt.Sprint("f", h.random.IntN(map[bool]int{true: projectFiles + 1, false: 3}[h.calm]))
	if h.calm && h.written[name] {
		return
	}
	line, at := fmt.Sprintf("user-%d\n", len(h.edits)), h.random.IntN(12)
	edit := func(r *rig) {
		lines := slices.Collect(strings.Lines(r.file(name)))
		r.Write(name, strings.Join(slices.Insert(lines, min(at, len(lines)), line), ""))
	}
	if running { // as a save that cannot itself replace a write of the run's
		edit = func(r *rig) {
			file, _ := os.OpenFile(r.Project+"/"+name, os.O_APPEND|os.O_WRONLY, 0)
			_, _ = file.WriteString(line)
			_ = file.Close()
		}
	}
	edit(h.rig)
	h.edits, h.lines[name] = append(h.edits, edit), append(h.lines[name], line)
}

// attempt runs or resumes, and may be cut short.
func (h *history) attempt(last bool) gjson.Result {
	args := []string{"run", "flow.js"}
	if h.newest() != "" {
		args = []string{"resume", "last"}
	}
	mishap, when, delay := h.random.IntN(6), 1+h.random.IntN(5), time.Duration(h.random.IntN(120_000))*time.Microsecond
	if last {
		mishap = -1
	}
	if mishap != 0 {
		args = append(args, "--allow", "write,shell")
	}
	if args = append(args, "--max-agents", "100"); mishap == 1 {
		args[len(args)-1] = fmt.Sprint(when)
	}
	var process *exec.Cmd
	var mu sync.Mutex
	requests := 0
	mu.Lock()
	h.answerWith(func(r request) response {
		mu.Lock()
		defer mu.Unlock()
		switch requests++; {
		case requests != when:
		case mishap == 2:
			_ = process.Process.Kill()
		case mishap == 3:
			_ = process.Process.Signal(os.Interrupt)
		case !h.calm:
			h.edit(true)
		}
		return play(r)
	})
	process = h.start(args...)
	mu.Unlock()
	if mishap == 4 {
		defer time.AfterFunc(delay, func() { _ = process.Process.Kill() }).Stop()
	}
	_ = process.Wait()
	h.t.Logf("%s, mishap %d:\n%s", args, mishap, process.Stderr)
	return h.cli("status", "last").json
}

// check holds whenever the run is stopped.
func (h *history) check(run gjson.Result) {
	listed := map[string]bool{}
	for _, change := range run.Get("changes").Array() {
		name := change.Get("path").Str
		h.written[name], listed[name] = true, listed[name] || !change.Get("agent").Exists()
		if ours := strings.HasPrefix(name, "run-") && h.tree()[name] != "" || runsLine.MatchString(h.file(name)); !ours && change.Get("agent").Int() == 0 && !change.Get("presumed").Bool() {
			h.t.Fatalf("%s is listed, but holds %q", change, h.file(name))
		}
	}
	for name, lines := range h.lines {
		for _, line := range lines {
			if strings.Count("\n"+h.file(name), "\n"+line) != 1 {
				h.t.Fatalf("the user's %q is not once in %s, which holds %q", line, name, h.file(name))
			}
		}
		if runsLine.MatchString(h.file(name)) && !listed[name] {
			h.t.Fatalf("%s is not listed, but holds %q", name, h.file(name))
		}
	}
}

// checkResult holds once the run has completed.
func (h *history) checkResult(script string) {
	result := h.cli("result", "last").json.Get("result")
	for _, told := range result.Array() {
		if line, name, ok := strings.Cut(strings.TrimPrefix(told.Str, "made "), " in "); ok && strings.Count("\n"+h.file(name), "\n"+line+"\n") != 1 {
			h.t.Fatalf("it says %q, but that holds %q", told.Str, h.file(name))
		}
	}
	if !h.calm {
		return
	}
	straight := makeRig(h.t, play, "git", "sh", "cat", "grep")
	furnish(straight, script)
	for _, edit := range h.edits {
		edit(straight)
	}
	straight.cli("run", "flow.js", "--allow", "write,shell").is("completed", result.Raw)
	h.wantTree(straight.tree())
}

func (h *history) checkUndo() {
	want := h.tree()
	undone := h.cli("undo", "last").json
	now := h.tree()
	maps.DeleteFunc(want, func(name, _ string) bool { return h.lines[name] == nil })
	for name := range want {
		want[name] = want[name][:4] + runsLine.ReplaceAllString(want[name][4:], "")
	}
	for _, left := range undone.Get("left.#.path").Array() {
		delete(want, left.Str)
		delete(now, left.Str)
	}
	if !maps.Equal(now, want) {
		h.t.Fatalf("after %s the project holds\n%q\nwant\n%q", undone, now, want)
	}
	h.check(h.cli("status", "last").json)
}

func TestNoHistoryLosesAnEditOrReportsWhatIsNotThere(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &history{rig: newRig(t, play, "git", "sh", "cat", "grep"), random: rand.New(rand.NewPCG(seed, 1)), calm: seed%3 > 0, written: map[string]bool{}}
			script := h.script()
			t.Log(strings.TrimPrefix(script, meta+steps))
			h.lines = furnish(h.rig, script)
			for range 1 + h.random.IntN(4) {
				h.check(h.attempt(false))
				for range h.random.IntN(3) {
					h.edit(false)
				}
			}
			run := h.attempt(true)
			status := run.Get("status").Str
			t.Logf("it ends %s, calm: %t", status, h.calm)
			if h.check(run); status == "completed" {
				h.checkResult(script)
			} else if status != "partial" {
				t.Fatalf("it ended as %s", run)
			}
			h.checkUndo()
		})
	}
}
