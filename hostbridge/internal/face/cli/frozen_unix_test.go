//go:build unix

package cli_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	mock "odw-wasm/hostbridge/test/providertest"
)

func TestARunWhoseProcessIsFrozenDoesNotLookLive(t *testing.T) {
	t.Parallel()
	u, asked := newUser(t), make(chan bool, 1)
	u.Configure(mock.New(t, func(request mock.Request) mock.Response {
		asked <- true
		<-request.Context.Done()
		return mock.Response{}
	}).Config("openai-chat"))
	run := u.Command("run", "find.js")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = run.Process.Kill(), run.Wait() }()
	<-asked
	status := func() gjson.Result { return gjson.Parse(u.exits(0, "status last --json").Stdout) }
	id := status().Get("id").Str

	_ = run.Process.Signal(syscall.SIGSTOP)
	_, _ = syscall.Wait4(run.Process.Pid, nil, syscall.WUNTRACED, nil)
	stopped := time.Now()
	frozen := stopped.Add(-time.Minute).Truncate(time.Second)
	if err := os.Chtimes(u.Home.Path("locks", id), frozen, frozen); err != nil {
		t.Fatal(err)
	}
	u.exits(0, "list", "running (not responding)")
	u.exits(0, "status last", "has not responded since")
	if got := status().Get("silentSince").Int(); got != frozen.UnixMilli() {
		t.Errorf("silentSince is %d, not %d", got, frozen.UnixMilli())
	}

	_ = run.Process.Signal(syscall.SIGCONT)
	for strings.Contains(u.exits(0, "list").Stdout, "not responding") {
		time.Sleep(100 * time.Millisecond)
	}
	// The minute of silence is taken off the run's time, which leaves nothing from before the stop.
	for thawed := status(); thawed.Get("workedMs").Int() > thawed.Get("updatedAt").Int()-stopped.UnixMilli()+1; thawed = status() {
		time.Sleep(100 * time.Millisecond)
	}
}
