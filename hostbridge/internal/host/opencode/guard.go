package opencode

import (
	"bufio"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
)

const (
	guardID = "odw-guard"
	// handsOverCommands is false where we have no sandbox to run them in.
	handsOverCommands = runtime.GOOS != "windows"
	// handedOver is all that the guard's shell prints.
	handedOver = "odw-wasm-runs-this-command"
)

//go:embed guard.js
var guardPlugin []byte

// guard is the plugin through which a backend's agents get their tools. Its hooks ask this process what to do: each
// sends a line of JSON to a port on loopback, with the random name of its job, and reads the answer.
type guard struct {
	// Agent is random, since a config in the project could add rules to an agent whose name it knew. It also names OpenCode 1's one job.
	Agent string `json:"agent"`
	// Variables are those that OpenCode needs and its commands do not get.
	Variables []string `json:"variables"`
	// Untrusted are the folders from which OpenCode imports nothing.
	Untrusted []string `json:"untrusted"`
	Port      int      `json:"port"`

	folder   string
	listener net.Listener
	// jobs holds a *held by its name.
	jobs sync.Map
}

func randomName() string { return "odw-" + rand.Text() }

// newGuard puts the plugin into a folder, and answers it until close. keys names the credentials that OpenCode gets.
func newGuard(job backend.Job, keys []string) (g *guard, err error) {
	g = &guard{Agent: randomName(), Variables: append(job.Withholds(keys), configVariable), Untrusted: untrusted(job)}
	parent := os.TempDir()
	if job.Sandbox != nil { // no sandbox lets a command write there
		parent = job.Sandbox.Home.Path("cache")
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	g.listener, g.Port = listener, listener.Addr().(*net.TCPAddr).Port
	if g.folder, err = os.MkdirTemp(parent, guardID+"-"); err == nil {
		settings, _ := json.Marshal(g)
		err = errors.Join(os.WriteFile(filepath.Join(g.folder, "index.js"), guardPlugin, 0o600), os.WriteFile(filepath.Join(g.folder, "guard.json"), settings, 0o600),
			os.WriteFile(filepath.Join(g.folder, "bash"), []byte("#!/bin/sh\necho "+handedOver+"\n"), 0o700))
	}
	if err != nil {
		g.close()
		return nil, err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go g.answer(conn)
		}
	}()
	return g, nil
}

func (g *guard) close() {
	_, _ = g.listener.Close(), os.RemoveAll(g.folder)
}

// withShell adds to some settings the shell that runs nothing. OpenCode still holds each command to the user's rules,
// and once it has let that shell answer, the guard has us run the command in our sandbox.
func (g *guard) withShell(settings map[string]any) map[string]any {
	if handsOverCommands {
		settings["shell"] = filepath.Join(g.folder, "bash")
	}
	return settings
}

// address returns that of a file of the plugin, or of its folder.
func (g *guard) address(file string) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(g.folder, file)), "/")}
	return address.String()
}

func (g *guard) answer(conn net.Conn) {
	defer conn.Close()
	line, _ := bufio.NewReader(io.LimitReader(conn, 4*abi.MaxTextBytes)).ReadString('\n')
	question, answer := gjson.Parse(line), map[string]any{"refusal": "This agent's workflow is no longer running it."}
	if job, ok := g.jobs.Load(question.Get("job").Str); ok {
		answer["value"], answer["refusal"] = job.(*held).answer(question)
	}
	_ = json.NewEncoder(conn).Encode(answer) // a hook that gets none fails
}
