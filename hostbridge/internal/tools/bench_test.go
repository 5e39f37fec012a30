package tools_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/tools"
)

// generateTree writes 50,000 files of about 4 KB of code-like text, with ignore rules and ignored files.
func generateTree(b *testing.B) string {
	root := b.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("func return if err != nil { } := for range const let import export class self this value " +
		"request response Handler Config string int context user name path ( ) , . = // the a of 0 1 42 \"text\" parseToken authorize")
	rare := []string{"ValidateSession", "validatesession", "FIXME", "deprecated_call", "ZX-48213"}
	files := map[string]string{".git/HEAD": "", ".gitignore": "*.log\n/dist\nbuild/\n.cache\n*.tmp\ncoverage/\n**/generated/*.js\n*.py[cod]\n"}
	for i := range 51_000 {
		var content strings.Builder
		for size := 200 + random.IntN(7600); content.Len() < size; content.WriteByte('\n') {
			for range 1 + random.IntN(12) {
				content.WriteString(" " + words[random.IntN(len(words))])
			}
			if random.IntN(2000) == 0 {
				content.WriteString(" " + rare[random.IntN(len(rare))])
			}
		}
		extension := []string{"go", "ts", "py", "md"}[i%4]
		if i >= 50_000 {
			extension = "log"
		}
		files[fmt.Sprintf("pkg%d/module%d/part%d/file%d.%s", i%25, i/25%20, i/500%5, i, extension)] = content.String()
		if len(files) == 1000 || i == 50_999 {
			writeFiles(b, root, files)
			clear(files)
		}
	}
	return root
}

// BenchmarkBesideRipgrep takes turns with ripgrep on the same work, checks that both find as much,
// and reports the ratio of the best times. ODW_BENCH_TREE names a real tree to use instead.
func BenchmarkBesideRipgrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("ripgrep (rg) is not installed")
	}
	root := os.Getenv("ODW_BENCH_TREE")
	if root == "" {
		root = generateTree(b)
	}
	executor := tools.New(tools.Config{Set: tools.NewSet(), Root: filepath.Clean(root)})
	for _, work := range []struct {
		name, tool, pattern string
		exact               bool
	}{
		{"glob-all", "glob", "**", false},
		{"glob-extension", "glob", "**/*.{go,ts}", false},
		{"literal", "search", "ValidateSession", true},
		{"ignore-case", "search", "ValidateSession", false},
		{"alternation", "search", "FIXME|deprecated_call|ValidateSession", true},
		{"alternation-ignore-case", "search", "fixme|deprecated_call|validatesession", false},
		{"alternation-of-12", "search", "fixme|hack|xxx|password|secret|eval|exec|unsafe|panic|bearer|md5|sha1", false},
		{"no-literal", "search", `[A-Z]{2}-[0-9]{5}`, true},
		{"many-hits", "search", `parseToken\s+\(`, true},
	} {
		arguments := []json.RawMessage{marshal(work.pattern)}
		flags := []string{"--files", "--glob=" + work.pattern, "--glob=!*.log"}
		if work.tool == "search" {
			arguments = append(arguments, marshal(map[string]bool{"case_sensitive": work.exact}))
			flags = []string{"--line-number", map[bool]string{true: "-s", false: "-i"}[work.exact], work.pattern}
		}
		b.Run(work.name, func(b *testing.B) {
			ours, theirs, found, listed := time.Hour, time.Hour, 0, 0
			for b.Loop() {
				start := time.Now()
				result, err := executor.CallPositional(b.Context(), work.tool, arguments)
				ours = min(ours, time.Since(start))
				if err != nil || result.Failed {
					b.Fatal(result.Text, err)
				}
				found = reflect.ValueOf(result.Value).Len()

				b.StopTimer()
				rg := exec.Command("rg", append(flags, "--no-config", "--hidden", "--no-ignore-global", "--glob=!.git", ".")...)
				rg.Dir, start = root, time.Now()
				output, _ := rg.Output()
				theirs, listed = min(theirs, time.Since(start)), bytes.Count(output, []byte{'\n'})
				b.StartTimer()
			}
			if found != listed && os.Getenv("ODW_BENCH_TREE") == "" { // a real tree has files that only ripgrep reads
				b.Errorf("found %d, and ripgrep %d", found, listed)
			}
			b.ReportMetric(float64(ours.Milliseconds()), "best-ms")
			b.ReportMetric(float64(ours)/float64(theirs), "x-ripgrep")
			b.ReportMetric(float64(found), "found")
			b.ReportMetric(float64(listed), "ripgrep-found")
		})
	}
}
