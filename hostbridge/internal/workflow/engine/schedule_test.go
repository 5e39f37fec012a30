package engine_test

import (
	"strings"
	"testing"
	"time"
)

func TestBegunItemsFinishBeforeNewOnesStart(t *testing.T) {
	for name, body := range map[string]string{
		"pipeline":       `await pipeline(items, n => agent("one " + n), text => agent("two " + text), checkpoint)`,
		"plain promises": `await Promise.all(items.map(async n => { await tools.glob("*"); checkpoint(await agent("two " + await agent("one " + n))) }))`,
		"held back":      `await pipeline(items, n => agent("one " + n + " x".repeat(40000)), text => agent("two " + text.slice(0, 12)), checkpoint)`,
	} {
		t.Run(name, func(t *testing.T) {
			instant := func(asked request) response { return response{Text: asked.Prompt[:min(len(asked.Prompt), 20)]} }
			// On a busy machine, instant replies would use up the ceiling before the script could call its second stage.
			r := newRig(t, func(asked request) response {
				time.Sleep(40 * time.Millisecond)
				return instant(asked)
			})
			paused := r.run("const items = [...Array(300).keys()]\n"+body, "--max-agents", "60", "--concurrency", "2").is("paused", "")
			sent := r.sent()
			if second := strings.Count(strings.Join(sent, "\n"), "two "); len(sent) != 60 || second < 24 {
				t.Errorf("%d of %d agents were of the second stage", second, len(sent))
			}
			r.answerWith(instant)
			r.resume(paused.id, "--max-agents", "600").is("completed", "")
			if rest := len(r.sent()); rest != 540 {
				t.Errorf("the resume sent %d", rest)
			}
		})
	}
}

func TestAWideFanOutMakesItsPromptsAsTheyAreNeeded(t *testing.T) {
	r := newRig(t, func(request) response { return response{Text: "ok"} })
	r.run(`let made = 0, most = 0, done = 0
		await parallel(Array.from({ length: 400 }, (_, n) => async () => {
			most = Math.max(most, ++made - done)
			await agent(n + " x".repeat(50000), { tools: [] })
			done++
		}))
		return [most < 100, done]`, "--max-tokens", "100000000").is("completed", "[true,400]")
}
