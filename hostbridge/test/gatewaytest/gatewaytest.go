// Package gatewaytest makes the traffic with which the gateway is timed.
// [CodexRequest] makes a request, and [ChatReply] the upstream reply.
package gatewaytest

import (
	"fmt"
	"strings"

	"odw-wasm/wasm/jsonw"
)

// LastWord ends the text of a [ChatReply].
const LastWord = "finis"

// CodexRequest returns a request of about size bytes, shaped as Codex's are: instructions and
// tools, and then as many shell calls, each with 4 KB of source code as its output, as fit.
func CodexRequest(model string, size int) string {
	const sentence = "Keep each change small, and run the project's tests before you say that it works. "
	const source = "func parse(name string) error {\n\tif name == \"\" {\n\t\treturn errors.New(\"the name is missing — pass one\")\n\t}\n\treturn nil\n}\n"
	w := new(jsonw.Writer).Raw(`{"model":`).String(model).Raw(`,"stream":true,"store":false,"tool_choice":"auto","parallel_tool_calls":true,`)
	w.Raw(`"include":["reasoning.encrypted_content"],"prompt_cache_key":"thread-1","tools":[`)
	for i := range 10 {
		w.Next(`{"type":"function","strict":false,"name":`).String(fmt.Sprint("tool_", i)).Raw(`,"description":`).String(strings.Repeat(sentence, 4))
		w.Raw(`,"parameters":{"type":"object","additionalProperties":false,"required":["arg0"],"properties":{`)
		for j := range 4 {
			w.Next(fmt.Sprintf(`"arg%d":{"type":"string","description":"%s%d"}`, j, sentence, i))
		}
		w.Raw(`}}}`)
	}
	w.Raw(`],"input":[{"type":"message","role":"developer","content":[{"type":"input_text","text":`).String(strings.Repeat(sentence+"\n", 65)).Raw(`}]}`)
	w.Next(`{"type":"message","role":"user","content":[{"type":"input_text","text":"Find out why the parser fails."}]}`)
	for i := 0; len(w.Bytes)+2000 < size; i++ {
		w.Next(fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"tool_0","arguments":"{\"arg0\":\"cat file%[1]d.go\"}"}`, i))
		w.Next(fmt.Sprintf(`{"type":"function_call_output","call_id":"call_%d","output":`, i)).String(strings.Repeat(source, 30)).Raw(`}`)
	}
	return string(w.Raw(`]}`).Bytes)
}

// ChatReply returns a Chat Completions stream whose text comes in so many pieces.
func ChatReply(pieces int) []byte {
	const chunk = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":%s}]%s}` + "\n\n"
	words := strings.Repeat(fmt.Sprintf(chunk, `{"content":"word "},"finish_reason":null`, ""), pieces-1) + fmt.Sprintf(chunk, `{"content":"`+LastWord+`"},"finish_reason":null`, "")
	return fmt.Appendf([]byte(words), chunk+"data: [DONE]\n\n", `{},"finish_reason":"stop"`, `,"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120}`)
}
