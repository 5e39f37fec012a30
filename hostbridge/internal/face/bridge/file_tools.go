package bridge

import (
	"errors"
	"fmt"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
)

func (s *server) fileTool(x *exchange, in protocol.FileToolRequest) (string, error) {
	run, err := s.find(in.ID, in.Dir, true)
	if err != nil {
		return "", err
	}
	tools := service.FileTools{Service: s.service, Run: run, Agree: func(what, _ string) error {
		if !x.agrees(runs.Question{Action: fmt.Sprintf("Allow run %s to %s?", run.ID, what)}) {
			return errors.New("the user did not agree to let it " + what)
		}
		return nil
	}}
	if tools.Policy, err = policyOf(protocol.Project{Dir: run.Dir, OpenCode: in.OpenCode}); err != nil {
		return "", err
	}
	var lines []string
	switch host := tools.Policy.RuledOutBy(policy.Write); {
	case in.Tool == "odw_diff":
		lines, err = tools.Diff(x.ctx, in.Agent, in.Offset)
	case host != "":
		err = fmt.Errorf("nothing was changed, since %s's rules deny edits here; the user can run `odw-wasm %s %s` in a terminal", host, strings.TrimPrefix(in.Tool, "odw_"), run.ID)
	case in.Tool == "odw_undo":
		lines, err = tools.Undo(x.ctx, in.Paths, in.Presumed)
	case in.Tool == "odw_apply":
		lines, err = tools.Apply(x.ctx, in.Agents)
	default:
		err = fmt.Errorf("there is no tool %q", in.Tool)
	}
	return strings.Join(lines, "\n"), err
}
