package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"odw-wasm/scripts/stamp"
)

// The demo's ceilings.
const (
	demoTokens = "60000"
	demoAgents = "10"
)

// demo runs the built-in demo workflow: on the user's model if they agree, and otherwise as a rehearsal.
func demo([]string) error {
	if err := build(); err != nil {
		return err
	}
	binary := stamp.BinaryPath()
	run := []string{"run", "demo", "--max-tokens", demoTokens, "--max-agents", demoAgents}
	var route struct{ Name string }
	if found, err := exec.Command(binary, "models", "--default", "--json").Output(); err != nil || json.Unmarshal(found, &route) != nil {
		fmt.Fprintln(os.Stderr, "No model is set up, so this is a rehearsal. `bin/odw-wasm models --default` says how to set one up.")
		return command(binary, append(run, "--dry-run")...).Run()
	}
	fmt.Fprintf(os.Stderr, "Run the demo on %q, with a ceiling of %s agents and %s tokens? [y/N] ", route.Name, demoAgents, demoTokens)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		fmt.Fprintln(os.Stderr, "\nThen this is a rehearsal, which asks no model.")
		run = append(run, "--dry-run")
	}
	return command(binary, run...).Run()
}
