package engine_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/test/hosttest"
)

var faultRuns = flag.Int("fault-runs", 3, "how many seeded runs to kill and resume against a faulty provider")

// faulty fails a prompt's first tries in ways that its seed picks, and bills every try that it accepts.
type faulty struct {
	seed uint64
	// arrived is told of each request.
	arrived chan struct{}

	mu     sync.Mutex
	tries  map[string]uint64
	billed int64
}

func (f *faulty) answer(asked request) response {
	select {
	case f.arrived <- struct{}{}:
	default:
	}
	sum := crc32.ChecksumIEEE([]byte(asked.Prompt))
	reply := response{Text: fmt.Sprintf(`{"n": %d}`, sum%1000), Usage: provider.Usage{Input: 50, Output: 10}}
	f.mu.Lock()
	f.tries[asked.Prompt]++
	fault := -1
	if tries := f.tries[asked.Prompt]; f.seed > 0 && tries <= 2 {
		fault = rand.New(rand.NewPCG(f.seed, uint64(sum)<<8|tries)).IntN(24)
	}
	if fault != 0 && fault != 1 {
		f.billed += 60
	}
	f.mu.Unlock()
	switch fault {
	case 0:
		return response{Status: 429, Header: http.Header{"Retry-After-Ms": {"20"}}}
	case 1:
		return response{Status: 502, Body: "<html>Bad gateway"}
	case 2:
		<-asked.Context.Done()
	case 3:
		reply.Text, reply.Cut = `{"n": 1`, true
	case 4:
		reply.Text = "\x00\ufffd ]]} rubbish"
	case 5:
		reply.Text = `{"n": "wrong"}`
	}
	return reply
}

// Run more with: go test ./hostbridge/internal/workflow/engine -run Faults -fault-runs 200
func TestKilledRunsSurviveAProvidersFaults(t *testing.T) {
	const body = `const ask = p => agent(p, { schema: { n: "integer" }, tools: [], maxTokens: 200 })
		const found = await pipeline([...Array(20).keys()], i => ask("find " + i), (first, i) => ask("check " + i + " " + first.n))
		return [found, await ask("sum " + JSON.stringify(found))]`
	undisturbed := newRig(t, (&faulty{tries: map[string]uint64{}}).answer).run(body).is("completed", "").json.Get("result").Raw

	for seed := range uint64(*faultRuns) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			model := &faulty{seed: seed + 1, tries: map[string]uint64{}, arrived: make(chan struct{}, 1000)}
			r := newRig(t, model.answer)
			r.Env = append(r.Env, "ODW_STALL_TIMEOUT=500ms")
			r.Write("flow.js", meta+body)
			random, recorded := rand.New(rand.NewPCG(seed, 0)), map[string]bool{}
			args, ceiling := []string{"run", "flow.js", "--concurrency", "4"}, 1500
			for round := 0; ; round++ {
				command := r.start(append(args, "--max-tokens", fmt.Sprint(ceiling))...)
				if round < 3 {
					killSoon(command, model.arrived, random)
				} else {
					_ = command.Wait()
				}
				id := r.newest()
				r.checkNothingRecordedWasSent(id, recorded)
				model.mu.Lock()
				billed := model.billed
				model.mu.Unlock()
				if billed > int64(ceiling) {
					t.Fatalf("%d tokens were billed under a ceiling of %d", billed, ceiling)
				}
				run := r.cli("status", id)
				if status := run.json.Get("status").Str; status == "completed" {
					run.has("result", undisturbed)
					return
				} else if round == 30 {
					t.Fatalf("the run is still %s: %s", status, command.Stderr)
				}
				args, ceiling = []string{"resume", id}, ceiling+1500
			}
		})
	}
}

