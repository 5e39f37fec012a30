package cli_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/test/hosttest"
)

func TestSchemaCommands(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	sandbox.Write("schema.json", "\uFEFF{ // mine\r\n\"tags\": [\"string\"], \"note?\": \"string\",}\r\n")
	sandbox.Write("broken.json", "{\n\"a\": x\n}")
	for _, c := range []struct {
		args, stdin, stdout, stderr string
		code                        int
	}{
		{args: "convert schema.json --target openai-strict", stdout: `"additionalProperties": false`, stderr: "note: #/properties/note: the optional"},
		{args: "convert --json", stdin: `["string"]`, stdout: `{"schema":{"type":"array","items":{"type":"string"}},"notes":[]}`},
		{args: `convert {"description":"x"} --literal`, stdout: `"description": "x"`},
		{args: `convert {"a":"strng"}`, stderr: `"strng" is not a type`, code: 2},
		{args: "convert schema.json --target gpt", stderr: "the targets are openai-strict", code: 2},
		{args: "convert broken.json", stderr: "broken.json is not JSON, at line 2", code: 2},
		{args: "convert absent.json", stderr: "absent.json", code: 2},
		{args: `validate schema.json {"tags":[]}`, stdout: "valid\n"},
		{args: "validate schema.json", stdin: `{"tags":[1]}`, stdout: "/tags/0: must be a string, but is 1\n", code: 1},
		{args: "validate schema.json 1 --json", stdout: `{"valid":false,"errors":[{"path":"","message":"must be an object, but is 1"}]}`, code: 1},
		{args: `validate schema.json {"tags":[],}`, stderr: "the value is not JSON", code: 2},
		{args: "validate {} 1", stdout: "valid\n"},
		{args: "validate false 1 --literal", stdout: "not allowed", code: 1},
		{args: "validate -", stderr: "cannot both", code: 2},
		{args: "check", stderr: "unknown command", code: 2},
	} {
		got := sandbox.Pipe(c.stdin, strings.Fields("schema "+c.args)...)
		if got.Code != c.code || !strings.Contains(got.Stdout, c.stdout) || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("%s: %+v", c.args, got)
		}
	}
}
