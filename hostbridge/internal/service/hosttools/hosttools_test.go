package hosttools_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/service/hosttools"
	"odw-wasm/hostbridge/test/hosttest"
)

var update = flag.Bool("update", false, "rewrite the adapters' copy of the tools")

func TestTheAdaptersCopyIsCurrent(t *testing.T) {
	t.Parallel()
	var lines []string
	for _, tool := range hosttools.All() {
		if tool.Editor == nil {
			continue
		}
		encoded, err := json.Marshal(struct {
			Title string `json:"title"`
			*hosttools.Form
		}{tool.Title, tool.Editor})
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("  %q: %s", tool.Name, encoded))
	}
	file, want := filepath.Join(hosttest.Root(), "adapters/shared/src/tools.json"), "{\n"+strings.Join(lines, ",\n")+"\n}\n"
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Fatal("adapters/shared/src/tools.json is out of date; run `go test ./hostbridge/internal/service/hosttools -update`")
	}
}
