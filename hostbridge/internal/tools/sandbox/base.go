package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
)

// base is what a run's commands reach outside the project.
type base struct {
	*layout
	Config
	// project, user and temporary are the project's, the home and the run's own temporary folder, without links.
	project, user, temporary string
	env                      []string
	// downloads are the folders that the network makes writable.
	downloads []string
}

func (s *Sandbox) findBase() (*base, error) {
	project, err := s.Open(s.Project)
	if err != nil {
		return nil, err
	}
	s.used.Store(true)
	b := &base{layout: newLayout(), Config: s.Config, project: project.Root()}
	b.follow(s.Project)
	for _, folder := range systemFolders() {
		b.grant(folder, confine.Read)
	}
	user, _ := os.UserHomeDir()
	if b.user = b.follow(user); b.user != "" && b.user != "/" {
		b.add(b.user, confine.Hidden)
	}
	system := len(b.Rules)
	ownCache := s.Home.Path("cache", "commands")
	if s.Policy.StandsIn() { // other runs' commands, which may do more, would trust what it leaves there
		ownCache = filepath.Join(RunFolder(s.Home, s.Run), "cache")
	}
	if err := errors.Join(os.MkdirAll(ownCache, 0o700), os.MkdirAll(filepath.Join(RunFolder(s.Home, s.Run), temporaryFolder), 0o700)); err != nil {
		return nil, fmt.Errorf("the sandbox's own folders: %w", err)
	}
	b.addCaches(ownCache)
	named := b.addNamed()
	b.addToolchains()
	b.hideSecrets(project, slices.Clone(b.Rules[system:]), named)
	b.grant(ownCache, confine.Write)
	b.temporary = b.follow(filepath.Join(RunFolder(s.Home, s.Run), temporaryFolder))
	return b, nil
}

// forCommand returns a layout to add the project to.
func (b *base) forCommand(network bool) *layout {
	l := b.clone()
	if l.Network = network; network {
		l.grant("/etc/resolv.conf", confine.Read) // often a link into /run
		for _, folder := range b.downloads {
			l.add(folder, confine.Write)
		}
	}
	return l
}

// offer grants a path that the environment names, unless it is too wide or the policy withholds it.
// Nothing in the project is followed, since a command may have put a link there.
func (b *base) offer(path string, access confine.Access) string {
	real, err := paths.Real(path)
	if err != nil || !filepath.IsAbs(path) || b.inProject(path) || b.isWide(real) || !b.Policy.Reads(real+"/") {
		return ""
	} else if b.inProject(real) { // the project's own rules decide
		b.follow(path)
		return ""
	} else if access == confine.Write && !b.writes(real) {
		access = confine.Read
	}
	return b.grant(path, access)
}

func (b *base) inProject(path string) bool {
	_, real := paths.Within(b.project, path)
	_, spelled := paths.Within(b.Project, path)
	return real || spelled
}

// isWide says whether a folder holds more than one tool's files.
func (b *base) isWide(folder string) bool {
	for _, held := range []string{filepath.Join(b.user, ".local", "share"), filepath.Join(b.user, ".config"), b.project, "/tmp"} {
		if _, holds := paths.Within(folder, held); holds {
			return true
		}
	}
	return false
}

// expand makes a path absolute that starts from ~ or from a folder.
func (b *base) expand(path, from string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(b.user, path[1:])
	} else if !filepath.IsAbs(path) {
		return filepath.Join(from, path)
	}
	return path
}

// addNamed grants the paths that the user has added, and returns them.
func (b *base) addNamed() (named []string) {
	for _, path := range b.Read {
		if real := b.follow(b.expand(path, b.project)); !b.inProject(real) {
			named = append(named, b.grant(real, confine.Read))
		}
	}
	for _, path := range b.Write {
		path, access := b.expand(path, b.project), confine.Write
		if real, _ := files.FollowLinks(path); !b.writes(real) {
			access = confine.Read
		}
		named = append(named, b.grant(path, access))
	}
	return named
}

// hideSecrets hides, of what is shown, the usual credentials and the secret files at the top of some folders, unless the user has
// named them. It always hides odw-wasm's own files and what the policy denies.
func (b *base) hideSecrets(project *files.Project, folders []confine.Rule, named []string) {
	var secrets []string
	for _, path := range credentials() {
		secrets = append(secrets, b.expand(path, b.user))
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder.Path)
		for _, entry := range entries {
			if entry.Type().IsRegular() && errors.Is(project.Withheld(entry.Name()), files.ErrSecret) {
				secrets = append(secrets, filepath.Join(folder.Path, entry.Name()))
			}
		}
	}
	for _, path := range secrets {
		if real, err := paths.Real(path); err == nil && !slices.Contains(named, real) {
			b.hide(real)
		}
	}
	b.hide(string(b.Home))
	b.hide(b.Home.Config()) // it may be a link
	for _, limit := range b.Policy.Limits {
		for _, rule := range limit.Files {
			if rule.Access == policy.NoAccess && rule.Path != "" && !b.Policy.Reads(rule.Path+"/") {
				b.hide(rule.Path)
			}
		}
	}
}
