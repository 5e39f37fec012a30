package service_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/tools/sandbox"
	"odw-wasm/hostbridge/test/hosttest"
)

const writes = `await tools.write_file("made.txt", "x"); return "written"`

// user has a service and a project. Their scripts start no agents, so they need no model.
type user struct {
	*hosttest.Sandbox
	t       *testing.T
	service *service.Service
}

func newUser(t *testing.T) *user {
	s := hosttest.New(t)
	u := &user{s, t, &service.Service{Home: s.Home, Module: hosttest.Module()}}
	t.Cleanup(func() { _ = u.service.Close() })
	return u
}

// start executes a request in the background, and returns once the run has ended or is waiting on a question.
func (u *user) start(request service.Request) *runs.Run {
	u.t.Helper()
	var frontend service.Frontend
	frontend.Wait, request.Dir = true, u.Project
	started, err := u.service.Start(u.t.Context(), request, frontend)
	if err != nil {
		u.t.Fatal(err)
	}
	id, ended := started.Snapshot().ID, make(chan struct{})
	go func() {
		defer close(ended)
		started.Run(u.t.Context())
	}()
	u.t.Cleanup(func() { <-ended })
	run, err := u.service.Await(u.t.Context(), id, func(run *runs.Run) bool { return run.Question != nil })
	if err != nil {
		u.t.Fatal(err)
	}
	if !run.Status.Active() {
		<-ended
	}
	return run
}

func TestARunIsReadBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const script = `log("hello"); return args.n + 1`
	id := u.start(service.Request{Script: script, Args: `{"n": 1}`}).ID
	if run, err := u.service.Find(service.Last, u.Project); err != nil || run.ID != id || run.Result != nil {
		t.Errorf("the last run is %+v, %v", run, err)
	}
	if run, err := u.service.WithResult(id); err != nil || string(run.Result) != "2" {
		t.Errorf("with its result it is %+v, %v", run, err)
	}
	if stored, err := u.service.Script(id); err != nil || stored != script {
		t.Errorf("its script is %q, %v", stored, err)
	}
	changes, err := u.service.Changes(id, 0)
	if err != nil || !slices.ContainsFunc(changes.Log, func(line service.LogLine) bool { return line.Text == "hello" }) {
		t.Errorf("its log is %+v, %v", changes.Log, err)
	}
	if later, err := u.service.Changes(id, changes.Seq); err != nil || len(later.Log) > 0 {
		t.Errorf("after its end, its log is %+v, %v", later.Log, err)
	}
	for id, project := range map[string]string{"nope": u.Project, service.Last: u.UserHome} {
		if _, err := u.service.Find(id, project); !errors.Is(err, service.ErrNotFound) {
			t.Errorf("%s in %s: %v", id, project, err)
		}
	}
}

func TestABadRequestStoresNoRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for want, request := range map[string]service.Request{
		"give one of":      {},
		"give only one of": {Script: writes, Prompt: "do it"},
		"no permission":    {Script: writes, Options: runs.Options{Allow: []string{"root"}}},
		"must be positive": {Script: writes, Options: runs.Options{Limits: runs.Limits{MaxAgents: -1}}},
		"is not a folder":  {Script: writes, Dir: filepath.Join(u.Project, "missing")},
		"there is no run":  {Resume: "nope"},
	} {
		if _, err := u.service.Start(t.Context(), request, service.Frontend{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if listed, err := u.service.List("", 0, 0); err != nil || len(listed) > 0 {
		t.Errorf("the store has %+v, %v", listed, err)
	}
}

func TestSteeringReturnsTheRunOnceItHasObeyed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.start(service.Request{Script: writes})
	if _, err := u.service.Start(t.Context(), service.Request{Resume: run.ID}, service.Frontend{}); !errors.Is(err, service.ErrActive) {
		t.Errorf("resuming it while it is active: %v", err)
	}
	if _, err := u.service.Answer(t.Context(), run.ID, run.Question.ID+1, runs.Once); !errors.Is(err, service.ErrState) {
		t.Errorf("answering another question: %v", err)
	}
	if paused, err := u.service.Pause(t.Context(), run.ID); err != nil || paused.Status != runs.Paused {
		t.Fatalf("after a pause: %+v, %v", paused, err)
	}
	if stopped, err := u.service.Stop(t.Context(), run.ID); err != nil || stopped.Status != runs.Cancelled {
		t.Fatalf("after a stop: %+v, %v", stopped, err)
	}
	if _, err := u.service.Pause(t.Context(), run.ID); !errors.Is(err, service.ErrState) {
		t.Errorf("pausing a cancelled run: %v", err)
	}
	run = u.start(service.Request{Resume: run.ID})
	if answered, err := u.service.Answer(t.Context(), run.ID, run.Question.ID, runs.Once); err != nil || answered.Question != nil {
		t.Errorf("after an answer: %+v, %v", answered, err)
	}
}

func TestChangesAreUndoneAndApplied(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.start(service.Request{Script: writes, Options: runs.Options{Allow: []string{policy.Write}}}).ID
	exists := func() bool {
		_, err := os.Stat(filepath.Join(u.Project, "made.txt"))
		return err == nil
	}
	if diff, err := u.service.Diff(t.Context(), id, "", policy.Policy{}); err != nil || !strings.Contains(diff.Patch, "+x") {
		t.Errorf("the diff is %+v, %v", diff, err)
	}
	if merged, err := u.service.Undo(t.Context(), id, nil, policy.Policy{}, nil); err != nil || exists() {
		t.Errorf("the undo gave %+v, %v", merged, err)
	}
	if merged, err := u.service.Apply(t.Context(), id, nil, policy.Policy{}); err != nil || !exists() {
		t.Errorf("the apply gave %+v, %v", merged, err)
	}
}

func TestTheUserIsAskedOnlyAboutWhatGoesPastTheirSettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Configure(`{"safety": {"allow": ["web"]}, "budget": {"defaultMaxCostUSD": 5}}`)
	old := u.start(service.Request{Script: `return 1`, Options: runs.Options{Allow: []string{policy.Write}, Limits: runs.Limits{MaxCostUSD: 1}}}).ID
	cost := func(usd float64) runs.Options { return runs.Options{Limits: runs.Limits{MaxCostUSD: usd}} }
	planned := func(only bool) string {
		return u.start(service.Request{Prompt: "look", Options: runs.Options{DryRun: true, PlanOnly: only, Limits: cost(9).Limits}}).ID
	}
	for name, c := range map[string]struct {
		request        service.Request
		began          bool
		asked, granted string
	}{
		"a lower ceiling":              {request: service.Request{Options: cost(2)}},
		"a higher ceiling":             {request: service.Request{Options: cost(6)}, asked: "spend up to 6 US dollars (the limit is 5)"},
		"the user's run":               {request: service.Request{Resume: old, Options: cost(2)}, asked: "spend up to 2 US dollars (the limit is 1)"},
		"the model's run":              {request: service.Request{Resume: old, Options: cost(2)}, began: true},
		"a new script for a writer":    {request: service.Request{Resume: old, Script: writes}, asked: "go on with a changed script, and keep the permissions write"},
		"a new task for a writer":      {request: service.Request{Resume: old, Args: `"delete it all"`}, asked: "go on with other arguments, and keep the permissions write"},
		"the plan of a run":            {request: service.Request{Plan: planned(false)}, asked: "spend up to 9 US dollars (the limit is 5)"},
		"that plan, for less":          {request: service.Request{Plan: planned(false), Options: cost(2)}},
		"a plan made to be run":        {request: service.Request{Plan: planned(true)}},
		"a permission of the run":      {request: service.Request{Resume: old, Options: runs.Options{Allow: []string{"write"}}}},
		"a permission of no one's yet": {request: service.Request{Options: runs.Options{Allow: []string{"shell", "web"}}}, asked: "run any command (shell)" + gaps(), granted: "shell"},
	} {
		var asked []string
		declined := errors.New("declined")
		request, err := u.service.Authorize(t.Context(), c.request, service.Caller{
			Policy: policy.Policy{Project: u.Project}, BeganRun: c.began,
			Ask: func(all []service.Escalation) error {
				for _, escalation := range all {
					asked = append(asked, escalation.What)
				}
				return declined
			},
		})
		if strings.Join(asked, "; ") != c.asked || errors.Is(err, declined) != (c.asked != "") || strings.Join(request.Options.Allow, ",") != c.granted {
			t.Errorf("%s: asked %q, to grant %v; %v", name, asked, request.Options.Allow, err)
		}
	}
}

// gaps is what the request for shell says of this system's sandbox.
func gaps() string {
	if best, _ := confine.Best(); sandbox.Caveat(best.Mechanism) != "" {
		return " (" + sandbox.Caveat(best.Mechanism) + ")"
	}
	return ""
}

func TestTheRequestForShellSaysWhoseSandboxABackendHas(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for model, want := range map[string]string{"codex/m": "on codex/m, commands run in Codex's own sandbox)", "opencode/p/m": "on opencode/p/m, commands run in odw-wasm's own sandbox)"} {
		var asked string
		_, err := u.service.Authorize(t.Context(), service.Request{Options: runs.Options{Model: model, Allow: []string{"shell"}}}, service.Caller{
			Policy: policy.Policy{Project: u.Project}, Ask: func(all []service.Escalation) error {
				asked = all[0].What
				return nil
			},
		})
		if err != nil || !strings.HasSuffix(asked, want) {
			t.Errorf("asked %q; %v", asked, err)
		}
	}
}

func TestAModelNamesOnlyScriptsInItsProject(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	inside, outside := u.Write("in.js", "return 1"), u.Write(filepath.Join(u.UserHome, "out.js"), "return 1")
	caller := service.Caller{Policy: policy.Policy{Project: u.Project}}
	if request, err := u.service.Authorize(t.Context(), service.Request{Workflow: "in.js"}, caller); err != nil || request.Workflow != inside {
		t.Errorf("got %+v, %v", request, err)
	}
	if _, err := u.service.Authorize(t.Context(), service.Request{Workflow: outside}, caller); err == nil {
		t.Error("a script outside the project was accepted")
	}
}

func TestTypedArgsAreJSONOrText(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{`{"a": 1,}`: `{"a":1}`, `12`: `12`, `[draft] fix it`: `"[draft] fix it"`, `{a: 1}`: ``} {
		if got, err := service.ParseArgs(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", typed, got, err)
		}
	}
}
