//go:build e2e

package e2e_test

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/e2e"
	mock "odw-wasm/hostbridge/test/providertest"
)

// installCodexPlugin installs the plugin as a user would.
func installCodexPlugin(t *testing.T, host *e2e.Host) {
	t.Helper()
	host.Integrate("codex")
}

// codexUser has the real Codex with the plugin, and one mock model for the chat and its agents.
type codexUser struct {
	*e2e.Host
	t     *testing.T
	model *mock.Server
	// inCode has the chat's model call tools from code.
	inCode bool
}

// newCodexUser's chat model starts a run with the arguments, but only once the hook or the skill
// has told it to. It follows the run, and ends its turn with the tool's last words.
func newCodexUser(t *testing.T, run object, agent func(mock.Request) mock.Response) *codexUser {
	u := &codexUser{t: t}
	call := func(tool string, arguments object) mock.Response {
		if u.inCode {
			code := "// @exec: {\"yield_time_ms\": 60000}\ntext(await tools.mcp__odw__" + tool + "(" + marshal(arguments) + "))"
			return mock.Response{ToolCalls: []mock.ToolCall{{Name: "exec", Arguments: code}}}
		}
		return mock.Response{ToolCalls: []mock.ToolCall{{Name: "mcp__odw." + tool, Arguments: marshal(arguments)}}}
	}
	u.model = mock.New(t, func(request mock.Request) mock.Response {
		results := request.Results()
		switch {
		case isCodexAgent(request):
			return agent(request)
		case len(results) == 0 && (isSteered(request) || strings.Contains(string(request.Body), "# Run a workflow")):
			return call("odw_run", run)
		case len(results) == 0:
			return mock.Response{Text: "an ordinary answer"}
		}
		said := results[len(results)-1].Text
		if _, id, _ := strings.Cut(said, "workflowId: "); strings.Contains(said, "status: running") && run["wait"] != false {
			return call("odw_result", object{"workflowId": id[:10]})
		}
		return mock.Response{Text: said}
	})
	u.Host = e2e.Codex(t, u.model.BaseURL("openai-responses"))
	installCodexPlugin(t, u.Host)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the model got %d requests, %d of them from agents", len(u.model.Requests()), len(u.agentRequests()))
		}
	})
	return u
}

func isCodexAgent(request mock.Request) bool {
	return strings.Contains(request.System, "one agent in a scripted workflow")
}

func isSteered(request mock.Request) bool {
	return strings.Contains(request.System, "Do not do the task yourself")
}

func lastWords(request mock.Request) string { return request.Messages[len(request.Messages)-1].Text() }

func (u *codexUser) agentRequests() (requests []mock.Request) {
	for _, request := range u.model.Requests() {
		if isCodexAgent(request) {
			requests = append(requests, request)
		}
	}
	return requests
}

func (u *codexUser) runs() []gjson.Result { return gjson.Parse(u.Run("list", "--json").Stdout).Array() }

func (u *codexUser) until(what string, holds func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("gave up waiting for %s; the runs are %v", what, u.runs())
		}
	}
}

// exec runs one headless turn, and returns what the chat shows.
func (u *codexUser) exec(prompt string, flags ...string) string {
	u.t.Helper()
	var stderr strings.Builder
	command := u.Program(append(append([]string{"exec", "--skip-git-repo-check"}, flags...), prompt)...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		u.t.Fatalf("codex exec: %v\n%s", err, &stderr)
	}
	return string(output)
}

// codexChat is `codex app-server`, which Codex's own terminal and editors are clients of.
type codexChat struct {
	t      *testing.T
	out    *json.Encoder
	events chan gjson.Result
	// answer is the user's choice in each form, and forms is what they were shown.
	answer string
	forms  []string
	thread string
}

func (u *codexUser) open() *codexChat {
	command := u.Program("app-server")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	command.Cancel = in.Close
	if err := command.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = command.Wait() })
	c := &codexChat{t: u.t, out: json.NewEncoder(in), events: make(chan gjson.Result, 10_000)}
	go func() {
		lines := bufio.NewScanner(out)
		for lines.Buffer(nil, 1<<24); lines.Scan(); {
			c.events <- gjson.Parse(lines.Text())
		}
	}()
	c.request("initialize", object{"clientInfo": object{"name": "test", "version": "1"}, "capabilities": object{"experimentalApi": true}})
	_ = c.out.Encode(object{"method": "initialized"})
	return c
}

// next returns the first message that is wanted, and answers the forms that come before it.
func (c *codexChat) next(wanted func(gjson.Result) bool) gjson.Result {
	c.t.Helper()
	for late := time.After(3 * time.Minute); ; {
		select {
		case message := <-c.events:
			if message.Get("method").Str == "mcpServer/elicitation/request" {
				c.forms = append(c.forms, message.Get("params.message").Str)
				_ = c.out.Encode(object{"id": json.RawMessage(message.Get("id").Raw), "result": object{"action": "accept", "content": object{"allow": c.answer}}})
			} else if wanted(message) {
				return message
			}
		case <-late:
			c.t.Fatal("Codex fell silent")
		}
	}
}

func (c *codexChat) request(method string, params object) gjson.Result {
	c.t.Helper()
	_ = c.out.Encode(object{"id": method, "method": method, "params": params})
	response := c.next(func(message gjson.Result) bool { return message.Get("id").Str == method })
	if response.Get("error").Exists() {
		c.t.Fatalf("%s: %s", method, response)
	}
	return response.Get("result")
}

// trustHook does what the user does in /hooks.
func (u *codexUser) trustHook() {
	c := u.open()
	hook := c.request("hooks/list", object{"cwds": []string{u.Project}}).Get("data.0.hooks.0")
	if hook.Get("trustStatus").Str != "untrusted" {
		u.t.Fatalf("a hook that was just installed is listed as %s", hook)
	}
	trust := object{hook.Get("key").Str: object{"trusted_hash": hook.Get("currentHash").Str}}
	c.request("config/batchWrite", object{"edits": []object{{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trust}}})
}

// begin starts a turn in a new thread, and returns the turn's id.
func (c *codexChat) begin(prompt string, thread object) string {
	c.t.Helper()
	c.thread = c.request("thread/start", thread).Get("thread.id").Str
	return c.request("turn/start", object{"threadId": c.thread, "input": []object{{"type": "text", "text": prompt}}}).Get("turn.id").Str
}

// end returns what the chat shows once its turn is over.
func (c *codexChat) end() string {
	c.t.Helper()
	return c.next(func(message gjson.Result) bool { return message.Get("method").Str == "turn/completed" }).Get("params.turn.items.@reverse.0.text").Str
}
