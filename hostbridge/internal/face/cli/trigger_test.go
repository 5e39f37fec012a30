package cli_test

import (
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/test/hosttest"
)

func TestTriggerCommand(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	for _, c := range []struct {
		args        []string
		stdin, want string
		code        int
	}{
		{args: []string{"workflow:", "audit", "src"}, want: "triggered (workflow)\naudit src\n"},
		{args: []string{"what is ultracode?"}, want: "not triggered\n"},
		{args: []string{"/odw clear \x1b[2J"}, want: "triggered (workflow)\nclear \ufffd[2J\n"},
		{args: []string{"--json", "-"}, stdin: "\ufeffultracode\nfix:\n  <a>\n", want: `{"triggered":true,"mode":"ultracode","task":"fix:\n  <a>"}` + "\n"},
		{args: []string{"--json", "--origin", "agent", "/odw audit"}, want: `{"triggered":false}` + "\n"},
		{args: []string{"--origin", "robot", "/odw audit"}, code: 2},
	} {
		if got := sandbox.Pipe(c.stdin, append([]string{"trigger"}, c.args...)...); got.Stdout != c.want || got.Code != c.code {
			t.Errorf("%q: got %+v, want %q and exit code %d", c.args, got, c.want, c.code)
		}
	}
}

// BenchmarkTrigger goes through the module. A constant MB/s across sizes shows linear time.
func BenchmarkTrigger(b *testing.B) {
	const prose = "The importer drops rows when the file ends early, and nobody knows why. "
	for _, shape := range []struct{ name, head, unit, tail string }{
		{"quiet", "", prose, ""},
		{"fires", "workflow: ", prose, ""},
		{"fires last", "", prose, "Use ultracode."},
		{"keywords", "", "so, use ultracode as a workflow, ", ""},
		{"no spaces", "", "12,ab,", " workflow"},
		{"unclosed", "", "It <a ‘b\n", "workflow"},
		{"near misses", "", "so, run a workflow if a workflow, ", ""},
		{"short orders", "", "Run a workflow later. ", ""},
		{"code", "", "func (s *Server) Get(id string) error {\n\treturn s.db.Find(\"id = ?\", id) // one row\n}\n\n", "Use ultracode."},
		{"YAML", "", "workflow_call:\n  inputs:\n    name: 'a workflow'\n\n", "Use ultracode."},
		{"log", "", "2026-01-02T03:04:05Z \x1b[31mERROR\x1b[0m workflow=sync Can't open C:\\a.txt\r\n", "\nUse ultracode."},
		{"Japanese", "", "インポーターは行を落とします。理由は「不明」です、workflow。\n", "ultracode"},
		{"one letter a line", "Use ultracode.\n", "x\n", "workflow"},
		{"marks", "", `"".(?`, "workflow"},
	} {
		for _, size := range []struct {
			name  string
			bytes int
		}{{"100B", 100}, {"100KB", 100_000}, {"1MB", 1_000_000}} {
			in := abi.TriggerRequest{Prompt: shape.head + strings.Repeat(shape.unit, size.bytes/len(shape.unit)) + shape.tail}
			detect := func(b *testing.B) {
				if _, err := hosttest.Module().DetectTrigger(b.Context(), in); err != nil {
					b.Fatal(err)
				}
			}
			b.Run(shape.name+"/"+size.name, func(b *testing.B) {
				detect(b)
				b.SetBytes(int64(len(in.Prompt)))
				for b.Loop() {
					detect(b)
				}
			})
		}
	}
}
