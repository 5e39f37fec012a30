package codex

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/sandbox"
)

func mayWrite(job backend.Job) bool {
	return job.Allows(policy.Write) && job.Offers("write_file", "edit_file", "run_bash")
}

// threadSettings set the sandbox, and switch off what acts outside it or starts more agents.
func (t turn) threadSettings(odwHome home.Dir, mcpServers gjson.Result) object {
	job, servers := t.Job, object{}
	for name := range mcpServers.Map() {
		servers[name] = object{"enabled": false}
	}
	// Another config could add to a profile whose name it knew.
	profile := "odw-" + rand.Text()
	settings := object{
		"default_permissions": profile, "permissions." + profile: permissionProfile(job, t.reach, odwHome, installation(t.Program()[0])),
		"plugins.odw@odw-wasm.enabled": false, "mcp_servers": servers,
		"allow_login_shell": false,
		// A model's entry in the catalog can switch sub-agents on, whatever the features say.
		"agents.enabled": false,
	}
	for _, name := range job.Withholds(t.given) {
		settings["shell_environment_policy.set."+name] = ""
	}
	// A login shell, or a snapshot of the user's, would give commands the keys that its start-up files export.
	for _, feature := range []string{"shell_snapshot", "apps", "browser_use", "computer_use", "goals", "image_generation", "multi_agent", "multi_agent_v2"} {
		settings["features."+feature] = false
	}
	if !job.Offers("read_file", "glob", "search", "run_bash", "git") {
		settings["features.view_image"] = false
		settings["features.shell_tool"] = mayWrite(job)
	}
	if !job.Allows(policy.Web) || !job.Offers("web_search", "web_fetch") {
		settings["web_search"] = "disabled"
	}
	return settings
}

// permissionProfile is Codex's read-only or workspace-write sandbox, less all that our own commands could not read,
// and less what the run's policy rules out.
// With a file denied, even the commands that the user's rules allow stay inside the sandbox.
func permissionProfile(job backend.Job, reach sandbox.Reach, odwHome home.Dir, installed string) object {
	shell := job.Allows(policy.Shell) && job.Offers("run_bash")
	files := filesystem(job, reach, installed)
	files[odwHome.Path("runs.db")] = "deny"
	for _, secret := range []string{odwHome.Config(), odwHome.Path("daemon.token"), odwHome.Path("runs.db-wal"), odwHome.Path("contents.db"), odwHome.Path("contents.db-wal")} {
		// To deny a file that is missing, the sandbox may create it.
		if _, err := os.Stat(secret); err == nil {
			files[secret] = "deny"
		}
	}
	if mayWrite(job) && job.Policy.Writes(job.Dir+"/") {
		files[":workspace_roots"] = object{".": "write"}
	}
	for _, temporary := range temporaries() {
		if scratch := job.Policy.Of(Name).Scratch; mayWrite(job) && shell && (scratch == nil || slices.Contains(scratch, temporary)) {
			files[temporary] = "write"
		}
	}
	return object{"filesystem": files, "network": object{"enabled": shell && job.Allows(policy.Web) && !job.Policy.Offline()}}
}

const globSigns = "*?[]"

func temporaries() []string { return []string{":tmpdir", ":slash_tmp"} }

// filesystem holds our rules on files and the policy's. Of its rights to write, it keeps those inside the job's folder, if the agent writes at all.
func filesystem(job backend.Job, reach sandbox.Reach, installed string) object {
	// Commands need the system's own folders, and the sandbox starts each of them through Codex's program.
	limit, table := job.Policy.Of(Name), object{":minimal": "read", installed: "read"}
	if runtime.GOOS == "windows" && limit.Files == nil && !job.Policy.Confined() { // its usual sandbox there refuses a narrower profile
		table[":root"] = "read"
	}
	for _, path := range reach.Readable {
		if _, inside := paths.Within(job.Dir, path); !inside && job.Policy.Reads(path+"/") && !strings.ContainsAny(path, globSigns) {
			table[path] = "read"
		}
	}
	for _, rule := range limit.Files {
		_, inside := paths.Within(job.Dir, rule.Path)
		if rule.Access == policy.WriteAccess && !mayWrite(job) {
			rule.Access = policy.ReadAccess
		}
		if rule.Written != "" && table[rule.Written] != "deny" && (inside || rule.Access == policy.NoAccess) {
			table[rule.Written] = string(rule.Access)
		}
	}
	if table[job.Dir] == nil {
		table[":workspace_roots"] = object{".": "read"}
	}
	for _, path := range reach.Hidden {
		// Codex takes a path with such signs for a glob, in which a ? stands for any of them.
		table[strings.NewReplacer("*", "?", "[", "?", "]", "?").Replace(path)] = "deny"
	}
	if limit.GlobDepth > 0 {
		table["glob_scan_max_depth"] = limit.GlobDepth
	}
	return table
}

// installation returns the real path of Codex's program or, from npm, the scope that also holds the program behind that script.
func installation(program string) string {
	path, _ := exec.LookPath(program)
	path, _ = paths.Real(path)
	if before, _, ok := strings.Cut(filepath.ToSlash(path), "/node_modules/@openai/"); ok {
		return filepath.Join(before, "node_modules", "@openai")
	}
	return path
}

// realPath is PATH without links, since the sandbox shows a toolchain's folder and not the links that lead to it.
func realPath() string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for i, folder := range folders {
		if real, err := paths.Real(folder); err == nil && filepath.IsAbs(folder) {
			folders[i] = real
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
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
