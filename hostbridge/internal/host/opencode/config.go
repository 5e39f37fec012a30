package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
	"github.com/tidwall/sjson"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
)

const configVariable = "OPENCODE_CONFIG_CONTENT"

// ProjectConfig returns globs for the files with which a project configures OpenCode, and gives it plugins.
func ProjectConfig(abi.Target) []string {
	return []string{"**/opencode.{json,jsonc}", "**/.opencode/**"}
}

// configVariables returns the variables that give OpenCode a job's config: the inline one that the user may have set,
// with what it is handed of the project's, and more settings by their paths. A list is added to.
func configVariables(job backend.Job, settings map[string]any) (variables []string, err error) {
	config, err := hujson.Standardize([]byte(cmp.Or(os.Getenv(configVariable), "{}")))
	if err == nil && !loadsProject(job) {
		variables = []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_CONFIG_PROJECT_DISABLE=1", "PATH=" + pathOutside(job)}
		// Formatters and language servers run the project's own tools, and snapshots run git in whatever a command has made.
		config = []byte(merged(string(config), `{"formatter":false,"lsp":false,"snapshot":false}`))
		for _, path := range projectConfigs(job.Dir) {
			own, instructions, err := projectSettings(job, path)
			if err != nil {
				return nil, err
			}
			config = []byte(merged(own, string(config)))
			config = appended(config, "instructions", instructions)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		if items, isList := settings[path].([]string); isList {
			config = appended(config, path, items)
		} else if err == nil {
			config, err = sjson.SetBytes(config, path, settings[path])
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", configVariable, err)
	}
	return append(variables, configVariable+"="+string(config)), nil
}

// appended adds to one of a config's lists.
func appended(config []byte, list string, items []string) []byte {
	for _, item := range items {
		config, _ = sjson.SetBytes(config, list+".-1", item) // it fails only on a bad path
	}
	return config
}

// merged lays one JSON text over another. It keeps the order of keys, by which OpenCode ranks its rules.
func merged(under, over string) string {
	below, above := gjson.Parse(under), gjson.Parse(over)
	if !below.IsObject() || !above.IsObject() {
		return cmp.Or(over, under)
	}
	var members []string
	earlier, later := below.Map(), above.Map()
	for key, value := range below.ForEach {
		if own := later[key.Str]; key.Str == "permissions" && own.IsArray() { // OpenCode 2's lists add up
			members = append(members, key.Raw+":"+gjson.Get("["+value.Raw+","+own.Raw+"]", "@flatten").Raw)
		} else {
			members = append(members, key.Raw+":"+merged(value.Raw, own.Raw))
		}
	}
	for key, value := range above.ForEach {
		if !earlier[key.Str].Exists() {
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// anchored makes the files that a config refers to start from its folder, wherever it is read.
func anchored(config, folder string) string {
	return regexp.MustCompile(`\{file:[^}~][^}]*\}`).ReplaceAllStringFunc(config, func(reference string) string {
		path := reference[len("{file:") : len(reference)-1]
		if filepath.IsAbs(path) {
			return reference
		}
		quoted, _ := json.Marshal(filepath.ToSlash(folder))
		return "{file:" + string(quoted[1:len(quoted)-1]) + "/" + path + "}"
	})
}

// projectConfigs returns where OpenCode looks for a project's configs, with those that prevail first.
func projectConfigs(dir string) (paths []string) {
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		paths = slices.Concat(paths, configsIn(filepath.Join(dir, ".opencode")), configsIn(dir))
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	return paths
}

func configsIn(folder string) []string {
	if folder == "" {
		return nil
	}
	return []string{filepath.Join(folder, "opencode.jsonc"), filepath.Join(folder, "opencode.json")}
}

// projectConfig returns one of those as it holds for a job.
func projectConfig(job backend.Job, path string) gjson.Result {
	if name, err := filepath.Rel(job.Dir, path); err == nil && job.Unchanged != nil {
		return gjson.ParseBytes(jsonc.ToJSON(job.Unchanged(name)))
	}
	return readJSON(path)
}

// readConfigs returns the configs that hold for a job, with those that prevail first.
func readConfigs(job backend.Job) []gjson.Result {
	configs := []gjson.Result{gjson.ParseBytes(jsonc.ToJSON([]byte(os.Getenv(configVariable))))}
	for _, path := range configsIn(os.Getenv("OPENCODE_CONFIG_DIR")) {
		configs = append(configs, readJSON(path))
	}
	for _, path := range projectConfigs(job.Dir) {
		configs = append(configs, projectConfig(job, path))
	}
	user := userFile("XDG_CONFIG_HOME", ".config", "")
	for _, path := range slices.Concat([]string{os.Getenv("OPENCODE_CONFIG")}, configsIn(user), []string{filepath.Join(user, "config.json")}) {
		configs = append(configs, readJSON(path))
	}
	return configs
}

// userFile returns the path of one of OpenCode's files, under the folder that a variable names or else its usual place.
func userFile(variable, usual, name string) string {
	user, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(user, usual)), "opencode", name)
}

// readJSON gives nothing for a file that cannot be read, which is for OpenCode to complain of.
func readJSON(path string) gjson.Result {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return gjson.Result{}
	}
	data, _ := os.ReadFile(path)
	return gjson.ParseBytes(jsonc.ToJSONInPlace(data))
}
