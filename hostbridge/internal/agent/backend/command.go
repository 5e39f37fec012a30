package backend

import (
	"context"
	"errors"
	"io"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
)

// bytesPerToken estimates the usage that a command does not report, so that a token budget still ends a run.
const bytesPerToken = 4

// runCommand gives the job to a configured program on standard input, and takes its output as the answer.
func runCommand(ctx context.Context, a *attempt) error {
	if len(a.target.Command) == 0 {
		return errors.New("the provider has no command")
	}
	if a.refuse(mayShell) {
		return &provider.Error{Kind: provider.Refused, Message: "the program runs in no sandbox, so it needs --allow shell"}
	}
	p, err := a.start(ctx, nil, "ODW_AGENT_MODEL="+a.model(), "ODW_AGENT_EFFORT="+a.job.Effort, "ODW_AGENT_ALLOWED="+strings.Join(a.job.Allowed, ","))
	if err != nil {
		return err
	}
	a.outcome.Wrote = true
	prompt := a.wholePrompt()
	p.feed(prompt)
	output, _ := io.ReadAll(io.LimitReader(p.stdout, abi.MaxTextBytes+1))
	err = p.end()
	a.spend(provider.Usage{Input: int64(len(prompt)/bytesPerToken + 1), Output: int64(len(output) / bytesPerToken)}, 0)
	if len(output) > abi.MaxTextBytes {
		return errTooLarge()
	}
	a.outcome.Text = strings.TrimRight(string(output), "\r\n")
	if err == nil && strings.TrimSpace(a.outcome.Text) == "" {
		return errNoAnswer()
	}
	return err
}
