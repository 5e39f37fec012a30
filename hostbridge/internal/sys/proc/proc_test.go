//go:build unix

package proc_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/sys/proc"
)

// family prints a line once a grandchild that holds its stdout is running.
const family = "sleep 300 & echo up; "

// watch starts cmd with start and waits for its first line. The function that it returns fails
// the test unless every process that holds cmd's stdout ends.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (allEnd func()) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { read.Close() })
	cmd.Stdout = write
	if err := start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	_ = read.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := bufio.NewReader(read).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		if _, err := io.ReadAll(read); err != nil {
			t.Fatalf("a process outlived its group: %v", err)
		}
	}
}

func TestGroupEnds(t *testing.T) {
	for name, last := range map[string]string{"exit": "true", "cancel": "wait"} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := exec.CommandContext(ctx, "sh", "-c", family+last)
			var group *proc.Group
			allEnd := watch(t, cmd, func() (err error) { group, err = proc.Start(cmd); return err })
			if name == "cancel" {
				cancel()
			}
			allEnd()
			if err := group.Wait(); (err != nil) != (name == "cancel") {
				t.Errorf("Wait() = %v", err)
			}
		})
	}
}

func TestGroupEndsWhenItsOwnerIsKilled(t *testing.T) {
	if os.Getenv("PROC_TEST_OWNER") != "" {
		cmd := exec.Command("sh", "-c", "read go; "+family+"wait")
		cmd.Stdout = os.Stdout
		proceed, _ := cmd.StdinPipe()
		if group, err := proc.Start(cmd); err == nil {
			proceed.Close()
			_ = group.Wait()
		}
		return
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "PROC_TEST_OWNER=1")
	allEnd := watch(t, owner, owner.Start)
	_ = owner.Process.Kill()
	_ = owner.Wait()
	allEnd()
}

func TestEndGroupSparesAReusedID(t *testing.T) {
	cmd := exec.Command("sh", "-c", family+"read line; echo alive >&2; wait")
	ask, _ := cmd.StdinPipe()
	answer, _ := cmd.StderrPipe()
	proc.Detach(cmd)
	allEnd := watch(t, cmd, cmd.Start)
	identity := proc.Identify(cmd.Process.Pid)

	proc.EndGroup(strings.Replace(identity, "@", "@1", 1))
	ask.Close()
	if line, _ := bufio.NewReader(answer).ReadString('\n'); line != "alive\n" {
		t.Error("a process with another start time was killed")
	}
	proc.EndGroup(identity)
	allEnd()
	_ = cmd.Wait()
	if got := proc.Identify(cmd.Process.Pid); got == identity {
		t.Errorf("a dead process is still %q", got)
	}
}
