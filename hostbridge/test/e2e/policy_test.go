//go:build e2e

package e2e_test

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestARunFromOpenCodeReadsOnlyItsProjectOnCodex(t *testing.T) {
	b := newBackend(t, "codex")
	b.Write("inside.txt", "apple")
	diary := b.Write(filepath.Join(b.UserHome, "diary.txt"), "CONFIDENTIAL")
	bridge := b.Command("bridge")
	in, _ := bridge.StdinPipe()
	out, _ := bridge.StdoutPipe()
	if err := bridge.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	rules := []object{{"permission": "*", "pattern": "*", "action": "allow"}, {"permission": "external_directory", "pattern": "*", "action": "ask"}}
	lend := object{"name": "OpenCode", "kind": "agents", "openCode": object{"root": b.Project, "rules": rules}}
	for _, call := range []object{
		{"id": 1, "method": "initialize", "params": object{"protocol": 1}},
		{"id": 2, "method": "run", "params": object{"cwd": b.Project, "script": "return 1", "lend": lend}},
	} {
		fmt.Fprintln(in, marshal(call))
		for lines.Scan() && !gjson.Get(lines.Text(), "id").Exists() {
		}
	}
	if _ = in.Close(); bridge.Wait() != nil {
		t.Fatal(lines.Text())
	}

	resumed := b.Run("resume", "last", "--script", "ask.js", "--args", marshal(object{"prompt": b.shell("/bin/cat inside.txt " + diary)}))
	requests := b.model.Requests()
	if resumed.Code != 0 {
		t.Fatalf("got %+v", resumed)
	}
	if told := requests[len(requests)-1].Results()[0].Text; !strings.Contains(told, "apple") || strings.Contains(told, "CONFIDENTIAL") {
		t.Errorf("the agent was told %s", told)
	}
}
