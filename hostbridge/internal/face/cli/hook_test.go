package cli_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
)

func promptEvent(prompt, more string) string {
	quoted, _ := json.Marshal(prompt)
	return `{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":` + string(quoted) + more + `}`
}

func TestTheHookSteersATrigger(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	s.Configure(`{not a config`)
	for prompt, want := range map[string]string{
		"workflow: audit src": "a workflow", "Port the tests with ULTRACODE": `"ultracode"`, "/deep-research WAL": `"deep-research"`,
		"/odw " + strings.Repeat("long ", 50_000): "a workflow",
	} {
		result := s.Pipe(promptEvent(prompt, `,"agent_id":null`), "hook")
		context := gjson.Get(result.Stdout, "hookSpecificOutput.additionalContext").Str
		// Codex voids an output with a key that it does not know, and cuts the context at about 10 KB.
		keys := gjson.Get(result.Stdout, "[@keys,hookSpecificOutput.@keys]").Raw
		if keys != `[["hookSpecificOutput"],["additionalContext","hookEventName"]]` || !strings.Contains(context, want) || !strings.Contains(context, "odw_run") || len(context) > 2000 {
			t.Errorf("%.40q: got %+v", prompt, result)
		}
	}
}

func TestTheHookIsOtherwiseSilentAndNeverFails(t *testing.T) {
	t.Parallel()
	trigger := promptEvent("ultracode: audit src", "")
	for name, c := range map[string]struct {
		stdin      string
		env, flags []string
	}{
		"a mention":         {stdin: promptEvent("the checkout workflow is slow", "")},
		"a sub-agent":       {stdin: promptEvent("ultracode: audit src", `,"agent_id":"a"`)},
		"an agent of a run": {stdin: trigger, env: []string{"ODW_DEPTH=1"}},
		"another event":     {stdin: strings.Replace(trigger, "UserPromptSubmit", "Stop", 1)},
		"no home":           {stdin: trigger, env: []string{"HOME="}},
		"no input":          {},
		"broken input":      {stdin: trigger[:40]},
		"unknown arguments": {flags: []string{"--new", "x", "y"}},
		"a huge prompt":     {stdin: promptEvent("workflow: "+strings.Repeat("x", 17<<20), "")},
	} {
		s := hosttest.New(t)
		s.Env = append(s.Env, c.env...)
		if result := s.Pipe(c.stdin, append([]string{"hook"}, c.flags...)...); result.Code != 0 || result.Stdout != "" {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestTheHookLoadsNothingForAnOrdinaryPrompt(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	if err := os.RemoveAll(string(s.Home)); err != nil {
		t.Fatal(err)
	}
	result := s.Pipe(promptEvent("rename this function", ""), "hook")
	if _, err := os.Stat(string(s.Home)); err == nil || result != (hosttest.Result{}) {
		t.Errorf("the module was compiled, or the hook spoke: %+v", result)
	}
}
