package httpapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

// client is a program that holds the token of a server, whose model echoes each prompt.
type client struct {
	*testing.T
	*hosttest.Sandbox
	url, secret string
	model       *mock.Server
	// release lets the prompts that begin with "slow" be answered.
	release chan struct{}
}

// newClient starts a server. settings are more members of its config, each with a comma after it.
func newClient(t *testing.T, settings string) *client {
	c := &client{T: t, Sandbox: hosttest.New(t), secret: "secret", release: make(chan struct{})}
	c.model = mock.New(t, func(request mock.Request) mock.Response {
		switch {
		case request.Prompt == "fail":
			return mock.Response{Status: http.StatusBadRequest, Body: "no"}
		case strings.Contains(request.Prompt, "count the sheep"):
			return mock.Response{Text: "```js\nexport const meta = {name: 'sheep', description: 'Counts', phases: [{title: 'Count'}]}\n" +
				"phase('Count')\nreturn await agent('baa', {tools: []})\n```"}
		case strings.HasPrefix(request.Prompt, "slow"):
			select {
			case <-c.release:
			case <-request.Context.Done():
			}
		}
		return mock.Response{Text: "echo " + request.Prompt}
	})
	c.Configure(strings.Replace(c.model.Config("openai-chat"), "{", "{"+settings, 1))
	c.Env = append(c.Env, "ODW_DAEMON_TOKEN="+c.secret)
	c.url = c.Serve()
	return c
}

// call sends a GET, or a POST if there is a body, and wants a status.
func (c *client) call(status int, path, body string) gjson.Result {
	c.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	got, answer := ask(c.T, method, c.url+path, body, "Authorization", "Bearer "+c.secret)
	if got != status {
		c.Fatalf("%s %s: got %d %s, want %d", path, body, got, answer.Raw, status)
	}
	return answer
}

// exec starts a script, with more members of the request, and returns the run's path.
func (c *client) exec(script, more string) string {
	c.Helper()
	plan, _ := json.Marshal(map[string]string{"script": script})
	project, _ := json.Marshal(c.Project)
	started := c.call(202, "/workflows/exec", fmt.Sprintf(`{%s "plan": %s, "cwd": %s}`, more, plan, project))
	return "/workflows/" + started.Get("workflowId").Str
}

// until polls a path until a value of it is as wanted.
func (c *client) until(path, value, want string) gjson.Result {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(30 * time.Millisecond) {
		if answer := c.call(200, path, ""); answer.Get(value).String() == want {
			return answer
		} else if time.Now().After(deadline) {
			c.Fatalf("%s of %s never became %s: %s", value, path, want, answer.Raw)
		}
	}
}

func (c *client) want(answer gjson.Result, query, want string) {
	c.Helper()
	if got := answer.Get(query).String(); got != want {
		c.Errorf("%s: got %s, want %s, in %s", query, got, want, answer.Raw)
	}
}

func (c *client) dial(run string, after int64) *websocket.Conn {
	c.Helper()
	conn, _, err := websocket.Dial(c.Context(), fmt.Sprintf("%s/ws/%s?after=%d", c.url, filepath.Base(run), after),
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + c.secret}}})
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// code asks for a link as a person does, while the server runs.
func (c *client) code() string {
	c.Helper()
	printed := c.Sandbox.Run("serve", "--open", "--port", c.url[strings.LastIndex(c.url, ":")+1:])
	code, ok := strings.CutPrefix(strings.TrimSpace(printed.Stdout), "Dashboard: "+c.url+"/#code=")
	if !ok || printed.Code != 0 {
		c.Fatalf("%+v", printed)
	}
	return `{"code": "` + code + `"}`
}

// person is the same server as a browser that came by a link sees it.
func (c *client) person() *client {
	c.Helper()
	browser := *c
	browser.secret = c.call(200, "/session", c.code()).Get("session").Str
	return &browser
}

