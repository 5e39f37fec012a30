// Package files reads, lists, searches and changes the files of one project, and no others.
// Enter it at [Open].
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/secret"
)

// Project is a folder and the rules for its files. It is safe for concurrent use.
type Project struct {
	// Denied, if set before any use, withholds the files of more names, as it does secrets.
	// It is asked about a folder with a slash after the name, and one that it denies is not listed.
	Denied func(name string) bool
	// Tracked, if set before any use, returns the sorted names of the files that the repository in a folder tracks.
	Tracked func(ctx context.Context, dir string) []string
	// Excludes, if set before any use, returns the user's own ignore file for the repository in a folder, or "".
	Excludes func(ctx context.Context, dir string) string
	// Listings, if set before any use, remembers folders from one walk to the next.
	Listings *Listings
	// Overlay, if set before any use, is laid over the disk.
	Overlay *Overlay

	given   string   // the folder as the user spells it
	root    string   // the same, with links resolved
	private []string // folders that are never touched
	hidden  []string // what they hold inside root, relative and folded
	allowed []string // globs of files to read though they look like secrets
	// outer, in a folder of another project, says which names that one takes for secrets.
	outer func(name string) bool
}

// Open returns the project in a folder. A private folder that holds the project, as
// $ODW_HOME holds a worktree, does not hide it.
func Open(dir string, private, allowSecrets []string) (*Project, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := paths.Real(given)
	if err != nil {
		return nil, fmt.Errorf("the project's folder: %w", err)
	}
	p := &Project{given: given, root: root, private: private, allowed: allowSecrets}
	for _, folder := range private {
		if folder, err = filepath.Abs(folder); err != nil {
			return nil, err
		}
		p.hide(folder)
		// A config may be a link into a repository of dotfiles.
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if link := filepath.Join(folder, entry.Name()); entry.Type()&fs.ModeSymlink != 0 {
				if info, err := os.Stat(link); err == nil && !info.IsDir() {
					p.hide(link)
				}
			}
		}
	}
	return p, nil
}

// Inside returns a folder of the project as a project of its own, which withholds no less.
func (p *Project) Inside(folder string) (*Project, error) {
	folder, err := p.Resolve(folder)
	if err != nil {
		return nil, err
	}
	inner, err := Open(p.absolute(folder), p.private, nil)
	if err != nil {
		return nil, err
	}
	if inner.outer = func(name string) bool { return p.secret(folder + "/" + name) }; p.Denied != nil {
		inner.Denied = func(name string) bool { return p.Denied(folder + "/" + name) }
	}
	return inner, err
}

// hide puts what a path leads to off limits, if that is in the project.
func (p *Project) hide(full string) {
	if real, err := FollowLinks(full); err == nil {
		full = real
	}
	if name, ok := paths.Within(paths.Fold(p.root), paths.Fold(full)); ok {
		p.hidden = append(p.hidden, name)
	}
}

// Root is the project's folder, with links resolved.
func (p *Project) Root() string { return p.root }

// Relative returns a path as a clean, slash-separated name inside the project. It follows no link in it.
func (p *Project) Relative(given string) (string, error) {
	if given == "" || strings.ContainsRune(given, 0) {
		return "", fmt.Errorf("%q is not a path", given)
	}
	for _, root := range []string{p.given, p.root} {
		full := given
		if !filepath.IsAbs(given) {
			full = filepath.Join(root, given)
		}
		if name, ok := paths.Within(root, full); ok && !strings.HasPrefix(given, "~/") {
			return name, nil
		}
	}
	for _, root := range []string{p.given, p.root} {
		if name, ok := paths.WithinFolded(root, given); ok {
			return name, nil
		}
	}
	return "", fmt.Errorf("%s is outside the project; give a path relative to its folder", given)
}

// Resolve returns the name of the file that a path leads to, which need not exist.
// The rules must allow both the path and what it leads to.
func (p *Project) Resolve(given string) (string, error) {
	spelled, err := p.Relative(given)
	if err != nil {
		return "", err
	}
	if err := p.Withheld(spelled); err != nil {
		return "", err
	}
	name, err := p.follow(spelled)
	if err != nil {
		return "", err
	}
	return name, p.Withheld(name)
}

// follow resolves the links in a name, and refuses to end outside the project or in git's own files.
func (p *Project) follow(spelled string) (string, error) {
	real, err := FollowLinks(p.absolute(spelled))
	if err != nil {
		return "", fileError(spelled, err)
	}
	name, ok := paths.Within(p.root, real)
	if !ok {
		return "", fmt.Errorf("%s leads outside the project through a link", spelled)
	}
	for dir := name; ; dir = path.Dir(dir) {
		if isGitDir(p.absolute(dir)) {
			return "", fmt.Errorf("%s %w", spelled, errGit)
		}
		if dir == "." {
			return name, p.offLimits(name)
		}
	}
}

var (
	errGit     = errors.New("is among git's own files, which only the git tool uses")
	errPrivate = errors.New("is in odw-wasm's private folder")
	// ErrSecret is wrapped by the error for a file that looks like a secret.
	ErrSecret = errors.New("is withheld because it may hold secrets; the user can list it in safety.allowSecretFiles")
)

// Withheld says why the file of this name may be neither read nor written, or returns nil.
// It looks at no file, so it also judges names in git's history.
func (p *Project) Withheld(name string) error {
	if err := p.offLimits(name); err != nil || !p.secret(name) {
		return err
	}
	if p.denied(name) {
		return fmt.Errorf("%s is withheld by the rules of the program that started this run", name)
	}
	return fmt.Errorf("%s %w", name, ErrSecret)
}

func (p *Project) denied(name string) bool { return p.Denied != nil && p.Denied(name) }

func (p *Project) secret(name string) bool {
	return p.denied(name) || p.outer != nil && p.outer(name) || secret.IsFile(paths.Fold(name)) && !slices.ContainsFunc(p.allowed, func(glob string) bool {
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		matched, _ := doublestar.Match(path.Clean(glob), name)
		return matched
	})
}

// offLimits is the part of Withheld that no setting lifts.
func (p *Project) offLimits(name string) error {
	for part := range strings.SplitSeq(paths.Fold(name), "/") {
		if part = trimPart(part); part == ".git" || part == "git~1" {
			return fmt.Errorf("%s %w", name, errGit)
		}
	}
	if p.isHidden(name) {
		return fmt.Errorf("%s %w", name, errPrivate)
	}
	return nil
}

func (p *Project) isHidden(name string) bool {
	return slices.ContainsFunc(p.hidden, func(hidden string) bool { return under(hidden, paths.Fold(name)) })
}

func (p *Project) absolute(name string) string {
	return filepath.Join(p.root, filepath.FromSlash(name))
}

// under reports whether name is folder or lies in it.
func under(folder, name string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}

// FollowLinks resolves the links in a path whose last parts may not exist yet.
func FollowLinks(full string) (string, error) {
	real, err := paths.Real(full)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(full) == full {
		return real, err
	}
	if _, err := os.Lstat(full); err == nil {
		return "", errors.New("a link on this path leads nowhere")
	}
	parent, err := FollowLinks(filepath.Dir(full))
	return filepath.Join(parent, filepath.Base(full)), err
}

// isGitDir recognises a repository's own folder under any name, by what git itself looks for.
func isGitDir(dir string) bool {
	return exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs")
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// fileError rewords a file system error to use the file's name in the project, not its absolute path.
func fileError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
