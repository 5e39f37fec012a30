package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/git"
)

// origin is the project's repository, as it was when it was read.
type origin struct {
	repo *git.Repo
	// gitDir is the checkout's own git folder, and commonDir the one that it shares with linked worktrees.
	gitDir, commonDir string
	format, head      string
	refs              refs
}

var (
	// inherited are the settings that say who commits, and which files are checked out, ignored or converted.
	inherited = regexp.MustCompile(`^((user|author|committer)\.[a-z]+|core\.(autocrlf|eol|safecrlf|excludesfile|attributesfile|longpaths|sparsecheckout(cone)?))$`)
	// promising are the settings of a partial clone.
	promising = regexp.MustCompile(`^(extensions\.partialclone|remote\..*\.promisor)$`)
)

func readOrigin(ctx context.Context, project string) (*origin, error) {
	repo, err := git.Open(ctx, command.NewRunner(project, nil))
	if err != nil {
		return nil, fmt.Errorf("a worktree needs a git repository: %w", err)
	}
	output, err := repo.Output(ctx, "rev-parse", "--absolute-git-dir", "--show-object-format", "--verify", "HEAD^{commit}")
	if err != nil {
		return nil, fmt.Errorf("a worktree needs a commit to start from: %w", err)
	}
	lines := split(output, '\n')
	if len(lines) != 3 {
		return nil, fmt.Errorf("git describes the repository as %q", output)
	}
	o := &origin{repo: repo, gitDir: lines[0], commonDir: lines[0], format: lines[1], head: lines[2]}
	if common, err := readPath(filepath.Join(o.gitDir, "commondir")); err == nil {
		o.commonDir = common
	}
	o.refs, err = readRefs(ctx, repo)
	return o, err
}

// readPath reads one of the files in which git keeps the path of another.
func readPath(file string) (string, error) {
	data, err := os.ReadFile(file)
	path := strings.TrimPrefix(strings.TrimRight(string(data), "\r\n"), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return filepath.Clean(path), err
}

// clone makes a repository in top with no remote, and checks out a new branch at head.
// git clone --shared would not do: it does not borrow from a shallow repository, and it renames refs.
func (o *origin) clone(ctx context.Context, top, branch string) error {
	_, err := o.repo.Output(ctx, "-c", "init.defaultRefFormat=files",
		"init", "--quiet", "--template=", "--object-format="+o.format, "--initial-branch="+branch, top)
	if err != nil {
		return err
	}
	files, err := o.gitFiles(branch)
	if err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(top, ".git", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			return err
		}
	}
	settings, err := o.settings(ctx)
	if err != nil {
		return err
	}
	for key, value := range settings {
		if _, err := o.repo.Output(ctx, "config", "--file", filepath.Join(top, ".git", "config"), "--", key, value); err != nil {
			return err
		}
	}
	repo, err := openTop(ctx, top)
	if err == nil {
		_, err = repo.Output(ctx, "read-tree", "--reset", "-u", "HEAD")
	}
	return err
}

// gitFiles returns the files to put in the copy's git folder, by name.
func (o *origin) gitFiles(branch string) (map[string]string, error) {
	files := map[string]string{
		"objects/info/alternates": filepath.ToSlash(o.commonDir) + "/objects\n",
		heads + branch:            o.head + "\n",
	}
	var packed strings.Builder // one file, however many tags there are
	for name, ref := range o.refs {
		if ref.target != "" {
			files[name] = "ref: " + ref.target + "\n"
		} else {
			fmt.Fprintln(&packed, ref.object, name)
		}
	}
	files["packed-refs"] = packed.String()
	for name, folder := range map[string]string{
		"shallow": o.commonDir, "info/exclude": o.commonDir, "info/attributes": o.commonDir, "info/sparse-checkout": o.gitDir,
	} {
		if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			files[name] = string(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// settings returns the copy's config. It takes the values in force, since an includeIf may not hold where the copy is.
func (o *origin) settings(ctx context.Context) (map[string]string, error) {
	output, err := o.repo.Output(ctx, "config", "-z", "--list")
	settings := map[string]string{}
	for _, setting := range split(output, 0) {
		key, value, hasValue := strings.Cut(setting, "\n")
		switch {
		case promising.MatchString(key):
			// This lets objects be missing. No remote has the name, so none is fetched.
			settings["extensions.partialClone"] = "nowhere"
		case inherited.MatchString(key) && hasValue:
			settings[key] = value
		case inherited.MatchString(key):
			settings[key] = "true"
		}
	}
	return settings, err
}
