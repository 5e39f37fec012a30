package schema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"odw-wasm/core/abi"
	"odw-wasm/core/schema"
	"odw-wasm/hostbridge/test/hosttest"
)

const findingsSchema = `{"type":"object","properties":{"findings":{"type":"array","items":{"type":"object","properties":{
	"file":{"type":"string"},"line":{"type":"integer","minimum":1},"severity":{"enum":["low","high"]},"fix":{"type":"string"}},
	"required":["file","line","severity"],"additionalProperties":false}}},"required":["findings"]}`

func findingsReply(count int) string {
	const finding = `{"file":"src/server/routes.go","line":120,"severity":"high","fix":"Check the token before reading the body."}`
	return `{"findings":[` + strings.Repeat(finding+",", count-1) + finding + `]}`
}

// BenchmarkDecode shows, in its bytes a second, that time grows with the reply and no faster.
func BenchmarkDecode(b *testing.B) {
	for _, count := range []int{1, 20, 1000, 10_000} {
		reply := findingsReply(count)
		for _, c := range [][3]string{
			{"plain", "", reply},
			{"strict", "openai-strict", reply},
			{"fenced", "", "Here:\n" + fence + "json\n" + reply + "\n" + fence},
			{"invalid", "", strings.TrimSuffix(reply, "]}") + `,{"line":0}]}`},
			{"prose", "", strings.Repeat("A note [1] on {x} and <y>.\n", 4*count) + findingsReply(1)},
		} {
			request := abi.DecodeRequest{Schema: []byte(findingsSchema), Target: c[1], Text: c[2]}
			input, _ := json.Marshal(request)
			for place, call := range map[string]func() error{
				"native": func() error { _, err := schema.Decode(request); return err },
				"module": func() error { _, err := hosttest.Module().CallRaw(b.Context(), "schema_decode", input); return err },
			} {
				b.Run(fmt.Sprintf("%s/%s/%d", place, c[0], count), func(b *testing.B) {
					b.SetBytes(int64(len(request.Text)))
					if err := call(); err != nil {
						b.Fatal(err)
					}
					for b.Loop() {
						_ = call()
					}
				})
			}
		}
	}
}
