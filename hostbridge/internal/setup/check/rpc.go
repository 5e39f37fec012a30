package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/jsonrpc"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/version"
)

// Timeout is how long a check waits for a program or a server.
const Timeout = 30 * time.Second

// ClientInfo is how the doctor introduces itself to a program.
func ClientInfo() any { return map[string]string{"name": "odw-wasm-doctor", "version": version.Number} }

// Program is a running program that speaks JSON-RPC on its standard input and output.
type Program struct {
	ctx  context.Context
	conn *jsonrpc2.Conn
}

// Query starts a program in dir, calls ask, and kills the program. A nil env is this process's own.
func Query(ctx context.Context, dir string, env, argv []string, ask func(Program) error) error {
	ctx, stop := context.WithTimeout(ctx, Timeout)
	defer stop()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stderr = dir, env, &stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	group, err := proc.Start(command)
	if err != nil {
		return err
	}
	conn := jsonrpc.NewStream(in).Connect(ctx, out, func(*jsonrpc2.Conn, *jsonrpc2.Request) {})
	err = ask(Program{ctx, conn})
	timedOut := ctx.Err() != nil
	stop()
	_ = group.Wait() // it was killed, or err says what went wrong
	switch {
	case err != nil && timedOut:
		return fmt.Errorf("it gave no answer in %v", Timeout)
	case errors.Is(err, jsonrpc2.ErrClosed):
		return errors.New(text.Line("it ended without an answer. "+stderr.String(), 300))
	}
	return err
}

// Notify sends a notification. If the program has ended, the next Call says so.
func (p Program) Notify(method string) { _ = p.conn.Notify(p.ctx, method, nil) }

// Call makes a request and returns its result.
func (p Program) Call(method string, params any) (gjson.Result, error) {
	var result json.RawMessage
	err := p.conn.Call(p.ctx, method, params, &result, jsonrpc2.PickID(jsonrpc2.ID{Str: method, IsString: true}))
	return gjson.ParseBytes(result), jsonrpc.PlainError(err)
}
