package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// server is a running `serve` or `mcp`, and its client.
type server struct {
	proxy
	in  io.WriteCloser
	out *bufio.Reader
}

// serve starts a program's `serve` on a free port.
func (b *bench) serve(home, program string, env ...string) (*server, error) {
	cmd := command(home, program, "serve", "--port", "0")
	cmd.Env = append(append(cmd.Env, env...), "ODW_DAEMON_TOKEN="+gatewayToken)
	s, err := b.converse(cmd)
	if err != nil {
		return nil, err
	}
	line, err := s.out.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("%s did not start: %w", cmd, err)
	}
	s.url, s.client = strings.TrimSpace(strings.TrimPrefix(line, "Listening on ")), &http.Client{Transport: &http.Transport{}}
	return s, nil
}

func (b *bench) converse(cmd *exec.Cmd) (*server, error) {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{proxy: proxy{process: cmd}, in: in, out: bufio.NewReader(out)}
	b.servers = append(b.servers, s)
	return s, nil
}

func (b *bench) stopServers() {
	for _, s := range b.servers {
		s.stop()
	}
	b.servers = nil
}

// job times an exchange with the server.
func (s *server) job(exchange func() ([]byte, error)) job {
	return func() (sample, error) { return within(s.process.Process.Pid, exchange) }
}

func (s *server) get(path string) step {
	return step{"GET " + path, s.job(func() ([]byte, error) { return s.ask(path, nil) })}
}

func authorization() http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + gatewayToken}}
}

// ask gets a path or, with a body, posts to it. Any answer but a success is an error.
func (s *server) ask(path string, body any) ([]byte, error) {
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body)
	}
	response, err := s.send(method, path, string(content))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s answered %s: %.300s", method, path, response.Status, answer)
	}
	return answer, err
}

// fanOut starts a run, and returns its id.
func (s *server) fanOut(agents int) (string, error) {
	script, err := os.ReadFile(peerFile("fanout.workflow.js"))
	if err != nil {
		return "", err
	}
	answer, err := s.ask("/workflows/exec", map[string]any{
		"plan": map[string]string{"script": string(script)}, "args": map[string]int{"agents": agents, "promptSize": 100},
	})
	return gjson.GetBytes(answer, "workflowId").Str, err
}

// follow reads a run's events over a WebSocket up to the first of a type, and then leaves, politely or not.
func (s *server) follow(id, until string, politely bool) error {
	ctx := context.Background()
	conn, _, err := websocket.Dial(ctx, s.url+"/ws/"+id, &websocket.DialOptions{HTTPHeader: authorization()}) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	for {
		_, message, err := conn.Read(ctx)
		if err != nil {
			return err
		}
		switch gjson.GetBytes(message, "type").Str {
		case until:
			if politely {
				return conn.Close(websocket.StatusNormalClosure, "")
			}
			return nil
		case "workflow_failed", "workflow_paused", "workflow_interrupted":
			return fmt.Errorf("the run ended with %s", message)
		}
	}
}
