package planner_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/test/providertest"
)

type (
	request  = providertest.Request
	response = providertest.Response
	object   = map[string]any
)

// user is a sandbox whose model is scripted.
type user struct {
	*hosttest.Sandbox
	t     *testing.T
	model *providertest.Server
}

func newUser(t *testing.T, answer func(request) response, programs ...string) *user {
	t.Helper()
	u := &user{hosttest.New(t, programs...), t, providertest.New(t, answer)}
	u.Configure(u.model.Config("openai-chat"))
	return u
}

// outcome is what a command printed with --json.
type outcome struct {
	gjson.Result
	t      *testing.T
	code   int
	stderr string
}

func (u *user) odw(args ...string) outcome {
	u.t.Helper()
	result := u.Run(append(args, "--json")...)
	return outcome{gjson.Parse(result.Stdout), u.t, result.Code, result.Stderr}
}

const meta = "export const meta = { name: 'test', description: 'A test' };\n"

// script runs the body of a workflow.
func (u *user) script(body string, flags ...string) outcome {
	u.t.Helper()
	return u.odw(append([]string{"run", u.Write(u.UserHome+"/test.js", meta+body)}, flags...)...)
}

func (u *user) builtIn(name string, args any, flags ...string) outcome {
	u.t.Helper()
	return u.odw(append([]string{"run", name, "--args", toJSON(args)}, flags...)...)
}

// asked returns the requests whose prompts hold all of some words.
func (u *user) asked(words ...string) []request {
	return slices.DeleteFunc(u.model.Requests(), func(r request) bool { return !holds(r.Prompt, words...) })
}

func (u *user) wantAsked(count int, words ...string) []request {
	u.t.Helper()
	found := u.asked(words...)
	if len(found) != count {
		u.t.Fatalf("%d requests hold %q, want %d", len(found), words, count)
	}
	return found
}

// want checks pairs of a gjson path and the value there.
func (o outcome) want(pairs ...any) outcome {
	o.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		var got any
		_ = json.Unmarshal([]byte(o.Get(pair[0].(string)).Raw), &got)
		if toJSON(got) != toJSON(pair[1]) {
			o.t.Fatalf("%s is %s, want %s\n%.3000s\n%.3000s", pair[0], toJSON(got), toJSON(pair[1]), o.Raw, o.stderr)
		}
	}
	return o
}

// says checks the exit code and what the user was told.
func (o outcome) says(code int, words ...string) outcome {
	o.t.Helper()
	if o.code != code || !holds(o.stderr, words...) {
		o.t.Fatalf("want exit code %d and %q, got %d and:\n%.4000s\n%.2000s", code, words, o.code, o.stderr, o.Raw)
	}
	return o
}

func holds(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func list(items ...any) []any { return append([]any{}, items...) }

func says(format string, args ...any) response { return response{Text: fmt.Sprintf(format, args...)} }
func gives(value any) response                 { return response{Text: toJSON(value)} }

// breaks is a failure that is not retried.
func breaks() response { return response{Status: 400, Body: "the mock will not answer this"} }

func verdict(approved bool, confidence float64, rejected ...any) response {
	return gives(object{"critique": "the critique", "rejectedItems": list(rejected...), "approved": approved, "confidence": confidence})
}

func isCritic(r request) bool { return strings.Contains(r.Prompt, "To be judged") }

// judge rejects the items before a critic that hold some words.
func judge(r request, words string) response {
	_, target, _ := strings.Cut(r.Prompt, "To be judged")
	var rejected []any
	for _, item := range strings.Split(target, "=== item ")[1:] {
		if number, text, _ := strings.Cut(item, " "); strings.Contains(text, words) {
			rejected = append(rejected, number)
		}
	}
	return verdict(len(rejected) == 0, 0.9, rejected...)
}

func toolNames(r request) (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}
