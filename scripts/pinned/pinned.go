// Package pinned installs exact releases of the programs that tasks run, once, outside the checkout.
// [Host], [NPM] and [Conda] return where they are.
package pinned

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// Install returns the folder of a tool. Unless it already holds what the release names, install fills it first.
func Install(name string, release []string, install func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "odw-wasm-tools", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	stamp, want := filepath.Join(dir, ".installed"), strings.Join(release, "\n")
	if have, _ := os.ReadFile(stamp); string(have) == want {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return dir, os.WriteFile(stamp, []byte(want), 0o644)
}

// NPM installs packages, each as NAME@VERSION. Only the packages named in scripted may run install scripts.
func NPM(name string, packages []string, scripted ...string) (string, error) {
	return Install(name, slices.Concat(packages, scripted), func(dir string) error {
		allowed := map[string]bool{}
		for _, name := range scripted {
			allowed[name] = true
		}
		manifest, _ := json.Marshal(map[string]any{"private": true, "allowScripts": allowed})
		if err := os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644); err != nil {
			return err
		}
		return run("npm", append([]string{"install", "--prefix", dir, "--no-audit", "--no-fund"}, packages...)...)
	})
}

// Conda installs packages of conda-forge with micromamba. Their programs are in the folder's bin.
func Conda(name string, packages ...string) (string, error) {
	return Install(name, packages, func(dir string) error {
		if err := os.Remove(dir); err != nil {
			return err
		}
		return run("micromamba", append([]string{"create", "--yes", "--quiet", "--prefix", dir, "--channel", "conda-forge"}, packages...)...)
	})
}

func run(program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	return command.Run()
}
