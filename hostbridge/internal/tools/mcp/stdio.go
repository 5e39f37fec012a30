package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/sys/text"
)

// spareRequests is how many requests a program may make of us, beyond one a second.
const spareRequests = 1000

// program is a server that is a child process. The SDK's own transport would leave its children running.
type program struct {
	stdin    io.WriteCloser
	messages *io.PipeReader
	stderr   tail
	// silent is closed when no more messages will come, after flooded is set; exited when the process is gone, after exit is.
	silent, exited chan struct{}
	flooded        bool
	exit           error
}

func startProgram(ctx context.Context, settings abi.MCPServer, config Config) (*program, error) {
	if settings.Cwd == "" && !filepath.IsAbs(settings.Command) && filepath.Base(settings.Command) != settings.Command {
		return nil, fmt.Errorf("its command %s would be a file of whichever project is open; give the full path, or a cwd", settings.Command)
	} else if settings.Cwd != "" && !filepath.IsAbs(settings.Cwd) {
		settings.Cwd = filepath.Join(config.Project, settings.Cwd)
	}
	p := &program{silent: make(chan struct{}), exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, settings.Command, settings.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = cmp.Or(settings.Cwd, config.Project), config.Env(), &p.stderr
	if err := proc.Vet(cmd, config.MayBeOwnWork); err != nil {
		return nil, err
	}
	for name, value := range settings.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Cancel = func() error {
		if cmd.Process.Signal(syscall.SIGTERM) == nil {
			return nil
		}
		return cmd.Process.Kill()
	}
	// The pipe is ours, so that the last messages can still be read once the process is gone.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	var group *proc.Group
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		group, err = proc.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	config.Started(cmd.Process.Pid)
	go func() {
		p.exit = group.Wait()
		close(p.exited)
		time.AfterFunc(grace, func() { _ = stdout.Close() }) // a process that has left the group may hold it open
	}()
	var out *io.PipeWriter
	p.messages, out = io.Pipe()
	go p.filter(stdout, out)
	return p, nil
}

// filter passes on answers and requests. It drops notifications, which nothing here reads, and whatever else a program prints.
func (p *program) filter(stdout io.ReadCloser, out *io.PipeWriter) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessageBytes)
	began, requests := time.Now(), 0.0
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if !gjson.GetBytes(line, "id").Exists() || !gjson.GetBytes(line, "jsonrpc").Exists() || !gjson.ValidBytes(line) {
			continue
		}
		if gjson.GetBytes(line, "method").Exists() { // the SDK would queue any number of them
			if requests > spareRequests+time.Since(began).Seconds() {
				continue
			}
			requests++
		}
		if _, err := out.Write(append(bytes.Clone(line), '\n')); err != nil {
			break
		}
	}
	p.flooded = errors.Is(lines.Err(), bufio.ErrTooLong)
	close(p.silent)
	_, _ = out.Close(), stdout.Close()
}

func (p *program) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: p.messages, Writer: p.stdin, MaxLineLength: -1}
}

// lastWords returns the end of the program's error output, ready to follow a message, and the likelier cause of an error.
func (p *program) lastWords(err error) (said string, cause error) {
	cause = err
	if isClosed(p.silent) && p.flooded {
		return "", errFlood
	} else if isClosed(p.silent) || errors.Is(err, syscall.EPIPE) {
		select {
		case <-p.exited:
			if !errors.As(err, new(late)) {
				cause = fmt.Errorf("it exited (%w)", cmp.Or(p.exit, errors.New("exit status 0")))
			}
		case <-time.After(grace):
		}
	}
	if said = p.stderr.String(); said != "" {
		said = "; it last said: " + said
	}
	return said, cause
}

// tail keeps the end of an output of any length.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const keptBytes = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, more...); len(t.data) > 2*keptBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-keptBytes:]...)
	}
	return len(more), nil
}

func (t *tail) String() string {
	const shownBytes = 500
	t.mu.Lock()
	defer t.mu.Unlock()
	said := strings.TrimSpace(secret.Redact(string(t.data)))
	return text.Line(strings.ToValidUTF8(said[max(len(said)-shownBytes, 0):], ""), shownBytes)
}
