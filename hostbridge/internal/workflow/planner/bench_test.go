package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
	"odw-wasm/hostbridge/test/providertest"
)

// BenchmarkPlan plans an audit of 8 KB files, which is mostly the rehearsals. It reports the program's CPU time.
func BenchmarkPlan(b *testing.B) {
	for _, files := range []int{10, 200, 2000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			s := hosttest.New(b)
			s.Configure(providertest.New(b, func(request) response { return fence(meta + "return workflow('audit')") }).Config("openai-chat"))
			for i := range files {
				s.Write(fmt.Sprintf("d%d/f%d.js", i%30, i), strings.Repeat("\tconst value = compute(input, \"text\");\n", 200))
			}
			var cpu int64
			for b.Loop() {
				command := s.Command("plan", "audit it", "--max-agents", "10000")
				if output, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, output)
				}
				cpu += (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Milliseconds()
			}
			b.ReportMetric(float64(cpu)/float64(b.N), "cpu-ms/op")
		})
	}
}