func TestAClientOfODWJSRunsAScript(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	const script = "async function execute(context) { phase('One'); return [await agent({prompt: 'a'}), await agent({prompt: args().b})] }\nmodule.exports = {execute}"
	run := c.exec(script, `"args": {"b": "b"}, "strategy": {"budget": {"maxTokens": 90000}, "concurrency": {"max": 2}},`)
	c.want(c.call(200, run+"/result?wait", ""), "[status,result]", `["completed",["echo a","echo b"]]`)
	c.want(c.call(200, run, ""), "[completed_agents,nodeStats.completed,cost_usd,error,strategy.budget.maxTokens,strategy.concurrency.max,scriptLength]",
		fmt.Sprintf("[2,2,null,null,90000,2,%d]", len(script)))
	c.want(c.call(200, run+"/agents?limit=1", ""), "[agents.#.label,total,next]", `[["a"],2,1]`)
	c.want(c.call(200, run+"/agents?offset=1&phase=One", ""), "[agents.#.label,next]", `[["b"],null]`)
	c.want(c.call(200, run+"/agents?offset=9", ""), "agents", `[]`)
	c.want(c.call(200, run+"/agents/2", ""), "[transcript.0.text,transcript.@reverse.0.text]", `["b","echo b"]`)
	c.want(c.call(200, run+"/events?after=1&limit=2", ""), "[events.#.seq,next]", "[[2,3],3]")
	c.call(404, run+"/agents/3", "")
	c.call(400, run+"/agents?limit=-1", "")

	all := c.call(200, run+"/changes", "")
	c.want(all, "agents.#", "2")
	c.want(c.call(200, run+"/changes?after="+all.Get("seq").Raw, ""), "[agents,log]", "[[],[]]")

	// A run of another process is listed too, and one that lost work is no success to any client.
	c.Sandbox.Run("run", c.Write("lossy.js", "return await parallel([() => agent('fail')])"))
	page := c.call(200, "/workflows?limit=1", "")
	c.want(page, "[workflows.#.status,next]", `[["partial"],1]`)
	lossy := "/workflows/" + page.Get("workflows.0.workflow_id").Str
	c.want(c.call(200, lossy+"/result", ""), "result", "[null]")
	c.want(c.call(200, lossy+"/changes", ""), `log.#(type=="agent_failed")#|#`, "1")
	c.want(c.call(200, "/workflows", ""), "[workflows.#,next]", "[2,null]")
	c.want(c.call(200, "/config/check", ""), "[ok,checks.0.purpose,checks.0.model]", `[true,"default","mock/m"]`)
	c.want(c.call(200, "/models", ""), "[models.#.slug,default]", `[["mock/m"],"mock/m"]`)
}

func TestAPlanComesBackToBeRun(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	plan := c.call(200, "/workflows/plan", `{"prompt": "count the sheep", "options": {"maxAgents": 7}}`).Get("plan")
	c.want(plan, "[estimate.totalAgents,taskGraph.tasks.#.id,hasVerification]", `[1,["Count"],false]`)
	for body, want := range map[string]string{plan.Raw: "echo baa", strings.ReplaceAll(plan.Raw, "baa", "moo"): "echo moo"} {
		run := "/workflows/" + c.call(202, "/workflows/exec", `{"plan": `+body+`}`).Get("workflowId").Str
		c.want(c.call(200, run+"/result?wait", ""), "result", want)
		c.want(c.call(200, run, ""), "run.limits.maxAgents", "7")
	}
}

