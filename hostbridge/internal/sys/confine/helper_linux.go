package confine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// helperName is the name under which this program is a helper. Its arguments are a program's path, and that program's own.
const helperName = "odw-wasm-sandbox"

// grace is how long a command has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// The helper takes over here so that it works in any program that holds this package, a test too.
func init() {
	if len(os.Args) < 3 || os.Args[0] != helperName {
		return
	}
	const parentSocket = 3
	syscall.CloseOnExec(parentSocket)
	_ = syscall.SetNonblock(parentSocket, true)
	parent := os.NewFile(parentSocket, "parent")
	code, err := help(parent)
	if err != nil {
		code = 1
		fmt.Fprint(parent, err)
	}
	syscall.Exit(code)
}

// help confines a command, waits for it and returns its exit code.
func help(parent *os.File) (code int, err error) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	var o order
	if err := json.NewDecoder(parent).Decode(&o); err != nil {
		return 0, err
	}
	if o.Namespaces {
		err = enterNamespaces(o.Spec)
	}
	if o.Trial == nil {
		// The command must not reach into the helper, which keeps its rights. Its orphans become the helper's children.
		err = errors.Join(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	if err != nil {
		return 0, err
	}
	var child int
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the restrictions are this thread's, which ends with the goroutine
		var err error
		child, err = o.launch()
		started <- err
	}()
	if err := <-started; err != nil || o.Trial != nil {
		return 0, err
	}

	exited, orphaned := make(chan int, 1), make(chan struct{})
	go func() { exited <- reapUntil(child) }()
	go func() {
		_, _ = io.Copy(io.Discard, parent)
		close(orphaned)
	}()
	if !o.Namespaces { // there, the kernel does so when the first process exits
		defer killDescendants()
	}
	var late <-chan time.Time
	for {
		select {
		case code := <-exited:
			return code, nil
		case <-asked:
			if _ = unix.Kill(child, unix.SIGTERM); late == nil {
				late = time.After(grace)
			}
			continue
		case <-late:
		case <-orphaned:
		}
		return signalled + int(unix.SIGKILL), nil
	}
}

// launch restricts the calling thread, and starts the command from it.
func (o order) launch() (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	if o.Namespaces {
		err = scopeSockets()
	} else {
		err = landlock(o.Spec)
	}
	if err = errors.Join(err, dropCapabilities(), o.filterCalls()); err != nil {
		return 0, err
	}
	if o.Trial != nil {
		return 0, json.NewEncoder(os.Stdout).Encode(o.Trial.run())
	}
	// What this program was itself left open by its parent is not passed on.
	_ = unix.CloseRange(3, ^uint(0)>>1, unix.CLOSE_RANGE_CLOEXEC)
	pid, err = syscall.ForkExec(os.Args[1], os.Args[2:], &syscall.ProcAttr{Dir: o.Dir, Env: o.Env, Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, fmt.Errorf("starting %s in %s: %w", os.Args[1], o.Dir, err)
	}
	return pid, nil
}

// rootCapabilities are those that work only on the files and processes in reach.
func rootCapabilities() []uintptr {
	return []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_NET_BIND_SERVICE}
}

// dropCapabilities leaves root only those, and anyone else none.
func dropCapabilities() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var kept uint32
	if os.Geteuid() == 0 {
		for _, capability := range rootCapabilities() {
			kept |= sets[0].Permitted & (1 << capability)
		}
	}
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// signalled is what a shell adds to a signal's number, for the exit code of a program that it ended.
const signalled = 128

// reapUntil reaps children until one of them exits, and returns its exit code.
func reapUntil(child int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WALL, nil); {
		case errors.Is(err, unix.ECHILD):
			return 1
		case pid == child && status.Signaled():
			return signalled + int(status.Signal())
		case pid == child:
			return status.ExitStatus()
		}
	}
}

// killDescendants kills the helper's children, and those that it inherits from them, until it has none.
func killDescendants() {
	self := []byte(strconv.Itoa(os.Getpid()))
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
			return
		} else if pid > 0 {
			continue
		}
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil {
				continue
			}
			stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
			// The state and the parent follow the program's name, which may hold spaces.
			if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && bytes.Equal(fields[1], self) {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		time.Sleep(time.Millisecond)
	}
}
