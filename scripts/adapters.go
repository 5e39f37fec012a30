package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// adaptersOnly, as the one argument of test or lint, leaves out the Go code.
const adaptersOnly = "adapters"

// installNodeTools runs `npm ci` in adapters/, unless it has run for this lock file.
func installNodeTools() error {
	const marker = "adapters/node_modules/.installed-lock.json"
	lock, err := os.ReadFile("adapters/package-lock.json")
	if err != nil {
		return err
	}
	if installed, _ := os.ReadFile(marker); bytes.Equal(installed, lock) {
		return nil
	}
	install := command("npm", "ci", "--no-audit", "--no-fund")
	install.Dir = "adapters"
	if err := install.Run(); err != nil {
		return err
	}
	return os.WriteFile(marker, lock, 0o644)
}

// nodeTool returns a program that [installNodeTools] installed.
func nodeTool(name string, args ...string) *exec.Cmd {
	return command(filepath.Join("adapters", "node_modules", ".bin", name), args...)
}

// bundle runs esbuild with the settings that all of the project's TypeScript shares.
func bundle(options api.BuildOptions) ([]api.OutputFile, error) {
	options.Bundle, options.Write = true, true
	options.Platform = api.PlatformNode
	options.Engines = []api.Engine{{Name: api.EngineNode, Version: "20"}}
	result := api.Build(options)
	if len(result.Errors) > 0 {
		return nil, errors.New(strings.Join(api.FormatMessages(result.Errors, api.FormatMessagesOptions{}), ""))
	}
	return result.OutputFiles, nil
}
