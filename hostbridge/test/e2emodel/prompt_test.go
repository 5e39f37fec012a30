//go:build e2e

package e2emodel

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAPromptCompletesByWhicheverTierTheModelManages(t *testing.T) {
	s, flags := onRealModel(t)
	if os.Getenv("ODW_E2E_MODEL") == "" {
		// The small model may ramble until its context is full, which takes very long on a CPU.
		config, err := os.ReadFile(s.Home.Config())
		if err != nil {
			t.Fatal(err)
		}
		s.Configure(strings.Replace(string(config), `"baseUrl"`, `"modelMaxOutputTokens": {"small": 400}, "baseUrl"`, 1))
	}
	s.Write("notes/apples.txt", "Apples are picked in September.\n")
	s.Write("notes/cherries.txt", "Cherries are picked in June.\n")
	result := s.Run(append([]string{"run", "--prompt", "Read the files and answer: when is each fruit picked?", "--yes", "--json"}, flags...)...)
	t.Logf("%s\n%s", result.Stderr, result.Stdout)
	run := gjson.Parse(result.Stdout)
	if result.Code != 0 || run.Get("result").Type == gjson.Null || run.Get("agents.done").Int() <= run.Get("phases.0.agents.done").Int() {
		t.Errorf("the run is %s, with exit code %d", run.Get("status"), result.Code)
	}
}
