package bridge

import (
	"errors"
	"strconv"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/workflow/script"
)

func check(_ *exchange, in protocol.CheckRequest) (checked protocol.Checked, err error) {
	var loaded *script.Script
	if in.Text != nil {
		loaded, err = script.Parse(in.File, *in.Text)
	} else {
		loaded, err = script.Load(in.File)
	}
	if fault, ok := errors.AsType[*script.Error](err); ok {
		checked.Problems = []protocol.Problem{{Severity: protocol.SeverityError, File: in.File, Line: fault.Line, Message: fault.Message}}
		return checked, nil
	}
	if err != nil {
		return checked, err
	}
	checked = protocol.Checked{Meta: &loaded.Meta, Problems: []protocol.Problem{}}
	for _, warning := range loaded.Warnings {
		checked.Problems = append(checked.Problems, locate(protocol.SeverityWarning, in.File, warning))
	}
	for _, advice := range loaded.Advice {
		checked.Problems = append(checked.Problems, locate(protocol.SeverityAdvice, in.File, advice))
	}
	return checked, nil
}

// scriptFailure returns where in its file a run's script failed, if it did.
func scriptFailure(run *runs.Run) *protocol.Problem {
	if run.Status != runs.Failed || run.File == "" || !strings.HasPrefix(run.Error, run.File+":") {
		return nil
	}
	return new(locate(protocol.SeverityError, run.File, run.Error))
}

// locate takes apart the text of a [script.Error].
func locate(severity protocol.Severity, file, remark string) protocol.Problem {
	problem := protocol.Problem{Severity: severity, File: file, Message: strings.TrimSpace(strings.TrimPrefix(remark, file+":"))}
	number, message, _ := strings.Cut(problem.Message, ": ")
	if line, err := strconv.Atoi(number); err == nil {
		problem.Line, problem.Message = line, message
	}
	return problem
}
