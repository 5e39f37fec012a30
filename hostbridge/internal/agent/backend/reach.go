package backend

import (
	"context"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

// Files returns the job's folder under the run's rules on files.
func (j Job) Files() (*files.Project, error) {
	if j.Project == nil {
		return files.Open(j.Dir, nil, nil)
	}
	return j.Project()
}

// Reached returns what a command of our own could read, for a host that can hold its agent to the same.
func (j Job) Reached(ctx context.Context) (reach sandbox.Reach, err error) {
	if j.Sandbox != nil {
		return j.Sandbox.Reach(ctx, j.Dir)
	}
	project, err := j.Files()
	if err == nil {
		reach.Hidden, err = sandbox.Withheld(ctx, project)
	}
	return reach, err
}

// MayBeOwnWork says whether the run may have written a file, so that nothing outside the sandbox may obey it.
func (j Job) MayBeOwnWork(path string) bool {
	return j.MayHaveWritten != nil && !j.Allows(policy.Unsandboxed) && j.MayHaveWritten(path)
}

// Environ returns the environment of a backend's program. Of the credentials, it holds only those that the user
// passes on and those that keys names.
func (j Job) Environ(keys []string) []string {
	return secret.Environ(j.SecretVariables, slices.Concat(j.PassEnv, keys))
}

// Withholds names the credentials, among those that keys names, that a host should keep from its commands.
func (j Job) Withholds(keys []string) []string {
	names, ordinary := []string{}, map[string]bool{}
	for _, variable := range j.Environ(nil) {
		ordinary[variable] = true
	}
	for _, variable := range j.Environ(keys) {
		if name, _, _ := strings.Cut(variable, "="); !ordinary[variable] {
			names = append(names, name)
		}
	}
	return names
}
