//nolint:staticcheck // Sampling is deprecated, but it is how a client lends its model.
package mcp_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lend gives the client a model of text alone, which is shown the last message. It returns the count of requests.
func (r *rig) lend(answer func(ctx context.Context, said string, params *sdk.CreateMessageParams) (string, error)) *atomic.Int32 {
	var asked atomic.Int32
	r.options.CreateMessageHandler = func(ctx context.Context, request *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
		asked.Add(1)
		messages := request.Params.Messages
		said, err := answer(ctx, messages[len(messages)-1].Content.(*sdk.TextContent).Text, request.Params)
		result := &sdk.CreateMessageResult{Role: "assistant", Model: "m", Content: &sdk.TextContent{Text: said}}
		if strings.HasSuffix(said, "…") {
			result.StopReason = "maxTokens"
		}
		return result, err
	}
	return &asked
}

func repeat(_ context.Context, said string, _ *sdk.CreateMessageParams) (string, error) {
	return said, nil
}

const readSecret = meta + `return await agent("read it", { schema: { word: "string" }, tools: ["read_file"] });`

func TestSampledAgentsUseToolsInText(t *testing.T) {
	t.Parallel()
	eachRevision(t, nil, func(t *testing.T, r *rig) {
		r.Write("word.txt", "marmalade")
		r.lend(func(_ context.Context, said string, params *sdk.CreateMessageParams) (string, error) {
			if strings.Contains(said, "marmalade") && strings.Contains(params.SystemPrompt, `"word":{"type":"string"}`) {
				return `{"word": "marmalade"}`, nil
			}
			return `<tool_call>{"name": "read_file", "arguments": {"path": "word.txt"}}</tool_call>`, nil
		})
		r.finish(r.call("odw_run", object{"script": readSecret})).has("status: completed", `"word": "marmalade"`, "spent: ~")
		r.call("odw_health", nil).has("by sampling")
	})
}

func TestSampledAgentsUseTheClientsOwnToolCalls(t *testing.T) {
	t.Parallel()
	eachRevision(t, nil, func(t *testing.T, r *rig) {
		r.Write("word.txt", "marmalade")
		r.options.CreateMessageWithToolsHandler = func(_ context.Context, request *sdk.CreateMessageWithToolsRequest) (*sdk.CreateMessageWithToolsResult, error) {
			var content sdk.Content = &sdk.ToolUseContent{ID: "1", Name: request.Params.Tools[0].Name, Input: object{"path": "word.txt"}}
			messages := request.Params.Messages
			if result, ok := messages[len(messages)-1].Content[0].(*sdk.ToolResultContent); ok && strings.Contains(result.Content[0].(*sdk.TextContent).Text, "marmalade") {
				content = &sdk.TextContent{Text: `{"word": "marmalade"}`}
			}
			return &sdk.CreateMessageWithToolsResult{Role: "assistant", Model: "m", Content: []sdk.Content{content}}, nil
		}
		r.finish(r.call("odw_run", object{"script": readSecret})).has("status: completed", "marmalade")
	})
}

func TestASampledRunMayBeDeeperAndWiderThanOneCall(t *testing.T) {
	t.Parallel()
	eachRevision(t, nil, func(t *testing.T, r *rig) {
		asked := r.lend(repeat)
		r.user(func(context.Context) string { return []string{"once", "yes"}[len(r.shown())-1] }) // to the write, and to the size
		const script = meta + `
			for (let i = 0; i < 25; i++) await agent("step " + i);
			await tools.write_file("made.txt", "made");
			return (await parallel(Array.from({ length: 100 }, (_, i) => () => agent("item " + i)))).at(-1);`
		got := r.call("odw_run", object{"script": script})
		for got.field("status") == "running" || got.field("status") == "waiting" && strings.Contains(got.text, "which asks them") {
			got = r.call("odw_result", object{"workflowId": got.id()})
		}
		if got.has("status: completed", "item 99"); asked.Load() != 125 {
			t.Errorf("the client's model was asked %d times, want 125", asked.Load())
		}
	})
}

