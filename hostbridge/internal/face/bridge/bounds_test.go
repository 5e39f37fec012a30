package bridge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/test/providertest"
)

// runInOpenCode runs a script that starts no agent, for a session that may do all but what the rules say. It returns the run's id.
func runInOpenCode(t *testing.T, s *hosttest.Sandbox, script string, rules ...string) string {
	t.Helper()
	var listed []string
	for _, rule := range append([]string{"* * allow"}, rules...) {
		words := strings.Fields(rule)
		listed = append(listed, fmt.Sprintf(`{"permission":%q,"pattern":%q,"action":%q}`, words[0], words[1], words[2]))
	}
	ask, in, wait := open(t, s)
	ask(greeting)
	answer := ask(fmt.Sprintf(`{"id":1,"method":"run","params":{"cwd":%q,"script":%q,`+
		`"lend":{"name":"OpenCode","kind":"agents","always":true,"openCode":{"root":%[1]q,"rules":[%[3]s]}}}}`, s.Project, script, strings.Join(listed, ",")))
	for !answer.Get("id").Exists() && answer.Exists() {
		answer = ask("")
	}
	if _ = in.Close(); wait() != nil || !answer.Get("result").Exists() {
		t.Fatalf("got %s", answer)
	}
	return answer.Get("result.run.id").Str
}

func TestAResumeKeepsOpenCodesRules(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	s.Configure(`{"safety": {"allow": ["write"]}}`)
	s.Write("private/plan.txt", "the plan")
	moved := filepath.Dir(filepath.Dir(s.Write(filepath.Join(s.UserHome, "moved", "private", "plan.txt"), "the plan")))
	const script = `const works = (promise) => promise.then(() => "yes", () => "no");
		return [await works(tools.read_file("private/plan.txt")), await works(tools.write_file("made.txt", "x"))].join(" ")`
	id := runInOpenCode(t, s, script, "read private/* deny", "edit * deny")
	for _, c := range []struct {
		flags []string
		want  string
	}{{nil, "no no"}, {[]string{"--cwd", moved}, "no no"}, {[]string{"--allow", "write"}, "no yes"}} {
		if got := s.Run(append([]string{"resume", id, "--json"}, c.flags...)...); gjson.Get(got.Stdout, "result").Str != c.want {
			t.Errorf("with %v, want %q; got %+v", c.flags, c.want, got)
		}
	}
}

func TestNoAgentBackendRunsWhereOpenCodeHidesAFile(t *testing.T) {
	t.Parallel()
	model := providertest.New(t, func(providertest.Request) providertest.Response { return providertest.Response{Text: "from the API"} })
	for _, c := range []struct{ rule, file, options, fallback, want string }{
		{"read *.pem deny", "a.txt", `{model: "cli/default"}`, "", "*.pem"},
		{"read *.env ask", "sub/.env", `{model: "cli/default"}`, "", "sub/.env"},
		{"read *.env ask", "sub/.env", `{}`, "cli/default", "sub/.env"},
		{"read *.env ask", "sub/.env", `{}`, "", ""},
		{"read *.env ask", "a.txt", `{model: "cli/default"}`, "", ""},
	} {
		s := hosttest.New(t, "sh")
		s.Write(c.file, "x")
		s.Configure(fmt.Sprintf(`{"providers": {
			"api": {"adapter": "openai-chat", "baseUrl": %q, "apiKey": %q, "models": ["m"], "liveModels": false},
			"cli": {"adapter": "command", "command": ["sh", "-c", "echo > ran; echo done"]}},
			"models": {"default": "api/m", "fallback": %q}, "safety": {"allow": ["shell"]}}`, model.BaseURL("openai-chat"), providertest.Key, c.fallback))
		id := runInOpenCode(t, s, `return 1`, c.rule)
		got := s.Run("resume", id, "--script", s.Write("next.js", `return agent("a", `+c.options+`)`))
		_, missing := os.Stat(filepath.Join(s.Project, "ran"))
		if c.want == "" && got.Code != 0 || c.want != "" && (got.Code != 4 || missing == nil || !strings.Contains(got.Stderr, c.want)) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAModelReachesOnlyItsProjectsRuns(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	id := runInOpenCode(t, s, `return "the result"`)
	ask, _, _ := open(t, s)
	ask(greeting)
	const call = `{"id":1,"method":%q,"params":{"id":%q,"cwd":%q}}`
	for _, method := range []string{"follow", "pause", "stop"} {
		if got := ask(fmt.Sprintf(call, method, id, s.UserHome)); !strings.Contains(got.Get("error.message").Str, "belongs to the project in") {
			t.Errorf("%s: got %s", method, got)
		}
	}
	if got := ask(fmt.Sprintf(call, "follow", id, s.Project)); !strings.Contains(got.Get("result.text").Str, "the result") {
		t.Errorf("got %s", got)
	}
}

func TestASessionIsShownNoWorkflowThatItMayNotRead(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	s.Write(".odw/workflows/hidden.js", `export const meta = {name: "hidden", description: "the secret plan"}; return 1`)
	ask, _, _ := open(t, s)
	ask(greeting)
	const call = `{"id":1,"method":%q,"params":{"cwd":%q,"openCode":{"root":%[2]q,"rules":[` +
		`{"permission":"*","pattern":"*","action":"allow"},{"permission":"read","pattern":".odw/*","action":%q}]}}}`
	for _, method := range []string{"workflows", "overview"} {
		for action, shown := range map[string]bool{"allow": true, "deny": false} {
			got := ask(fmt.Sprintf(call, method, s.Project, action)).Get("result").Raw
			if strings.Contains(got, "the secret plan") != shown || !strings.Contains(got, "demo") {
				t.Errorf("%s under %s: got %s", method, action, got)
			}
		}
	}
}
