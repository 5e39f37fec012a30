//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
	"odw-wasm/wasm/jsonw"
)

const gatewayToken = "gateway-token"

func testdata(name string) string {
	return filepath.Join(hosttest.Root(), "hostbridge", "test", "e2e", "testdata", name)
}

// codexOnGateway sets Codex up as the docs say, with an MCP server of so many tools.
func codexOnGateway(t *testing.T, config string, tools int) *Host {
	h := Codex(t, "http://127.0.0.1:0/v1")
	h.Env = append(h.Env, "ODW_DAEMON_TOKEN="+gatewayToken)
	h.Configure(config)
	url := h.Serve()
	profile := h.Run("catalog", "--codex-config", "--port", url[strings.LastIndex(url, ":")+1:])
	h.Write(filepath.Join(h.ConfigDir, "odw.config.toml"), profile.Stdout)

	base, err := os.ReadFile(h.ConfigFile)
	if err != nil {
		t.Fatal(err)
	}
	// A catalog file would outrank the served one.
	settings := regexp.MustCompile(`model_catalog_json.*\n`).ReplaceAllString(string(base), "")
	settings = strings.Replace(settings, "[features]\n", "[features]\nplugins = false\nmcp_connection_sharing = false\n", 1)
	h.Write(h.ConfigFile, settings+fmt.Sprintf("\n[mcp_servers.books]\ncommand = \"node\"\nargs = [%q, \"%d\"]\nrequired = true\n", testdata("invoices.mjs"), tools))
	return h
}

