package doctor

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/text"
)

const patience = 30 * time.Second

type object = map[string]any

// peer is a program that speaks JSON-RPC, a message a line, as the MCP server, the bridge and Codex all do.
type peer struct {
	in  io.Writer
	out *bufio.Reader
}

// talk starts a program for one conversation, and then ends it. A nil env is this process's own.
func talk(ctx context.Context, dir string, env, argv []string, converse func(peer) error) error {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stderr = dir, env, &complaints
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	group, err := proc.Start(command)
	if err != nil {
		return err
	}
	err = converse(peer{in, bufio.NewReader(out)})
	late := ctx.Err() != nil
	stop()
	_ = group.Wait() // it was killed, or err says what went wrong
	switch {
	case err != nil && late:
		return fmt.Errorf("it gave no answer in %v", patience)
	case errors.Is(err, io.EOF):
		return errors.New(text.Line("it ended without an answer. "+complaints.String(), 300))
	}
	return err
}

// send leaves a failure to the next read, which sees the program's output end.
func (p peer) send(message object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(p.in).Encode(message)
}

func (p peer) call(method string, params any) (gjson.Result, error) {
	p.send(object{"id": method, "method": method, "params": params})
	for {
		line, err := p.out.ReadBytes('\n')
		switch message := gjson.ParseBytes(line); {
		case err != nil:
			return gjson.Result{}, err
		case message.Get("id").Str != method || message.Get("method").Exists():
		case message.Get("error").Exists():
			return gjson.Result{}, errors.New(message.Get("error.message").Str)
		default:
			return message.Get("result"), nil
		}
	}
}
