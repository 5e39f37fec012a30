package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"odw-wasm/scripts/pinned"
)

func e2e(args []string) error {
	if err := build(); err != nil {
		return err
	}
	tests := command("go", append([]string{"test", "-tags=e2e", "-timeout=30m", "./hostbridge/test/e2e"}, args...)...)
	for _, host := range []string{"codex", "opencode", "gemini"} {
		program, err := pinned.Host(host)
		if err != nil {
			return err
		}
		withEnv(tests, "ODW_E2E_"+strings.ToUpper(host)+"="+program)
	}
	client, err := pinned.NPM("openai", []string{"openai@7.83.0"})
	if err != nil {
		return err
	}
	withEnv(tests, "ODW_E2E_OPENAI="+client)
	clients, err := pinned.NPM("mcp-clients", []string{"@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/inspector@2.19.0", "playwright-core@1.66.1"})
	if err != nil {
		return err
	}
	withEnv(tests, "ODW_E2E_MCP="+clients, "ODW_E2E_PLAYWRIGHT="+clients)
	if os.Getenv("CI") == "" {
		return tests.Run()
	}
	return runWithSecondTry(tests)
}

// runWithSecondTry repeats, once, the tests that failed. They drive other people's windows and
// programs, which can miss a click. The first failure stays in the log.
func runWithSecondTry(tests *exec.Cmd) error {
	var output strings.Builder
	tests.Stdout = io.MultiWriter(os.Stdout, &output)
	err := tests.Run()
	var failed []string
	for line := range strings.Lines(output.String()) {
		if rest, ok := strings.CutPrefix(line, "--- FAIL: "); ok {
			failed = append(failed, strings.Fields(rest)[0])
		}
	}
	// After a panic, later tests have not run at all.
	if len(failed) == 0 || strings.Contains(output.String(), "\npanic: ") {
		return err
	}
	fmt.Println("Trying once more:", strings.Join(failed, " "))
	again := command("go", append(tests.Args[1:], "-run=^("+strings.Join(failed, "|")+")$")...)
	again.Env = tests.Env
	return again.Run()
}
