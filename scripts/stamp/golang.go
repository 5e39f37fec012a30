package stamp

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// MainPackage is the package of odw-wasm.
const MainPackage = "./hostbridge/cmd/odw-wasm"

// These are read at start-up, since a test may replace its process's environment.
var goProgram, environment = exec.Command("go").Path, os.Environ()

func goCommand(variables []string, args ...string) *exec.Cmd {
	command := exec.Command(goProgram, args...)
	command.Dir, command.Stderr = Root(), os.Stderr
	command.Env = slices.Concat(environment, variables)
	return command
}

// GoSources lists the checkout's Go files and embedded files that a program is built from, under some environment variables.
func GoSources(mainPackage string, variables ...string) ([]string, error) {
	const files = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{end}}`
	listed, err := goCommand(variables, "list", "-deps", "-f", files, mainPackage).Output()
	sources := []string{"go.mod", "go.sum"}
	for line := range strings.Lines(string(listed)) {
		sources = append(sources, strings.TrimPrefix(strings.TrimSpace(line), "odw-wasm/"))
	}
	return sources, err
}

// BinaryPath returns the absolute path of the built odw-wasm.
func BinaryPath() string { return filepath.Join(Root(), binary()) }

func binary() string {
	if runtime.GOOS == "windows" {
		return "bin/odw-wasm.exe"
	}
	return "bin/odw-wasm"
}

// BuildBinary builds and records odw-wasm, with the module and the bundles as they are.
// Flags, if given, replace those of an ordinary build.
func BuildBinary(flags ...string) error {
	var variables []string
	if flags == nil {
		flags, variables = []string{"-ldflags=-s -w"}, []string{"CGO_ENABLED=0"}
	}
	sources, err := GoSources(MainPackage, variables...)
	if err != nil {
		return err
	}
	return Record(Binary, sources, []string{binary()}, goCommand(variables, slices.Concat([]string{"build", "-o", binary()}, flags, []string{MainPackage})...).Run)
}
