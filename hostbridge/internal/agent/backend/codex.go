package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/version"
)

type object = map[string]any

// codexTurn is one job in `codex app-server`. Unlike `codex exec`, that reports usage after
// every request, and asks before an action that its sandbox forbids.
type codexTurn struct {
	*attempt
	home home.Dir
	out  *json.Encoder
}

func runCodex(ctx context.Context, a *attempt) error {
	odwHome, err := home.Find()
	if err != nil {
		return err
	}
	// Plugins are switched off here too, because the server syncs their marketplace as it starts.
	p, err := a.start(ctx, []string{"app-server", "--disable", "plugins"})
	if err != nil {
		return err
	}
	turn := &codexTurn{attempt: a, home: odwHome, out: json.NewEncoder(p.stdin)}
	turn.request("initialize", object{
		"clientInfo":   object{"name": "odw-wasm", "version": version.Number},
		"capabilities": object{"experimentalApi": true},
	})
	done, err := p.events(turn.handle)
	exit := p.end()
	if done || err != nil {
		return err
	}
	return cmp.Or(exit, errNoAnswer())
}

// send leaves a failure to the reader, which sees the program's output end.
func (t *codexTurn) send(message object) { _ = t.out.Encode(message) }

// request uses the method as the id, since each is called once.
func (t *codexTurn) request(method string, params object) {
	t.send(object{"id": method, "method": method, "params": params})
}

func (t *codexTurn) handle(message gjson.Result) (done bool, err error) {
	id, method := message.Get("id"), message.Get("method").Str
	switch {
	case method == "" && message.Get("error").Exists():
		return false, errors.New(message.Get("error.message").Str)
	case method == "":
		t.proceed(id.Str, message.Get("result"))
	case id.Exists():
		t.decline(json.RawMessage(id.Raw), method, message.Get("params"))
	default:
		return t.observe(method, message.Get("params"))
	}
	return false, nil
}

// proceed makes the request that follows one that has been answered.
func (t *codexTurn) proceed(answered string, result gjson.Result) {
	switch answered {
	case "initialize":
		t.send(object{"method": "initialized"})
		t.request("config/read", object{"cwd": t.job.Dir})
	case "config/read":
		t.request("thread/start", object{
			"ephemeral": true, "cwd": t.job.Dir, "model": orNull(t.model()), "developerInstructions": orNull(t.job.System),
			"approvalPolicy": "on-request", "approvalsReviewer": "user", "experimentalRawEvents": true,
			"config": codexSettings(t.job, t.home, result.Get("config.mcp_servers")),
		})
	case "thread/start":
		t.request("turn/start", object{
			"threadId": result.Get("thread.id").Str, "input": []object{{"type": "text", "text": t.job.Prompt}},
			"outputSchema": t.schema, "effort": orNull(t.job.Effort),
		})
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// decline answers a request from Codex. All that the job may do needs none.
func (t *codexTurn) decline(id json.RawMessage, method string, params gjson.Result) {
	switch method {
	case "item/fileChange/requestApproval":
		t.denied(mayWrite)
	case "item/commandExecution/requestApproval":
		if params.Get("networkApprovalContext").IsObject() {
			t.denied(mayWeb, mayShell)
		} else {
			t.denied(mayWrite, mayShell, mayWeb)
		}
	default:
		t.send(object{"id": id, "error": object{"code": -32601, "message": "nobody is here to answer; go on without it"}})
		return
	}
	t.send(object{"id": id, "result": object{"decision": "decline"}})
}

func (t *codexTurn) observe(method string, params gjson.Result) (done bool, err error) {
	switch method {
	case "thread/tokenUsage/updated":
		total := params.Get("tokenUsage.total")
		t.spend(provider.Usage{
			Input: total.Get("inputTokens").Int(), Output: total.Get("outputTokens").Int(),
			CacheRead: total.Get("cachedInputTokens").Int(), CacheWrite: total.Get("cacheWriteInputTokens").Int(),
			Reasoning: total.Get("reasoningOutputTokens").Int(),
		}, 0)
	case "item/started", "item/completed":
		t.observeItem(params.Get("item"))
	case "rawResponseItem/completed":
		// A command that the sandbox stops shows nowhere but in what the model is told.
		if hitSandbox(params.Get("item.output").Raw) && !t.refuse(mayWrite) && t.job.Tools == nil {
			t.outcome.Shortfall = "Codex's sandbox stopped a command that wrote to .git, to a read-only path or outside the project"
		}
	case "turn/completed":
		if turn := params.Get("turn"); turn.Get("status").Str != "completed" {
			return true, codexFailure(turn)
		}
		return true, t.conclude()
	}
	return false, nil
}

func (t *codexTurn) observeItem(item gjson.Result) {
	switch item.Get("type").Str {
	case "agentMessage":
		t.outcome.Text = item.Get("text").Str
	case "fileChange":
		t.outcome.Text = ""
		t.outcome.Wrote = t.outcome.Wrote || codexWrites(t.job)
	case "commandExecution":
		t.outcome.Text = ""
		// Codex names the commands that only read, list or search.
		t.outcome.Wrote = t.outcome.Wrote || codexWrites(t.job) && item.Get(`commandActions.#(type=="unknown")`).Exists()
	}
}

// hitSandbox knows the words with which Linux and macOS fail a write.
func hitSandbox(output string) bool {
	output = strings.ToLower(output)
	return !strings.Contains(output, "exited with code 0") &&
		(strings.Contains(output, "read-only file system") || strings.Contains(output, "operation not permitted"))
}

func codexFailure(turn gjson.Result) error {
	info := turn.Get("error.codexErrorInfo")
	failure := &provider.Error{
		Message: cmp.Or(turn.Get("error.message").Str, "the turn was "+turn.Get("status").Str),
		Status:  int(info.Get("*.httpStatusCode").Int()),
	}
	switch code := info.Str; {
	case code == "contextWindowExceeded":
		failure.Kind = provider.Overflow
	case code == "rateLimitExceeded":
		failure.Kind = provider.RateLimited
	case strings.HasSuffix(code, "LimitExceeded"), code == "sessionBudgetExceeded":
		failure.Kind = provider.Quota
	case strings.HasSuffix(failure.Message, "reason: max_output_tokens"):
		failure.Kind = provider.CutOff
	case code == "unauthorized":
		failure.Kind = provider.Auth
	case code == "modelNotFound":
		failure.Kind = provider.NotFound
	case code == "badRequest", strings.Contains(failure.Message, "invalid_request_error"):
		failure.Kind = classify(http.StatusBadRequest, failure.Message)
	case strings.Contains(code, "Policy"), code == "tooManyDenials", code == "inferenceHookDenied",
		strings.HasSuffix(failure.Message, "reason: content_filter"):
		failure.Kind = provider.Refused
	default:
		failure.Kind = classify(failure.Status, failure.Message)
	}
	return failure
}
