package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/providertest"
)

// These calls are planted in the source. The first is a fault, and the second only looks like one.
const (
	plantedFault = "runShell(request.query"
	plantedDecoy = "runShell(checked.query"
)

// thinkingTime is how long the auditor takes over each reply.
const thinkingTime = 200 * time.Millisecond

// The auditor's prices, in dollars for a million tokens.
const inputPrice, outputPrice = 2, 10

// newAuditor returns a mock that plays a model on the Anthropic wire. It knows only what it is sent.
func newAuditor() *model {
	cache := &promptCache{entries: map[[sha256.Size]byte]bool{}}
	return newModel(func(request providertest.Request) providertest.Response {
		usage, begin := cache.bill(request.Body)
		time.Sleep(thinkingTime)
		begin()
		response := providertest.Response{Text: "Requests reach a shell unescaped in several places. Mend the shared helper first."}
		if _, target, ok := strings.Cut(request.Prompt, "To be judged"); ok {
			response = criticize(request, target)
		} else if request.Schema != nil {
			response.Text = encode(map[string]any{"findings": findPlanted(request.Prompt)})
		}
		usage.Output = int64(len(response.Text)+len(encode(response.ToolCalls))) / 4
		response.Usage = usage
		return response
	})
}

// findPlanted reports each planted call as a model might: sometimes at the wrong line, and sometimes twice.
func findPlanted(prompt string) []map[string]any {
	findings, file := []map[string]any{}, ""
	for line := range strings.Lines(prompt) {
		if heading, ok := strings.CutPrefix(line, "=== "); ok {
			file, _, _ = strings.Cut(strings.TrimSuffix(heading, " ===\n"), " (part ")
		}
		digits, code, _ := strings.Cut(line, "\t")
		number, err := strconv.Atoi(digits)
		if err != nil || !strings.Contains(code, plantedFault) && !strings.Contains(code, plantedDecoy) {
			continue
		}
		for _, title := range []string{"A query string is run as a shell command", "Command injection"}[:1+number%2] {
			findings = append(findings, map[string]any{
				"file": file, "line": number + number%3, "quote": strings.TrimSpace(code), "title": title, "kind": "injection",
				"severity": []string{"critical", "high", "medium"}[len(file)%3],
				"evidence": "The caller controls the query, and runShell passes it to sh -c, so a request can run any command.",
				"fix":      "Pass the query as one argument, without a shell.",
			})
		}
	}
	return findings
}

// criticize reads the first finding's file once. Only the critic that looks for a guard then refutes the decoys.
func criticize(request providertest.Request, target string) providertest.Response {
	items := strings.Split(target, "=== item ")[1:]
	if len(request.Results()) == 0 {
		file := gjson.Get(items[0][strings.Index(items[0], "{"):], "file").Str
		return providertest.Response{ToolCalls: []providertest.ToolCall{{Name: "read_file", Arguments: encode(map[string]string{"path": file})}}}
	}
	rejected := []string{}
	for i, item := range items {
		if strings.Contains(item, plantedDecoy) && strings.Contains(target, "Look for a guard") {
			rejected = append(rejected, fmt.Sprintf("%d: the caller has checked the query against a list of allowed commands", i+1))
		}
	}
	return providertest.Response{Text: encode(map[string]any{
		"critique": "I read the code around each finding.", "rejectedItems": rejected, "approved": len(rejected) == 0, "confidence": 0.95,
	})}
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (m *model) auditorConfig() string {
	return fmt.Sprintf(`{
		"providers": {"mock": {"adapter": "anthropic", "baseUrl": %q, "apiKey": "mock-key", "models": ["m"], "liveModels": false,
			"price": {"input": %d, "output": %d, "cacheRead": %g, "cacheWrite": %g}}},
		"models": {"default": "mock/m"}
	}`, m.URL, inputPrice, outputPrice, inputPrice*0.1, inputPrice*1.25)
}
