package engine_test

import (
	"context"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/test/hosttest"
)

func TestARunIsConfirmedBeforeItBecomesLarge(t *testing.T) {
	// The plan's range begins below the limit, so the question comes only once the run has grown.
	const grows = meta + `const { count } = await agent("how many", { schema: { count: ["string"] } })
		for (const item of count) await agent("work " + item)
		return count`
	r := newRig(t, func(asked request) response {
		switch {
		case strings.Contains(asked.Prompt, "Write the workflow"):
			return response{Text: grows}
		case strings.Contains(asked.Prompt, "how many"):
			return response{Text: `{"count": ["1", "2", "3", "4", "5", "6"]}`}
		}
		return echo(asked)
	})
	svc := &service.Service{Home: r.Home, Module: hosttest.Module()}
	defer svc.Close()
	var id string
	for _, step := range []struct {
		answer   runs.Answer
		status   runs.Status
		requests int
	}{
		{runs.No, runs.Paused, 5}, // the planner and four agents
		{runs.No, runs.Paused, 0},
		{runs.Once, runs.Completed, 3},
	} {
		questions := 0
		var host service.Frontend
		host.ConfirmAbove = 4
		host.Ask = func(context.Context, runs.Question) (runs.Answer, error) {
			questions++
			return step.answer, nil
		}
		request := service.Request{Resume: id}
		if id == "" {
			request = service.Request{Prompt: "do the work", Dir: r.Project}
		}
		started, err := svc.Start(t.Context(), request, host)
		if err != nil {
			t.Fatal(err)
		}
		ended := started.Run(t.Context())
		id = ended.ID
		if sent := len(r.sent()); ended.Status != step.status || questions != 1 || sent != step.requests {
			t.Fatalf("%+v: it ended %s after %d questions and %d requests: %s", step, ended.Status, questions, sent, ended.Error)
		}
	}
}