func TestWhatIsNotHonouredIsRefusedByName(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	for body, want := range map[string]string{
		`"strategy": {"safety": {"requireApprovalFor": []}}`:        "strategy.safety.requireApprovalFor",
		`"strategy": {"retry": {"a": 1}, "timeouts": {"total": 5}}`: "strategy.retry.a, strategy.timeouts.total",
		`"strategy": {"budget": {"maxCostUSD": 0}}`:                 "strategy.budget.maxCostUSD must be above 0",
		`"strategy": {"budget": {"maxTokens": "many"}}`:             "strategy.budget.maxTokens must be a whole number",
		`"strategy": {"budget": {"maxTokens": -1}}`:                 "positive",
		`"strategy": 3`: "strategy must be an object",
		`"options": {"allow": ["shell"]}, "yes": true`: "options.allow, yes",
		`"cwd": "here"`:                          "absolute",
		`"plan": {"script": "1", "roles": [{}]}`: "plan.roles",
		`"plan": {"script": "1", "strategy": {"safety": {"a": true}}}`: "plan.strategy.safety.a",
		`"plan": {}`:                    "plan.script",
		`"plan": {"script": "let = ("}`: "script:1",
		`oops`:                          "JSON object",
	} {
		if !strings.HasPrefix(body, `"plan"`) {
			body += `, "plan": {"script": "return 1"}`
		}
		if got := c.call(400, "/workflows/exec", "{"+body+"}").Get("error.message").Str; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
	c.call(400, "/workflows/plan", `{}`)
	c.want(c.call(200, "/workflows", ""), "workflows", "[]")
	c.call(404, "/workflows/none/ctl", `{"action": "stop"}`)
	c.Configure("{}")
	c.want(c.call(400, "/workflows/exec", `{"plan": {"script": "return agent('a')"}}`), "error.code", "provider_not_ready")
}

func TestOnlyAPersonApproves(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"token", "none"} {
		t.Run(mode, func(t *testing.T) {
			c := newClient(t, `"auth": {"mode": "`+mode+`"},`)
			const script = "await tools.write_file('note.txt', 'hi')"
			c.want(c.call(200, c.exec(script, "")+"/result?wait", ""), "status", "failed")

			run := c.exec(script, `"ask": true,`)
			c.want(c.until(run, "status", "waiting"), "[status,run.question.id,run.question.permission]", `["waiting",1,"write"]`)
			c.want(c.call(403, run+"/approval", `{"question": 1, "answer": "once"}`), "error.code", "needs_person")
			if _, err := os.Stat(filepath.Join(c.Project, "note.txt")); err == nil {
				t.Fatal("the file was written with no approval")
			}

			// An answer to a question from before a resume must not meet the new one.
			person := c.person()
			person.call(200, run+"/ctl", `{"action": "stop"}`)
			c.until(run, "status", "cancelled")
			person.call(200, run+"/ctl", `{"action": "resume", "ask": true}`)
			c.until(run, "status", "waiting")
			person.call(409, run+"/approval", `{"question": 1, "answer": "once"}`)
			person.call(200, run+"/approval", `{"question": 2, "answer": "once"}`)
			c.want(c.call(200, run+"/result?wait", ""), "status", "completed")
			if _, err := os.Stat(filepath.Join(c.Project, "note.txt")); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestALinkWorksOnceAndOnlyForTheDashboard(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	browser := *c
	browser.secret = ""
	code := c.code()
	browser.secret = browser.call(200, "/session", code).Get("session").Str
	browser.call(401, "/session", code)
	browser.call(200, "/workflows", "")
	browser.call(404, "/v1/models", "")
	browser.call(404, "/workflows/exec", `{"plan": {"script": "return 1"}}`)

	code = c.code()
	links, _ := filepath.Glob(c.Home.Path("links", "*"))
	if long := time.Now().Add(-time.Hour); len(links) != 1 || os.Chtimes(links[0], long, long) != nil {
		t.Fatal(links)
	}
	browser.call(401, "/session", code)
}

func TestMutationsAndUpgradesAreLimited(t *testing.T) {
	t.Parallel()
	c := newClient(t, `"rateLimit": {"windowMs": 3600000, "maxMutationsPerWindow": 2, "maxUpgradesPerWindow": 1},`)
	stranger := *c
	stranger.secret = "guess"
	for _, status := range []int{404, 404, 429} {
		stranger.call(401, "/workflows/none/ctl", `{"action": "stop"}`)
		c.call(status, "/workflows/none/ctl", `{"action": "stop"}`)
	}
	stranger.call(401, "/ws/none", "")
	c.call(404, "/ws/none", "")
	c.call(429, "/ws/none", "")
	c.call(200, "/workflows", "")
}

func TestTheSocketGoesOnFromANumberThroughAStopAndAResume(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	run := c.exec("phase('P'); await parallel(Array.from({length: 400}, (_, i) => () => agent('n' + i))); return agent('slow')", "")
	var last int64
	readUntil := func(kind string, then func()) {
		t.Helper()
		conn := c.dial(run, last)
		then()
		for event := (gjson.Result{}); event.Get("type").Str != kind; {
			_, data, err := conn.Read(t.Context())
			event = gjson.ParseBytes(data)
			if last++; err != nil || event.Get("journalId").Int() != last {
				t.Fatalf("want event %d, got %s: %v", last, data, err)
			}
			if event.Get("type").Str == "agent_complete" && (event.Get("payload.phase").Str != "P" || !event.Get("payload.durationMs").Exists()) {
				t.Fatal(event.Raw)
			}
		}
	}
	readUntil("agent_complete", func() {})
	readUntil("workflow_complete", func() {
		c.until(run, "[completed_agents,nodeStats.running]", "[400,1]")
		c.want(c.call(200, "/health", ""), "[activeWorkflows,activeAgents,maxActiveAgentsObserved]", "[1,1,1]")
		c.call(409, run+"/ctl", `{"action": "resume", "strategy": {"budget": {"maxTokens": 5}}}`)
		c.call(200, run+"/ctl", `{"action": "stop"}`)
		c.until(run, "status", "cancelled")
		close(c.release)
		c.want(c.call(200, run+"/ctl", `{"action": "resume"}`), "status", "running")
	})
	if asked := len(c.model.Requests()); asked > 402 {
		t.Errorf("finished agents were asked again: %d requests", asked)
	}
}

func TestTheDeathOfARunsProcessIsTold(t *testing.T) {
	t.Parallel()
	c := newClient(t, "")
	owner := c.Command("run", c.Write("slow.js", "await agent('slow')"))
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	run := "/workflows/" + c.until("/workflows", "workflows.0.run.agents.running", "1").Get("workflows.0.workflow_id").Str
	seq := c.until(run+"/changes", "agents.0.status", "running").Get("seq")
	conn := c.dial(run, seq.Int())
	_ = owner.Process.Kill()
	_ = owner.Wait()
	_, data, _ := conn.Read(t.Context())
	c.want(gjson.ParseBytes(data), "[type,journalId]", `["workflow_interrupted"]`)
	c.want(c.call(200, run+"/changes?after="+seq.Raw, ""), "[run.status,agents.#.status]", `["interrupted",["halted"]]`)
	c.want(c.call(200, "/health", ""), "activeWorkflows", "0")
}
