package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"odw-wasm/hostbridge/internal/sys/proc"
)

func mechanisms() []*Mechanism {
	return []*Mechanism{
		{Name: "namespaces", Remaps: true, start: func(cmd *exec.Cmd, j job) (func() error, error) {
			cmd.SysProcAttr = namespaceAttributes(j.Network)
			wait, err := startHelper(cmd, order{job: j, Namespaces: true})
			if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EINVAL) {
				err = fmt.Errorf("the system allows no new user namespace: %w", err)
			}
			return wait, err
		}},
		{Name: "Landlock", Gaps: landlockGaps(), start: func(cmd *exec.Cmd, j job) (func() error, error) {
			return startHelper(cmd, order{job: j})
		}},
	}
}

// order is what a helper is to do.
type order struct {
	job
	Namespaces bool
	Dir        string
	Env        []string
}

// startHelper starts a helper in the place of cmd. The two share a socket, over which the helper takes its order and
// reports a failure to set up. When that closes, as it does however this process dies, the helper ends the command.
func startHelper(cmd *exec.Cmd, o order) (wait func() error, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = syscall.SetNonblock(pair[0], true) // so that waiting on it holds no thread
	ours, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "parent")
	o.Dir, o.Env = cmd.Dir, cmd.Environ()
	cmd.Args = append([]string{helperName, cmd.Path}, cmd.Args...)
	cmd.Path, cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = "/proc/self/exe", "/", []string{"GOMAXPROCS=1"}, []*os.File{theirs}, 2*grace
	if o.Trial != nil { // it runs in the helper, where one thread waits in calls that another answers
		cmd.Env = []string{"GOMAXPROCS=2", "GOGC=off"}
	}
	group, err := proc.StartUnguarded(cmd)
	if _ = theirs.Close(); err != nil {
		_ = ours.Close()
		return nil, err
	}
	if o.Namespaces {
		err = mapIDs(cmd.Process.Pid)
	}
	if err == nil {
		err = o.await()
	}
	if err != nil {
		_, _ = ours.Close(), group.Wait()
		return nil, err
	}
	_ = json.NewEncoder(ours).Encode(o) // a helper that has died shows in its exit
	return func() error {
		defer ours.Close()
		err := group.Wait()
		if failure, _ := io.ReadAll(ours); len(failure) > 0 {
			return errors.New("the sandbox could not be set up: " + string(failure))
		}
		return err
	}, nil
}
