package hosttest

import (
	"bufio"
	"strings"
)

// Serve runs `odw-wasm serve` on a free port until the test ends, and returns its URL.
func (s *Sandbox) Serve() string {
	s.t.Helper()
	command := s.Command("serve", "--port", "0")
	command.Stderr = s.t.Output()
	stdout, err := command.StdoutPipe()
	check(s.t, err)
	check(s.t, command.Start())
	s.t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(s.t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "Listening on "))
}
