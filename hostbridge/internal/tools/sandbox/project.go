package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// maxSurveys bounds how many worktrees' folders are remembered.
const maxSurveys = 64

// addProject adds the project or a worktree. Only the command's own is writable.
func (s *Sandbox) addProject(ctx context.Context, c *Cell, l *layout, root string, own, mayCommit bool) error {
	v, err := s.surveyOf(root)
	if err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	found, err := v.look(ctx)
	if err != nil {
		return err
	}
	if c.mechanism.Lacks(confine.Nested) {
		s.exposed.learn(found.rules)
	}
	for _, rule := range found.rules {
		if !own {
			rule.Access = min(rule.Access, confine.Read)
		} else if rule.Access == confine.Read && rule.Path == v.top && v.top != root && l.Access(v.top) == confine.Write {
			continue // the user has added it
		}
		l.Rules = append(l.Rules, rule)
	}
	if !v.isNoted && root == c.project {
		if v.borrowed, err = s.findBorrowed(v, found.repositories); err != nil {
			return err
		}
		v.isNoted = true
	}
	outer, index := v.repository()
	for _, gitDir := range slices.Concat(outer, found.repositories) {
		_, inside := paths.Within(root, gitDir)
		if own && mayCommit && s.Policy.Writes(v.name(gitDir)+"/") && (inside || slices.Contains(outer, gitDir)) {
			c.absent = append(c.absent, l.addWritableRepository(gitDir)...)
		} else {
			l.add(gitDir, confine.Read)
		}
	}
	s.addBorrowed(l, v.borrowed)
	if own && index != "" && c.mechanism.Remaps && l.Access(index) == confine.Read {
		if masked := v.maskedIndex(ctx, index, found.rules, filepath.Join(RunFolder(s.Home, s.Run), indexesFolder)); masked != "" {
			l.Rules = append(l.Rules, confine.Rule{Path: index, Access: confine.Read, From: masked})
		}
	}
	return nil
}

func (s *Sandbox) surveyOf(root string) (*survey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.surveys[root]; v != nil {
		return v, nil
	}
	project, err := s.Open(root)
	if err != nil {
		return nil, err
	}
	v := &survey{project: project, policy: s.Policy, root: root, top: root, checkout: checkoutOf(root)}
	if v.private, _ = paths.Real(string(s.Home)); v.checkout != "" && !s.Policy.Confined() {
		v.top = v.checkout
	}
	if len(s.surveys) >= maxSurveys {
		clear(s.surveys)
	}
	s.surveys[root] = v
	return v, nil
}

// Withheld returns the paths of the files and folders in a project that no command may read.
func Withheld(ctx context.Context, project *files.Project) (hidden []string, err error) {
	found, err := (&survey{project: project, root: project.Root(), top: project.Root()}).look(ctx)
	for _, rule := range found.rules {
		if rule.Access == confine.Hidden {
			hidden = append(hidden, rule.Path)
		}
	}
	return hidden, err
}

// survey finds the files of a project that need rules of their own. It reads a folder again only if that has changed.
type survey struct {
	project *files.Project
	policy  policy.Policy
	// root is the project's folder, and checkout the top of its repository, if it has one.
	// top is where the survey starts: builds read the rest of the checkout too.
	root, checkout, top string
	// private is odw-wasm's own folder.
	private string

	mu      sync.Mutex
	folders map[string]*folder
	index   maskedIndex
	// borrowed is what git reads outside the project's checkout, once isNoted is set.
	borrowed []git.Place
	isNoted  bool
}

// findings are the rules for a tree, and the .git files and folders in it.
type findings struct {
	rules        []confine.Rule
	repositories []string
}

// folder is what one folder holds.
type folder struct {
	findings
	stamp files.Stamp
	inner []confine.Rule
}

// name is a path's in the project, which may start with "..".
func (v *survey) name(path string) string {
	name, _ := filepath.Rel(v.root, path)
	return name
}

// access is what the file tools may do with a name, which for a folder ends in a slash. They read nothing beside the project.
func (v *survey) access(name string, isFolder, inside bool) confine.Access {
	switch {
	case isFolder && !v.policy.Reads(name), !isFolder && v.project.Withheld(name) != nil:
		return confine.Hidden
	case inside && v.policy.Writes(name):
		return confine.Write
	}
	return confine.Read
}

