//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

func TestTheDashboardInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("the dashboard's test needs Chromium: %v", err)
	}
	box := hosttest.New(t, "node")
	// The model echoes its prompt, but leaves "hang" unanswered while the project has a file of that name.
	hang := box.Write("hang", "")
	model := mock.New(t, func(request mock.Request) mock.Response {
		switch {
		case request.Prompt == "hang":
			if _, err := os.Stat(hang); err == nil {
				<-request.Context.Done()
			}
		case request.Prompt == "fail":
			return mock.Response{Status: http.StatusBadRequest, Body: "the mock says no"}
		case request.Prompt == "read" && len(request.Results()) == 0:
			return mock.Response{ToolCalls: []mock.ToolCall{{Name: "read_file", Arguments: `{"path":"page.html"}`}}}
		case request.Prompt == "read":
			return mock.Response{Text: `<script>window.struck = true</script><img src=x onerror="window.struck = true">`}
		}
		return mock.Response{Text: "echo " + request.Prompt}
	})
	box.Configure(model.Config("openai-chat"))
	box.Write("page.html", "<b>bold</b>")
	url := box.Serve()

	browser := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", testdata("dashboard.mjs"),
		hosttest.Binary(t), url[strings.LastIndex(url, ":")+1:], chromium, os.Getenv("ODW_E2E_PLAYWRIGHT"))
	browser.Dir, browser.Env, browser.Stdout, browser.Stderr = box.Project, box.Env, t.Output(), t.Output()
	if err := browser.Run(); err != nil {
		t.Fatal(err)
	}
	asked := 0
	for _, request := range model.Requests() {
		if request.Prompt == "read" {
			asked++
		}
	}
	if asked != 2 {
		t.Errorf("an agent of two turns was asked %d times over a stop and a resume", asked)
	}
}
