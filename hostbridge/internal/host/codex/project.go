package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/paths"
)

// projectSettings returns the settings that say what Codex loads from a job's project, and the config that then holds.
// call makes a request of Codex.
func (t turn) projectSettings(call func(method string, params object) gjson.Result) (settings object, config gjson.Result) {
	job, settings := t.Job, object{}
	read := call("config/read", object{"cwd": job.Workdir(), "includeLayers": true})
	if job.Cwd != "" && !inRepository(job.Dir) {
		// Codex would take the working folder for the project. The project is the nearest folder that holds this path.
		settings["project_root_markers"] = []string{job.Cwd}
	}
	if job.NoSkills {
		settings["skills.include_instructions"] = false
	}
	if job.NoInstructions {
		// Even unlisted, a skill is loaded wherever the prompt has its name after a $.
		skills := read.Get("config.skills.config").Value()
		off, _ := skills.([]any)
		for _, path := range call("skills/list", object{"cwds": []string{job.Workdir(), job.Dir}}).Get(`data.#.skills.#(scope=="repo")#.path|@flatten`).Array() {
			off = append(off, object{"path": path.Str, "enabled": false})
		}
		if settings["project_doc_max_bytes"] = 0; off != nil {
			settings["skills.config"] = off
		}
	}
	layers := read.Get(`layers.#(name.type=="project")#`).Array()
	if job.Unchanged == nil {
		if !slices.ContainsFunc(layers, t.mayBeOwnWork) {
			return settings, read.Get("config")
		}
		// Codex takes no AGENTS.md from a folder that it distrusts.
		t.Job.System, t.Job.Rules = strings.TrimSpace(job.System+"\n\n"+job.Rules), ""
		job.Unchanged = func(name string) []byte {
			content, _ := os.ReadFile(filepath.Join(job.Dir, name))
			return content
		}
	}
	// Codex reads no config, hooks or rules from a folder that it distrusts. Of the config, the choice of a model is put back.
	distrusted := object{}
	for _, layer := range layers {
		folder := layer.Get("name.dotCodexFolder").Str
		real, _ := paths.Real(filepath.Dir(folder))
		for _, spelled := range []string{filepath.Dir(folder), cmp.Or(real, filepath.Dir(folder))} {
			distrusted[spelled] = object{"trust_level": "untrusted"}
		}
		var own map[string]any
		if name, err := filepath.Rel(job.Dir, folder); err == nil && layer.Get("disabledReason").Str == "" {
			_ = toml.Unmarshal(job.Unchanged(filepath.Join(name, "config.toml")), &own) // one that is not valid chooses nothing
		}
		for _, key := range []string{"model", "model_reasoning_effort"} {
			if settings[key] == nil && own[key] != nil { // the nearest layer comes first
				settings[key] = own[key]
			}
		}
	}
	settings["projects"] = distrusted
	return settings, call("config/read", object{}).Get("config")
}

// mayBeOwnWork says whether the run may have written anything in a layer's folder. Codex obeys that outside its sandbox.
func (t turn) mayBeOwnWork(layer gjson.Result) bool {
	folder := layer.Get("name.dotCodexFolder").Str
	names, _ := doublestar.Glob(os.DirFS(folder), "**", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return layer.Get("disabledReason").Str == "" && slices.ContainsFunc(names, func(name string) bool { return t.Job.MayBeOwnWork(filepath.Join(folder, name)) })
}

func inRepository(dir string) bool {
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		// Codex's sandbox leaves empty folders of this name behind.
		if entries, err := os.ReadDir(filepath.Join(dir, ".git")); len(entries) > 0 || err != nil && !os.IsNotExist(err) {
			return true
		}
	}
	return false
}
