package cli_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
)

func TestConfigModelsAndCatalogCommands(t *testing.T) {
	t.Parallel()
	s := hosttest.New(t)
	step := func(code int, stdout, stderr string, args ...string) {
		t.Helper()
		got := s.Run(args...)
		if got.Code != code || !strings.Contains(got.Stdout, stdout) || !strings.Contains(got.Stderr, stderr) || code != 0 && got.Stdout != "" {
			t.Errorf("%q gives %+v", args, got)
		}
	}
	step(0, "No models.", "no model is set up", "models")
	step(2, "", "no model to offer Codex", "catalog")
	step(0, s.Home.Config(), "", "config", "path")
	step(2, "", "unknown command", "config", "sett")

	step(0, "", "", "config", "set", "providers.p", `{"baseUrl": "http://127.0.0.1:0", "models": ["a", "org/b"], "liveModels": false}`)
	step(0, "", "", "config", "set", "providers.p.modelPrices.org/b", `{"input": 0.5, "output": 2}`)
	step(0, "", "", "config", "set", "models.default", "p/org/b")
	step(2, "", "schema_invalid: providers.p.routedToolDiscovery: ", "config", "set", "providers.p.routedToolDiscovery", "eager")
	step(0, "p/org/b\n", "", "config", "get", "models.default")
	step(0, "p/org-b  ?       0.5     2        text   deferred\n\nDefault: p/org-b\n", "", "models")
	step(0, `[{"slug":"p/org-b","kind":"model","provider":"p","id":"org/b",`, "", "models", "ORG", "--json")
	step(0, "providers.p.modelPrices.org/b", "", "models", "--explain", "default")
	step(2, "", "did you mean p/org-b?", "models", "--explain", "p/org-c")
	step(0, `{"models":[{"slug":"p/a",`, "", "catalog")
	step(0, `model = "p/org-b"`, "", "catalog", "--codex-config")
	step(0, `model_catalog_url = "http://127.0.0.1:9/v1/catalog"`, "", "catalog", "--codex-config", "--port", "9")

	s.Configure("")
	step(0, "7345", "the file is empty", "config", "get", "daemon.port")
	s.Configure("{\r\n\"theme\": 1}")
	step(0, "7345", s.Home.Config()+":2: theme: is not a setting", "config", "get", "daemon.port")
	s.Configure("\uFEFF{\r\n// a comment\r\n\"bugdet\": {}}")
	step(2, "", s.Home.Config()+":3: bugdet: is not a setting; did you mean budget?", "models")
	step(0, "", "", "config", "unset", "bugdet")
	step(0, "budget.defaultMaxTokens", "", "config", "import", s.Write("old.json", `{"budget": {"defaultMaxTokens": 7}}`))
	step(0, "7\n", "", "config", "get", "budget.defaultMaxTokens")
}
