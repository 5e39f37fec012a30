package backend

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	openCodeConfig = "OPENCODE_CONFIG_CONTENT"
	openCodeStarts = 4
)

// openCodeTurn is one job in `opencode run`.
type openCodeTurn struct {
	*attempt
	// finish is why the model last stopped.
	finish string
	inStep bool
	// began says that OpenCode has reported something.
	began bool
}

// runOpenCode starts OpenCode again if it died in its own database before it did anything, as when
// several that start together all set out to create or migrate that.
func runOpenCode(ctx context.Context, a *attempt) error {
	for tries := 1; ; tries++ {
		turn := &openCodeTurn{attempt: a}
		err := turn.run(ctx)
		if err == nil || turn.began || tries == openCodeStarts ||
			!strings.Contains(err.Error(), "Failed query") && !strings.Contains(err.Error(), "database is locked") {
			return err
		}
	}
}

func (t *openCodeTurn) run(ctx context.Context) error {
	a := t.attempt
	// A config in the project could add rules to an agent whose name it knew.
	agent := "odw-" + rand.Text()
	config, err := withAgent(os.Getenv(openCodeConfig), agent, openCodeRules(a.job))
	if err != nil {
		return fmt.Errorf("read %s: %w", openCodeConfig, err)
	}
	// A title saves the request that would make one up.
	args := []string{"run", "--format=json", "--agent=" + agent, "--title=odw " + plain(text.Line(a.job.Label, 60))}
	for _, flag := range [][2]string{{"model", a.model()}, {"variant", a.job.Effort}} {
		if name, value := flag[0], flag[1]; value != plain(value) {
			return fmt.Errorf("%q cannot be the name of a %s", value, name)
		} else if value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	p, err := a.start(ctx, args, openCodeConfig+"="+config)
	if err != nil {
		return err
	}
	p.feed(a.wholePrompt())
	_, err = p.events(t.observe)
	if err := cmp.Or(err, p.end()); err != nil {
		// A tool shows only once it has finished.
		a.outcome.Wrote = a.outcome.Wrote || t.inStep && (a.job.allows(mayWrite) || a.job.allows(mayShell))
		return err
	}
	return cmp.Or(openCodeStop(t.finish), a.conclude())
}

// openCodeStop returns the failure, if any, that the reason for a model's stop stands for.
func openCodeStop(finish string) error {
	switch finish {
	case "stop":
		return nil
	case "length":
		return &provider.Error{Kind: provider.CutOff, Message: "the reply reached the model's output limit"}
	case "content-filter":
		return &provider.Error{Kind: provider.Refused, Message: "the model refused"}
	}
	return errNoAnswer()
}

// plain keeps the characters that are safe in an argument even on Windows, where npm installs a batch file.
func plain(argument string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /._-:@+~", r) {
			return r
		}
		return -1
	}, argument)
}

// withAgent adds an agent to the inline config that the user may have set.
func withAgent(inline, name, rules string) (string, error) {
	config, err := hujson.Standardize([]byte(cmp.Or(inline, "{}")))
	if err == nil {
		config, err = sjson.SetRawBytes(config, "agent."+name, []byte(`{"mode":"primary","permission":`+rules+`}`))
	}
	if err == nil {
		config, err = sjson.SetBytes(config, "share", "disabled")
	}
	if err == nil {
		config, err = sjson.SetBytes(config, "experimental.continue_loop_on_deny", true)
	}
	return string(config), err
}

// openCodeRules returns the agent's permissions, of which the last that matches wins.
// Files and commands are only ever denied, since allowing would override the user's own denials.
func openCodeRules(job Job) string {
	// The file and shell tools have names of four letters. Every other name goes: those of
	// MCP and plugin tools, and the permission to leave the project.
	rules := []string{`"?":"deny"`, `"??":"deny"`, `"???":"deny"`, `"?????*":"deny"`, `"task":"deny"`}
	for _, tool := range openCodeTools() {
		switch {
		case !job.offers(tool.ours...), tool.needs == mayShell && !job.allows(mayShell):
			// The shell must go altogether: OpenCode applies no rule to a bare "> file".
			rules = append(rules, `"`+tool.name+`":"deny"`)
		case tool.needs == mayWeb && job.allows(mayWeb):
			rules = append(rules, `"`+tool.name+`":"allow"`)
		case tool.needs == mayWeb:
			// These take no pattern, and `opencode run` answers every question with no.
			rules = append(rules, `"`+tool.name+`":"ask"`)
		case tool.needs == mayWrite && !job.allows(mayWrite):
			// Denied by a pattern, a tool is still offered, and so an attempt to use it shows.
			rules = append(rules, `"`+tool.name+`":{"**":"deny"}`)
		}
	}
	return "{" + strings.Join(rules, ",") + "}"
}

func (t *openCodeTurn) observe(event gjson.Result) (done bool, err error) {
	t.began = true
	part := event.Get("part")
	switch event.Get("type").Str {
	case "step_start":
		t.outcome.Text, t.finish, t.inStep = "", "", true
	case "text":
		t.outcome.Text += part.Get("text").Str
	case "tool_use":
		t.observeTool(part.Get("tool").Str, part.Get("state"))
	case "step_finish":
		t.finish, t.inStep = part.Get("reason").Str, false
		count := func(path string) int64 { return part.Get("tokens." + path).Int() }
		total := t.outcome.Usage
		total.Input += count("input") + count("cache.read") + count("cache.write")
		total.Output += count("output") + count("reasoning")
		total.CacheRead += count("cache.read")
		total.CacheWrite += count("cache.write")
		total.Reasoning += count("reasoning")
		t.spend(total, t.outcome.CostUSD+part.Get("cost").Float())
	case "error":
		return false, openCodeFailure(event.Get("error"))
	}
	return false, nil
}

func (t *openCodeTurn) observeTool(name string, state gjson.Result) {
	if name == "invalid" { // a tool that was not offered
		name = state.Get("input.tool").Str
	}
	switch tool, _ := findOpenCodeTool(name); {
	case tool.needs == "":
	case !t.job.allows(tool.needs), refusedByOpenCode(state.Get("error").Str):
		t.denied(tool.needs)
	case tool.needs != mayWeb:
		t.outcome.Wrote = true
	}
}

// refusedByOpenCode says whether a tool's error is a rule's or a person's no.
func refusedByOpenCode(message string) bool {
	return strings.Contains(message, "rejected permission") || strings.Contains(message, "rule which prevents")
}

func openCodeFailure(cause gjson.Result) error {
	name := cause.Get("name").Str
	failure := &provider.Error{Message: cmp.Or(cause.Get("data.message").Str, name), Status: int(cause.Get("data.statusCode").Int())}
	switch {
	case name == "ContextOverflowError":
		failure.Kind = provider.Overflow
	case name == "MessageAbortedError":
		failure.Kind, failure.Message = provider.Cancelled, "the agent was stopped"
	case strings.Contains(failure.Message, "Model not found"):
		failure.Kind = provider.NotFound
	case name == "ProviderAuthError":
		failure.Kind = provider.Auth
	case name == "MessageOutputLengthError":
		failure.Kind = provider.CutOff
	case name == "ContentFilterError":
		failure.Kind = provider.Refused
	case strings.HasPrefix(failure.Message, "Unexpected server error"):
		failure.Kind = provider.Invalid
		failure.Message += " This is what it says of an unknown model: see `opencode models`."
	default:
		failure.Kind = classify(failure.Status, failure.Message+" "+cause.Get("data.responseBody").Str)
	}
	return failure
}
