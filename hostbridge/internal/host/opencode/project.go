package opencode

// OpenCode runs outside any sandbox, and starts the plugins, tools, servers and formatters that a project names. So it loads the
// project's config only for a run that may leave the sandbox. Otherwise it is handed the settings there that start nothing.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// loadsProject says whether OpenCode may read a job's project config by itself.
func loadsProject(job backend.Job) bool {
	return job.Allows(policy.Unsandboxed) && job.Unchanged == nil
}

// projectSettings returns what a job gets of one of the project's configs: the models as they are without any change that
// must not instruct it, and the permissions as they are on disk, so that a denial holds before it is committed.
func projectSettings(job backend.Job, path string) (settings string, instructions []string, err error) {
	config, onDisk := projectConfig(job, path), readJSON(path)
	if job.MayBeOwnWork(path) { // even a provider names a package to load, and the rules on permissions may be gone
		return "", nil, fmt.Errorf("it was not started, since %s may be this run's own work, and can make it run programs outside the sandbox; "+
			"undo that change or, if it is your own, save the file again once the run has stopped, and resume", path)
	}
	models := config.Get("{model,small_model,provider,providers,enabled_providers,disabled_providers,compaction}").Raw
	for _, pattern := range config.Get("instructions").Array() {
		matches, _ := doublestar.FilepathGlob(filepath.Join(job.Dir, pattern.Str))
		if instructions = append(instructions, matches...); matches == nil {
			instructions = append(instructions, pattern.Str) // it is a URL, or outside the project
		}
	}
	return anchored(merged(models, onDisk.Get("{permission,permissions,tools}").Raw), filepath.Dir(path)), instructions, nil
}

// pathOutside is PATH without the folders in a job's project, such as that of a virtual environment. It stays whole where OpenCode runs the commands.
func pathOutside(job backend.Job) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return handsOverCommands && slices.ContainsFunc(untrusted(job), func(project string) bool { return !filepath.IsAbs(folder) || paths.Holds(project, folder) })
	}), string(filepath.ListSeparator))
}

// untrusted returns the folders from which OpenCode is to take no code. A home folder holds its own.
func untrusted(job backend.Job) []string {
	return slices.DeleteFunc([]string{job.Dir, job.Policy.Project}, func(dir string) bool {
		return dir == "" || paths.HoldsHome(dir) || job.Allows(policy.Unsandboxed)
	})
}
