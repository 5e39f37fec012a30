// Package home names the files that odw-wasm keeps for a user. Enter it at [Find].
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir is $ODW_HOME.
type Dir string

// Find returns $ODW_HOME, or ~/.odw-wasm. It creates nothing.
func Find() (Dir, error) {
	if dir := os.Getenv("ODW_HOME"); dir != "" {
		absolute, err := filepath.Abs(dir)
		return Dir(absolute), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set ODW_HOME to a folder for odw-wasm's files: %w", err)
	}
	return Dir(filepath.Join(user, ".odw-wasm")), nil
}

// Create makes the folder, private to the user, if it is missing.
func (d Dir) Create() error { return os.MkdirAll(string(d), 0o700) }

// Path returns the path of something inside the folder.
func (d Dir) Path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Config is the user's config file.
func (d Dir) Config() string { return d.Path("config.json") }

// ModuleCache holds the module's compiled code.
func (d Dir) ModuleCache() string { return d.Path("cache", "module") }