// killSoon kills a command a moment after a few more requests, unless it ends first.
func killSoon(command *exec.Cmd, arrived <-chan struct{}, random *rand.Rand) {
	for len(arrived) > 0 {
		<-arrived
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait()
	}()
	for range 1 + random.IntN(15) {
		select {
		case <-arrived:
		case <-ended:
			return
		}
	}
	time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
	_ = command.Process.Kill()
	<-ended
}

// checkNothingRecordedWasSent checks the latest requests against recorded, then adds the prompts that now have a result.
func (r *rig) checkNothingRecordedWasSent(id string, recorded map[string]bool) (sent int) {
	r.t.Helper()
	prompts := r.sent()
	for _, prompt := range prompts {
		if recorded[prompt] {
			r.t.Errorf("%q was sent again after its result was recorded", prompt)
		}
	}
	for _, agent := range r.cli("show", id).json.Get(`agents.#(status=="completed")#`).Array() {
		recorded[agent.Get("transcript.0.text").Str] = true
	}
	return len(prompts)
}

func TestAFullDiskFailsTheRunAndLosesNothingRecorded(t *testing.T) {
	r := newRig(t, func(asked request) response { return response{Text: strings.Repeat("x", 20_000)} })
	r.run("return 1").is("completed", "")
	r.Write("flow.js", meta+`return (await pipeline([...Array(100).keys()], n => agent("item " + n))).length`)
	limited := exec.Command("sh", "-c", `ulimit -f 1500 && exec "$0" run flow.js --concurrency 2`, hosttest.Binary(t))
	limited.Dir, limited.Env = r.Project, r.Env
	if told, _ := limited.CombinedOutput(); limited.ProcessState.ExitCode() != 1 || !strings.Contains(string(told), "runs.db") {
		t.Fatalf("exit code %d, and:\n%s", limited.ProcessState.ExitCode(), told)
	}
	id, recorded := r.newest(), map[string]bool{}
	if sent := r.checkNothingRecordedWasSent(id, recorded); len(recorded) == 0 || sent > len(recorded)+4 {
		t.Errorf("%d requests were sent, and %d recorded", sent, len(recorded))
	}
	r.resume(id).is("completed", "100")
	r.checkNothingRecordedWasSent(id, recorded)
}

func TestADamagedOrUnusableHomeIsNamedAndLeftAlone(t *testing.T) {
	r := newRig(t, echo)
	damaged := strings.Repeat("not a database ", 1000)
	path := r.Write(r.Home.Path("runs.db"), damaged)
	r.run(`await agent("a")`).isRefused(path)
	if content, _ := os.ReadFile(path); string(content) != damaged {
		t.Error("the damaged store was changed")
	}
	r.Env = append(r.Env, "ODW_HOME="+path)
	r.cli("list").isRefused(path, "not a directory")
	r.wantSent()
}

func TestManyProcessesShareOneStoreAndOneOfThemGetsARun(t *testing.T) {
	r := newRig(t, echo)
	r.Write("flow.js", meta+`return pipeline([...Array(20).keys()], n => agent(args + " " + n))`)
	together := func(count int, args func(int) []string) (codes string) {
		var commands []*exec.Cmd
		for n := range count {
			commands = append(commands, r.start(args(n)...))
		}
		for _, command := range commands {
			_ = command.Wait()
			codes += fmt.Sprint(command.ProcessState.ExitCode())
		}
		return codes
	}
	if codes := together(20, func(n int) []string { return []string{"run", "flow.js", "--args", fmt.Sprint(n)} }); codes != strings.Repeat("0", 20) {
		t.Errorf("exit codes %s", codes)
	}
	r.cli("list").has(`#(agents.done==20)#|#`, "20")

	paused := r.cli("run", "flow.js", "--max-agents", "1").is("paused", "")
	r.sent()
	codes := together(2, func(int) []string { return []string{"resume", paused.id, "--max-agents", "20"} })
	if sent := len(r.sent()); !strings.Contains(codes, "0") || sent != 19 {
		t.Errorf("two resumes gave exit codes %s and sent %d requests", codes, sent)
	}
}