func TestAConfiguredModelComesBeforeTheClients(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, echo)
	asked := r.lend(repeat)
	if r.finish(r.call("odw_run", object{"script": askOnce})).has("re: hello"); asked.Load() > 0 {
		t.Error("the client's model was asked")
	}
}

func TestASampledRunIsInterruptedWithItsClientAndResumes(t *testing.T) {
	t.Parallel()
	eachRevision(t, nil, func(t *testing.T, r *rig) {
		reached, left := make(chan struct{}), make(chan struct{})
		r.lend(func(_ context.Context, said string, _ *sdk.CreateMessageParams) (string, error) {
			if said == "two" {
				close(reached)
				<-left
			}
			return said, nil
		})
		r.connect()
		first := r.session
		go func() {
			_, _ = first.CallTool(t.Context(), &sdk.CallToolParams{Name: "odw_run", Arguments: object{"script": meta + `return await agent("one") + await agent("two");`}})
		}()
		<-reached
		r.hangUp()
		id := r.awaitStatus("interrupted")
		close(left)
		if run := r.runs()[0]; run.Get("agents.failed").Int() > 0 || !strings.Contains(run.Get("error").Str, "has closed") {
			t.Errorf("the run ended as %s", run)
		}

		asked := r.lend(repeat)
		r.connect()
		if r.finish(r.call("odw_control", object{"workflowId": id, "action": "resume"})).has("onetwo", "1 reused"); asked.Load() != 1 {
			t.Errorf("the resume made %d requests, want 1", asked.Load())
		}
	})
}

func TestAFailedRequestIsMadeAgain(t *testing.T) {
	t.Parallel()
	eachRevision(t, nil, func(t *testing.T, r *rig) {
		var failed atomic.Bool
		r.lend(func(_ context.Context, said string, _ *sdk.CreateMessageParams) (string, error) {
			if said == "b" && !failed.Swap(true) {
				return "", errors.New("overloaded")
			}
			return said, nil
		})
		r.connect()
		// On the new revision, one failure fails the client's whole call.
		_, _ = r.try(t.Context(), "odw_run", object{"script": meta + `return (await parallel(["a", "b", "c"].map((p) => () => agent(p)))).join("");`})
		r.finish(r.call("odw_result", object{"workflowId": r.runs()[0].Get("id").Str})).has("status: completed", "abc")
	})
}

func TestWhatTheClientsModelDoesNotFinishIsNoSuccess(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, nil)
	r.lend(func(_ context.Context, said string, _ *sdk.CreateMessageParams) (string, error) {
		if said == "hello" {
			return "", &jsonrpc.Error{Code: -1, Message: "User rejected sampling request"}
		}
		return said, nil
	})
	r.finish(r.call("odw_run", object{"script": askOnce})).refuses("status: paused", "User rejected")
	r.finish(r.call("odw_run", object{"script": meta + `return await agent("cut…");`})).has("status: partial", "cut off", "incomplete")
}

func TestACostLimitThatCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, nil)
	r.lend(repeat)
	r.call("odw_run", object{"script": askOnce, "maxCostUSD": 1}).refuses("no price is known")
	r.finish(r.call("odw_run", object{"script": askOnce, "maxCostUSD": 1, "maxTokens": 50_000})).has("status: completed", "only the token ceiling")
}

func TestAMadeUpRequestStateIsRefused(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, echo)
	r.revision = newRevision
	r.connect()
	result, err := r.session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "odw_run", Arguments: object{"script": makeFile, "permissions": []string{"write"}}, RequestState: "guessed",
		InputResponses: sdk.InputResponseMap{"1": &sdk.ElicitResult{Action: "accept", Content: object{"allow": "yes"}}},
	})
	if err != nil || !result.IsError || len(r.runs()) > 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}
