package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"odw-wasm/hostbridge/internal/sys/confine"
)

// addToolchains shows the programs that the user has installed, and what they need to run.
func (b *base) addToolchains() {
	for _, name := range toolchains() {
		b.offer(filepath.Join(b.user, name), confine.Read)
	}
	for _, variable := range toolchainVariables() {
		b.offer(os.Getenv(variable), confine.Read)
	}
	for _, name := range []string{"config", "config.toml"} {
		b.offer(os.Getenv("CARGO_HOME")+"/"+name, confine.Read)
	}
	for _, name := range []string{"git/config", "git/ignore", "git/attributes"} {
		b.offer(os.Getenv("XDG_CONFIG_HOME")+"/"+name, confine.Read)
	}
	b.addGitIncludes()
	system, writable := newLayout(), b.forCommand(true)
	for _, folder := range systemFolders() {
		system.grant(folder, confine.Read)
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if writable.Access(folder) == confine.Write { // a command may have put a link there
			continue
		}
		real := b.addInstallation(folder)
		// The system's own folders are large, and their links stay in the system. Those in /usr/local are the user's.
		if real == "" || system.Access(real) == confine.Read && real != "/usr/local/bin" {
			continue
		}
		entries, _ := os.ReadDir(real)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink == 0 {
				continue
			}
			if program := b.follow(filepath.Join(real, entry.Name())); program != "" && b.Access(program) == confine.Hidden && b.addInstallation(filepath.Dir(program)) == "" {
				b.offer(program, confine.Read)
			}
		}
	}
}

// addInstallation shows a folder of programs and, if their libraries are beside it, the folder above.
func (b *base) addInstallation(programs string) string {
	if above := filepath.Dir(filepath.Clean(programs)); exists(above, "lib") || exists(above, "libexec") {
		b.offer(above, confine.Read)
	}
	return b.offer(programs, confine.Read)
}

// addGitIncludes shows the files that the user's git config names, without which git fails or ignores other files.
func (b *base) addGitIncludes() {
	setting := regexp.MustCompile(`(?im)^\s*(?:path|excludesfile|attributesfile)\s*=\s*"?([^"\n#;]*[^"\s#;])`)
	for _, name := range []string{".gitconfig", ".config/git/config"} {
		file := b.offer(filepath.Join(b.user, name), confine.Read)
		if file == "" { // in the project, a command may have written it
			continue
		}
		config, _ := os.ReadFile(file)
		for _, match := range setting.FindAllSubmatch(config, -1) {
			b.offer(b.expand(string(match[1]), filepath.Dir(filepath.Join(b.user, name))), confine.Read)
		}
	}
}

// addCaches shows the caches that the user has. Tools keep any other in a folder of the sandbox's own.
func (b *base) addCaches(own string) {
	userCache, _ := os.UserCacheDir()
	setting := b.settings()
	for _, variable := range buildVariables() {
		b.offer(setting(variable), confine.Write)
	}
	workspace, _, _ := strings.Cut(setting("GOPATH"), string(filepath.ListSeparator))
	places := map[string]string{
		"HOME": b.user, "CACHE": userCache,
		"GOPATH": cmp.Or(workspace, filepath.Join(b.user, "go")), "CARGO_HOME": cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(b.user, ".cargo")),
	}
	b.env = []string{"XDG_CACHE_HOME=" + own}
	for _, c := range caches() {
		path, access := cmp.Or(setting(c.variable), os.Expand(c.path, func(name string) string { return places[name] })), confine.Write
		if c.downloads {
			access = confine.Read
		} else if (c.path == "" || b.Policy.StandsIn()) && !b.inProject(path) {
			path = ""
		}
		// Cargo and Go have no variable for these, and cannot make them in a home folder that is read-only.
		if strings.HasPrefix(c.path, "$CARGO_HOME") || strings.HasSuffix(c.path, "sumdb") {
			_ = os.Mkdir(path, 0o777)
		}
		real := b.offer(path, access)
		if real != "" && c.downloads && b.writes(real) {
			b.downloads = append(b.downloads, real)
		}
		name, inCache := strings.CutPrefix(c.path, "$CACHE/")
		switch {
		case b.inProject(path):
		case c.variable != "":
			b.env = append(b.env, c.variable+"="+cmp.Or(real, filepath.Join(own, strings.ToLower(c.variable))))
		case real != "" && inCache:
			_ = os.Symlink(real, filepath.Join(own, name))
		}
	}
	if setting("GOPATH") == "" && !exists(places["GOPATH"], "pkg") {
		b.env = append(b.env, "GOPATH="+filepath.Join(own, "gopath"))
	}
}

// settings returns what looks up a variable in the environment, and then among those that `go env -w` has saved.
func (b *base) settings() func(name string) string {
	configs, _ := os.UserConfigDir()
	saved, _ := os.ReadFile(b.offer(cmp.Or(os.Getenv("GOENV"), filepath.Join(configs, "go", "env")), confine.Read))
	return func(name string) string {
		_, rest, _ := strings.Cut("\n"+string(saved), "\n"+name+"=")
		value, _, _ := strings.Cut(rest, "\n")
		return cmp.Or(os.Getenv(name), value)
	}
}
