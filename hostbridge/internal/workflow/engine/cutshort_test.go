package engine_test

import "testing"

func TestAStopShowsWhatWasOnlySetAsideApartFromTheCost(t *testing.T) {
	r := newRig(t, echo)
	arrived := make(chan struct{})
	r.answerWith(func(asked request) response {
		return response{Text: "so far", Hold: func() { close(arrived); <-asked.Context.Done() }}
	})
	id := r.detach(`return agent("a", { tools: [], maxTokens: 5000 })`)
	<-arrived
	r.cli("stop", id)
	stopped := r.cli("result", id, "--wait").is("cancelled", "").has(`notes.#(%"*more are uncertain*")#|#`, "1")
	if usage := stopped.json.Get("usage"); usage.Get("outputTokens").Int() > 10 || usage.Get("costUSD").Float() > 1 ||
		usage.Get("outputTokens").Int()+usage.Get("uncertain.outputTokens").Int() != 5000 {
		t.Errorf("the usage is %s", usage.Raw)
	}
	r.answerWith(echo)
	r.resume(id, "--max-tokens", "5100").is("paused", "")
	r.resume(id, "--max-tokens", "20000").is("completed", `"re: a"`).says("more are uncertain")
}

func TestAScriptsCommandThatWasCutShortIsNotRepeatedUnasked(t *testing.T) {
	r := newRig(t, echo, "sh", "sleep")
	id := r.detach(`await tools.run_bash("echo sent >> log; [ -e quick ] || sleep 60", { unsandboxed: true }); return "done"`)
	r.awaitStatus(id, "waiting")
	r.cli("stop", id) // it has not begun, so it is no repeat
	r.cli("result", id, "--wait").is("cancelled", "")
	running := r.start("resume", id, "--allow", "unsandboxed")
	r.await("the command", func() bool { return r.file("log") == "sent\n" })
	_, _ = running.Process.Kill(), running.Wait()

	r.Write("quick", "")
	for range 2 {
		r.resume(id).is("failed", "").says("outcome is unknown", "--yes")
		r.wantFiles("log", "sent\n")
	}
	r.resume(id, "--yes").is("completed", `"done"`)
	r.wantFiles("log", "sent\nsent\n")
}
