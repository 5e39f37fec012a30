package bridge_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/hosttest"
)

// The calls themselves are tested through the client, in adapters/shared. These are what no client would do.

const greeting = `{"jsonrpc":"2.0","id":"hi","method":"initialize","params":{"protocol":1,"version":"0"}}`

// open starts a bridge. ask sends a line and reads one.
func open(t *testing.T, sandbox *hosttest.Sandbox) (ask func(string) gjson.Result, in io.WriteCloser, wait func() error) {
	t.Helper()
	command := sandbox.Command("bridge")
	in, _ = command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	return func(line string) gjson.Result {
		fmt.Fprintln(in, line)
		answer, _ := lines.ReadString('\n')
		return gjson.Parse(answer)
	}, in, command.Wait
}

func TestBadMessagesAreAnsweredAndTheBridgeGoesOn(t *testing.T) {
	t.Parallel()
	ask, _, _ := open(t, hosttest.New(t))
	for _, step := range []struct{ line, path, want string }{
		{`{"id":1,"method":"list"}`, "error.message", "initialize must come first"},
		{`not JSON`, "error.code", "-32700"},
		{"\r\n" + greeting + "\r", "id", "hi"},
		{`{"id":2,"method":"nope"}`, "error.code", "-32601"},
		{`{"id":3,"method":"get","params":{"id":7}}`, "error.code", "-32602"},
		{`{"id":99,"result":1}` + "\n" + `{"id":4,"method":"list"}`, "result", "[]"},
	} {
		if answer := ask(step.line); answer.Get(step.path).String() != step.want {
			t.Errorf("%s: got %s, want %s at %s", step.line, answer, step.want, step.path)
		}
	}
}

func TestARunEndsThoughTheAdapterReadsNothing(t *testing.T) {
	t.Parallel()
	sandbox := hosttest.New(t)
	ask, in, wait := open(t, sandbox)
	ask(greeting)
	// Each round's notice is larger than a pipe holds.
	script := `for (let i = 0; i < 200; i++) phase(i + "x".repeat(200))
	for (let round = 0; round < 5; round++) {
		log("round " + round)
		await new Promise(done => setTimeout(done, 250))
	}`
	fmt.Fprintf(in, `{"id":1,"method":"run","params":{"cwd":%q,"script":%q}}`+"\n", sandbox.Project, script)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(sandbox.Run("list").Stdout, "completed"); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the run is held up")
		}
	}
	in.Close()
	if err := wait(); err != nil {
		t.Fatal(err)
	}
}
