//go:build e2e

// Package e2emodel runs workflows on a real model. It proves the wire, not the answers.
// Run it with `go run ./scripts e2e-model`.
package e2emodel

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/test/hosttest"
)

// onRealModel returns a sandbox, and the flags that make a run in it use the real model.
func onRealModel(t *testing.T) (*hosttest.Sandbox, []string) {
	t.Helper()
	s := hosttest.New(t)
	if model := os.Getenv("ODW_E2E_MODEL"); model != "" {
		own, err := home.Find()
		if err != nil {
			t.Fatal(err)
		}
		if config, err := os.ReadFile(own.Config()); err == nil {
			s.Configure(string(config))
		}
		s.Env = append(os.Environ(), "ODW_HOME="+string(s.Home))
		return s, []string{"--model", model, "--max-tokens", "200000"}
	}
	if os.Getenv("ODW_E2E_LLAMA") == "" {
		t.Skip("run this with `go run ./scripts e2e-model`")
	}
	s.Configure(fmt.Sprintf(`{"providers": {"llamacpp": {"baseUrl": "http://%s/v1"}}}`, serveSmallModel(t, s)))
	return s, []string{"--model", "llamacpp/small", "--concurrency", "2"}
}

func serveSmallModel(t *testing.T, s *hosttest.Sandbox) (address string) {
	t.Helper()
	address = freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), os.Getenv("ODW_E2E_LLAMA"), "--model", os.Getenv("ODW_E2E_GGUF"), "--alias", "small",
		"--host", "127.0.0.1", "--port", port, "--ctx-size", "16384", "--parallel", "2", "--threads", "1", "--seed", "1", "--repeat-penalty", "1.2", "--offline")
	server.Env = s.Env
	serve(t, server, "http://"+address+"/health")
	return address
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// serve starts a server, and waits until a URL of it answers.
func serve(t *testing.T, server *exec.Cmd, url string) {
	t.Helper()
	group, err := proc.Start(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = group.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatalf("%s did not come up", server.Path)
}