func codexTurn(h *Host) (string, error) {
	output, err := h.Program("-p", "odw", "exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "workspace-write", "Note down Acme's invoices.").CombinedOutput()
	return string(output), err
}

func discovering(model *mock.Server, adapter, mode string) string {
	return strings.Replace(model.Config(adapter), `"liveModels"`, fmt.Sprintf(`"routedToolDiscovery": %q, "liveModels"`, mode), 1)
}

// bookkeeper finds the MCP tool if it must, calls it, and writes the result to a file with a patch.
func bookkeeper(request mock.Request) mock.Response {
	call := func(name, arguments string) mock.Response {
		return mock.Response{Reasoning: "Next, " + name, ToolCalls: []mock.ToolCall{{Name: name, Arguments: arguments}}}
	}
	var last provider.Part
	if results := request.Results(); len(results) > 0 {
		last = results[len(results)-1]
	}
	const lookup = "mcp__books__invoice_lookup_7"
	offered := slices.IndexFunc(request.Tools, func(tool provider.Tool) bool { return tool.Name == lookup })
	switch {
	case last.Name == "apply_patch" || len(request.Results()) > 4:
		return mock.Response{Text: "Noted."}
	case last.Name == lookup:
		found := strings.TrimSpace(last.Text[max(strings.Index(last.Text, "invoice_lookup"), 0):])
		return call("apply_patch", `{"input":`+jsonw.Quote("*** Begin Patch\n*** Add File: note.txt\n+"+found+"\n*** End Patch\n")+`}`)
	case offered < 0:
		return call("tool_search", `{"query":"ledger7"}`)
	}
	// Some providers see the second argument under another name.
	size := gjson.GetBytes(request.Tools[offered].Parameters, `properties.@keys.#(%"page*")`).Raw
	return call(lookup, `{"query":"Acme",`+size+`:2}`)
}

func TestCodexIsNotGivenAnAnswerThatMissesItsSchema(t *testing.T) {
	model := mock.New(t, func(mock.Request) mock.Response { return mock.Response{Text: "Oslo, I think."} })
	h := codexOnGateway(t, model.Config("openai-chat"), 1)
	h.Write("schema.json", `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`)
	output, err := h.Program("-p", "odw", "-c", "model_providers.odw.stream_max_retries=1", "exec", "--json", "--skip-git-repo-check", "--ephemeral",
		"--output-schema", "schema.json", "Where?").CombinedOutput()
	if said := string(output); err == nil || !strings.Contains(said, "does not fit text.format") || strings.Contains(said, "I think") || len(model.Requests()) != 2 {
		t.Errorf("%v after %d requests:\n%s", err, len(model.Requests()), output)
	}
}

func TestCodexWorksThroughTheGateway(t *testing.T) {
	for _, adapter := range []string{"openai-chat", "anthropic", "google"} {
		for mode, turns := range map[string]int{"deferred": 4, "direct": 3} {
			t.Run(adapter+"/"+mode, func(t *testing.T) {
				model := mock.New(t, bookkeeper)
				h := codexOnGateway(t, discovering(model, adapter, mode), 10)
				output, err := codexTurn(h)
				note, _ := os.ReadFile(filepath.Join(h.Project, "note.txt"))
				if err != nil || string(note) != "invoice_lookup_7 found 2 for Acme\n" || len(model.Requests()) != turns || strings.Contains(output, `"type":"error"`) {
					t.Fatalf("%v; %d requests; the note is %q\n%s", err, len(model.Requests()), note, output)
				}
				last := model.Requests()[turns-1]
				ours := gjson.Get(h.Run("catalog").Stdout, "models.0.base_instructions").Str
				if ours == "" || !strings.Contains(last.System, strings.TrimSpace(ours)) {
					t.Error("Codex did not take its instructions from the served catalog")
				}
				if back := strings.Count(string(last.Body), "c2lnbmVk") + strings.Count(string(last.Body), `"reasoning_content"`); back != turns-1 {
					t.Errorf("the reasoning of %d of %d turns came back", back, turns-1)
				}
			})
		}
	}
}

// With -v, this prints the sizes that the docs give.
func TestDeferredToolsKeepTheFirstRequestSmall(t *testing.T) {
	size := func(mode string, tools int) int {
		model := mock.New(t, func(mock.Request) mock.Response { return mock.Response{Text: "Noted."} })
		if output, err := codexTurn(codexOnGateway(t, discovering(model, "anthropic", mode), tools)); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return len(model.Requests()[0].Body)
	}
	for _, tools := range []int{10, 40, 200} {
		deferred, direct := size("deferred", tools), size("direct", tools)
		t.Logf("%d MCP tools: %d bytes deferred, %d direct", tools, deferred, direct)
		if direct-deferred < 400*tools {
			t.Error("the tools must be in the direct request only")
		}
	}
}

func TestCodexReportsWhatWentWrongUpstream(t *testing.T) {
	for want, response := range map[string]mock.Response{
		"context window": mock.Request{}.Overflow(),
		"refused":        {Finish: mock.Refusal},
		"uota":           {Status: 402},
	} {
		model := mock.New(t, func(mock.Request) mock.Response { return response })
		if output, err := codexTurn(codexOnGateway(t, model.Config("anthropic"), 1)); err == nil || !strings.Contains(output, want) || len(model.Requests()) != 1 {
			t.Errorf("want a failure that says %q after one request; got %v after %d\n%s", want, err, len(model.Requests()), output)
		}
	}
}

func TestTheOfficialClientReadsTheStream(t *testing.T) {
	model := mock.New(t, func(request mock.Request) mock.Response {
		if results := request.Results(); len(results) > 0 {
			return mock.Response{Text: "Yes, " + results[0].Text}
		}
		return mock.Response{Reasoning: "I need data.", Text: "Let me look.", ToolCalls: []mock.ToolCall{{Name: "weather", Arguments: `{"city":"Oslo"}`}}}
	})
	box := hosttest.New(t, "node")
	box.Env = append(box.Env, "ODW_DAEMON_TOKEN="+gatewayToken)
	box.Configure(model.Config("anthropic"))
	client := exec.CommandContext(t.Context(), filepath.Join(box.Bin, "node"), testdata("openai-client.mjs"), installed(t, "openai"), box.Serve()+"/v1", gatewayToken)
	client.Env = box.Env
	output, err := client.CombinedOutput()
	if want := `["Let me look.","{\"city\":\"Oslo\"}","Yes, -3",404,"model_not_found","mock/m"]`; err != nil || strings.TrimSpace(string(output)) != want {
		t.Fatalf("%v\n%s", err, output)
	}
}
