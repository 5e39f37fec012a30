package display_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/service/display"
)

var surfaces = []display.Surface{display.MCP, display.EditorTool, display.API, display.Window}

func TestEachSurfaceNamesItsOwnControls(t *testing.T) {
	for i, want := range []string{"raise maxCostUSD", "raise maxCostUSD", "raise budget.maxCostUSD", "raise the cost limit"} {
		if got := surfaces[i].Say("raise --max-cost"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for message, want := range map[string]string{
		"it needs --allow git,shell,write":             "it needs the git, shell and write permissions",
		"it may reach its --max-agents limit":          "it may reach its agent limit",
		"npx --yes deno --allow-read --script x fails": "npx --yes deno --allow-read --script x fails",
	} {
		if got := display.Window.Say(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A new message that names a flag needs a phrase in surface.go.
func TestNoMessageOfARunKeepsItsFlag(t *testing.T) {
	flag := regexp.MustCompile(`--(allow[^-]|args|concurrency|cwd|dry-run|max-(agents|tokens|cost|replan)|model|script|yes)`)
	// A permission's name is filled in, or joined on.
	permission := regexp.MustCompile(`--allow (%\[1\]s|%s|"\+.*?\)\+"|"\s*\+.*)`)
	checked := 0
	for _, dir := range []string{"agent", "backend", "budget", "engine", "library", "planner", "runs", "script", "tools"} {
		err := filepath.WalkDir(filepath.Join("..", dir), func(path string, _ fs.DirEntry, err error) error {
			if kind := filepath.Ext(path); err != nil || kind != ".go" && kind != ".js" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for line := range strings.Lines(string(source)) {
				line = strings.TrimSpace(line)
				// No run shows a workflow's whenToUse.
				if !flag.MatchString(line) || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "whenToUse") {
					continue
				}
				checked++
				for _, surface := range surfaces {
					if said := surface.Say(permission.ReplaceAllString(line, "--allow write")); flag.MatchString(said) {
						t.Errorf("%s: %s", path, said)
					}
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if checked == 0 {
		t.Error("no message was found")
	}
}
