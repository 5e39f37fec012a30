package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/scripts/stamp"
)

// install leaves it to `go install` to find GOBIN and to replace a binary that is running.
func install(args []string) error {
	if len(args) > 0 {
		return errors.New("it takes no arguments; set GOBIN to choose the folder")
	}
	if err := errors.Join(buildModule(), buildAdapters()); err != nil {
		return err
	}
	if err := withEnv(command("go", "install", "-ldflags=-s -w", stamp.MainPackage), "CGO_ENABLED=0").Run(); err != nil {
		return err
	}
	listed, err := exec.Command("go", "list", "-f", "{{.Target}}", stamp.MainPackage).Output()
	if err != nil {
		return err
	}
	binary := strings.TrimSpace(string(listed))
	fmt.Println("Installed", binary)
	if !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return filepath.Clean(dir) == filepath.Dir(binary) }) {
		fmt.Println("Add", filepath.Dir(binary), "to your PATH.")
	}
	fmt.Println("Next: odw-wasm integrate all")
	return nil
}

// release runs a program of its own, which is compiled only once there are a module and bundles for it to embed.
func release(args []string) error {
	if err := errors.Join(buildModule(), buildAdapters()); err != nil {
		return err
	}
	return command("go", append([]string{"run", "./scripts/release"}, args...)...).Run()
}
