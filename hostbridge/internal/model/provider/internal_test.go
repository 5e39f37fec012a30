package provider

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/wasm/jsonw"
)

func eventsOf(t *testing.T, body io.Reader) (events []string) {
	if err := readEvents(body, func(data string) bool { events = append(events, data); return true }); err != nil {
		t.Fatal(err)
	}
	return events
}

func TestTheCommonPartOfPromptsIsMarkedForAnthropic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, common := NewClient(nil), strings.Repeat("A line of the shared context.\n", 200)
		to, _ := client.endpoint(abi.Target{Adapter: "anthropic", BaseURL: "http://127.0.0.1:0"})
		var warm atomic.Bool
		var cold atomic.Int32
		var all sync.WaitGroup
		for _, task := range []string{"Check é", "Check è", "Check c"} {
			all.Go(func() {
				request := &Request{CacheKey: "k", Messages: []Message{Say(RoleUser, common+task)}}
				turn, _ := client.prepare(t.Context(), to, request, &learned{}, 0)
				turn.warming = &warming{warmer: &client.prefixes}
				if turn.warming.await(t.Context(), to, request); !warm.Load() {
					cold.Add(1)
				}
				blocks := gjson.GetBytes(turn.body(new(jsonw.Writer)), "messages.0.content")
				if blocks.Get("0.text").Str != common || !blocks.Get("0.cache_control").Exists() || blocks.Get("1.text").Str != task {
					t.Errorf("%s: the second block is %s", task, blocks.Get("1").Raw)
				}
				time.Sleep(time.Second)
				warm.Store(true)
				turn.warming.settle(true)
			})
		}
		if all.Wait(); cold.Load() != 1 {
			t.Errorf("%d requests went before the prefix was warm", cold.Load())
		}
	})
}

func TestEventFraming(t *testing.T) {
	got := eventsOf(t, strings.NewReader("\uFEFFdata:a\r\n\r\n: note\nevent: x\ndata: b\ndata:  c\n\n\n{\"line\":1}\ndata: {\"cut\":"))
	if want := []string{"a", "b\n c", `{"line":1}`}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func FuzzEventsDoNotDependOnPackets(f *testing.F) {
	f.Add("data: a\r\n\r\n: x\ndata: b\ndata: c\n\n{}\ndata: 1")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, bytewise := eventsOf(t, strings.NewReader(stream)), eventsOf(t, iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, bytewise) {
			t.Fatalf("%q whole, but %q byte by byte", whole, bytewise)
		}
	})
}

// Whatever a provider sends, the reply can be stored, and sent on to any provider as JSON.
func FuzzRepliesGoBackOnEveryWire(f *testing.F) {
	adapters := []string{"openai-chat", "openai-responses", "anthropic", "google", "ollama"}
	for i, stream := range []string{
		`{"choices":[{"delta":{"reasoning":"r","reasoning_details":[{"type":"reasoning.text","text":"r"}],"content":"a","tool_calls":[{"id":"1","extra_content":{},"function":{"name":"f","arguments":"{}"}}]}}]}` + "\ndata: [DONE]\n\n",
		`{"type":"response.completed","response":{"output":[{"type":"reasoning","encrypted_content":"e"},{"type":"message","phase":"p","content":[{"text":"a"}]},{"type":"function_call","name":"f","arguments":"{}"}]}}`,
		`{"type":"message","content":[{"type":"thinking","signature":"s"},{"type":"redacted_thinking","data":"d"},{"type":"text","text":"a"},{"type":"tool_use","name":"f","input":{"a":1}}]}`,
		`{"candidates":[{"content":{"parts":[{"thought":true,"text":"r","thoughtSignature":"s"},{"functionCall":{"id":"1","name":"f","args":{}},"thoughtSignature":"s"}]}}]}`,
		`{"message":{"thinking":"r","content":"a","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":true}`,
	} {
		f.Add(uint8(i), stream)
	}
	client := NewClient(hosttest.Module())
	prepare := func(t *testing.T, adapter string, messages ...Message) *call {
		to, err := client.endpoint(abi.Target{Adapter: adapter, BaseURL: "http://127.0.0.1:0", Slug: "m"})
		if err != nil {
			t.Fatal(err)
		}
		turn, _ := client.prepare(t.Context(), to, &Request{Messages: messages, Tools: []Tool{{Name: "f"}}}, &learned{}, 0)
		turn.warming = &warming{}
		return turn
	}
	f.Fuzz(func(t *testing.T, index uint8, stream string) {
		reply := &replyBuilder{call: prepare(t, adapters[int(index)%len(adapters)]), ctx: t.Context()}
		_ = readEvents(strings.NewReader(stream), reply.handleEvent)
		message := reply.result().Message
		if _, err := json.Marshal(message); err != nil {
			t.Fatal(err)
		}
		for _, adapter := range adapters {
			if body := prepare(t, adapter, Say(RoleUser, stream), message).body(new(jsonw.Writer)); !json.Valid(body) || !utf8.Valid(body) {
				t.Fatalf("%s got %s", adapter, body)
			}
		}
	})
}