func (v *survey) look(ctx context.Context) (found findings, err error) {
	known := v.folders
	v.folders = make(map[string]*folder, len(known))
	var visit func(confine.Rule, confine.Access)
	visit = func(rule confine.Rule, outer confine.Access) {
		var f *folder
		if rule.Access != confine.Hidden && ctx.Err() == nil {
			if f = v.read(rule, known[rule.Path]); f == nil {
				rule.Access = confine.Hidden // a command could open it up
			}
		}
		if rule.Access != outer {
			found.rules = append(found.rules, rule)
		}
		if f != nil {
			v.folders[rule.Path] = f
			found.rules, found.repositories = append(found.rules, f.rules...), append(found.repositories, f.repositories...)
			for _, inner := range f.inner {
				visit(inner, rule.Access)
			}
		}
	}
	visit(confine.Rule{Path: v.top, Access: v.access(v.name(v.top)+"/", true, v.top == v.root)}, -1)
	if v.folders[v.root] == nil && v.top != v.root { // it lies in a folder that is hidden, or not looked into
		visit(confine.Rule{Path: v.root, Access: v.access("./", true, true)}, -1)
	}
	found.rules = append(found.rules, v.hardLinks(found.rules)...)
	return found, ctx.Err()
}

// read returns nil for a folder that cannot be read.
func (v *survey) read(at confine.Rule, before *folder) *folder {
	if before != nil && before.stamp.IsOf(at.Path) {
		return before
	}
	dir, err := os.Open(at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return &folder{}
	} else if err != nil {
		return nil
	}
	defer dir.Close()
	listing, err := v.project.Listings.Read(dir)
	if _, unsearchable := os.Lstat(at.Path + "/."); err != nil || unsearchable != nil {
		return nil
	}
	f := &folder{stamp: listing.Stamp}
	prefix := v.name(at.Path) + "/"
	v.judge(f, at, strings.TrimPrefix(prefix, "./"), filepath.IsLocal(prefix), listing.Entries)
	return f
}

// judge notes the entries whose access is not their folder's.
func (v *survey) judge(f *folder, at confine.Rule, prefix string, inside bool, entries []fs.DirEntry) {
	for _, entry := range entries {
		base := entry.Name()
		if base == ".git" {
			f.repositories = append(f.repositories, filepath.Join(at.Path, base))
		} else if !entry.IsDir() {
			if access := v.access(prefix+base, false, inside); access != at.Access {
				f.rules = append(f.rules, confine.Rule{Path: filepath.Join(at.Path, base), Access: access})
			}
		} else if path := filepath.Join(at.Path, base); path == v.private {
			f.inner = append(f.inner, confine.Rule{Path: path})
		} else if access := v.access(v.name(path)+"/", true, inside || path == v.root); access != at.Access || !passedOver(path, base) {
			f.inner = append(f.inner, confine.Rule{Path: path, Access: access})
		}
	}
}

// passedOver says that a folder is the kernel's, or holds installed packages. Those are many, and need their own certificates and test keys.
func passedOver(path, base string) bool {
	return base == "node_modules" || base == "site-packages" || base == "dist-packages" || path == "/proc" || path == "/sys" || path == "/dev"
}

// hardLinks hides the other names of the files that some rules hide.
func (v *survey) hardLinks(rules []confine.Rule) (more []confine.Rule) {
	var secrets []fs.FileInfo
	for _, rule := range rules {
		if info, err := os.Lstat(rule.Path); rule.Access == confine.Hidden && err == nil && info.Mode().IsRegular() && v.project.HasSeveralNames(v.name(rule.Path)) {
			secrets = append(secrets, info)
		}
	}
	if secrets == nil {
		return nil
	}
	for path := range v.folders {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && slices.ContainsFunc(secrets, func(secret fs.FileInfo) bool { return os.SameFile(secret, info) }) {
				more = append(more, confine.Rule{Path: filepath.Join(path, entry.Name())})
			}
		}
	}
	return more
}
