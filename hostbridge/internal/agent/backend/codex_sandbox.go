package backend

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/home"
)

func codexWrites(job Job) bool {
	return job.allows(mayWrite) && job.offers("write_file", "edit_file", "run_bash")
}

// codexSettings set the sandbox, and switch off what acts outside it or starts more agents.
func codexSettings(job Job, odwHome home.Dir, mcpServers gjson.Result) object {
	servers := object{}
	for name := range mcpServers.Map() {
		servers[name] = object{"enabled": false}
	}
	// Another config could add to a profile whose name it knew.
	profile := "odw-" + rand.Text()
	settings := object{
		"default_permissions": profile, "permissions." + profile: codexProfile(job, odwHome),
		"plugins.odw@odw-wasm.enabled": false, "mcp_servers": servers,
	}
	for _, feature := range []string{"apps", "browser_use", "computer_use", "goals", "image_generation", "multi_agent"} {
		settings["features."+feature] = false
	}
	if !job.offers("read_file", "glob", "search", "run_bash", "git") {
		settings["features.view_image"] = false
		settings["features.shell_tool"] = codexWrites(job)
	}
	if !job.allows(mayWeb) || !job.offers("web_search", "web_fetch") {
		settings["web_search"] = "disabled"
	}
	return settings
}

// codexProfile is Codex's read-only or workspace-write sandbox, less the files that hold our runs and keys,
// and less what the chat's own profile rules out.
// With a file denied, even the commands that the user's rules allow stay inside the sandbox.
func codexProfile(job Job, odwHome home.Dir) object {
	shell := job.allows(mayShell) && job.offers("run_bash")
	files := job.Profile.filesystem(job.Dir, codexWrites(job))
	files[odwHome.Path("runs.db")] = "deny"
	for _, secret := range []string{odwHome.Config(), odwHome.Path("daemon.token"), odwHome.Path("runs.db-wal")} {
		// To deny a file that is missing, the sandbox may create it.
		if _, err := os.Stat(secret); err == nil {
			files[secret] = "deny"
		}
	}
	if codexWrites(job) && job.Profile.Writes(job.Dir) {
		files[":workspace_roots"] = object{".": "write"}
	}
	for _, temporary := range []string{":tmpdir", ":slash_tmp"} {
		if codexWrites(job) && shell && job.Profile.opens(temporary) {
			files[temporary] = "write"
		}
	}
	return object{"filesystem": files, "network": object{"enabled": shell && job.allows(mayWeb) && !job.Offline}}
}

// mountPoints removes the empty folders that Codex's Linux sandbox makes in a writable
// project while a command runs, and leaves there if it is stopped.
type mountPoints struct {
	mu       sync.Mutex
	projects map[string]*watchedProject
}

type watchedProject struct {
	agents int
	absent []string
}

// watch notes which of the folders a project lacks. The last agent to release it removes them.
func (m *mountPoints) watch(dir string) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	project := m.projects[dir]
	if project == nil {
		project = &watchedProject{}
		for _, name := range []string{".agents", ".aws", ".codex", ".git"} {
			if _, err := os.Lstat(filepath.Join(dir, name)); os.IsNotExist(err) {
				project.absent = append(project.absent, filepath.Join(dir, name))
			}
		}
		m.projects[dir] = project
	}
	project.agents++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if project.agents--; project.agents > 0 {
			return
		}
		delete(m.projects, dir)
		for _, path := range project.absent {
			if info, err := os.Lstat(path); err == nil && info.IsDir() {
				_ = os.Remove(path) // fails unless the folder is empty
			}
		}
	}
}
