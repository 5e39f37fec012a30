package engine_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/test/hosttest"
)

func TestAFileThatTheHostDeniesIsWithheldInAWorktreeToo(t *testing.T) {
	r := newRig(t, using("read_file", `{"path":"private/plan.txt"}`), "git")
	r.Write("private/plan.txt", "the plan")
	r.commitAll()
	svc := &service.Service{Home: r.Home, Module: hosttest.Module()}
	defer svc.Close()
	var host service.Frontend
	limit := &policy.Limit{Project: r.Project, Files: []policy.Rule{{Path: r.Project, Wildcard: "private/*", Access: policy.NoAccess}}}
	for _, options := range []string{`{}`, `{ isolation: "worktree" }`} {
		started, err := svc.Start(t.Context(), service.Request{Script: meta + `return agent("a", ` + options + `)`, Dir: r.Project, Limit: limit}, host)
		if err != nil {
			t.Fatal(err)
		}
		if result := string(started.Run(t.Context()).Result); !strings.Contains(result, "is withheld") {
			t.Errorf("with %s, the agent got %s", options, result)
		}
	}
}
