package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
)

// Plan is a command that has been checked against a project.
type Plan struct {
	// WritesFiles means that it overwrites, moves or deletes the files that it names.
	WritesFiles bool
	// RunsPrograms says why the command amounts to running a program, if it does.
	RunsPrograms string
	// NeedsLogin means that those programs use the user's credentials, so no sandbox can hold them.
	NeedsLogin bool
	// Start, if set, starts the command itself, as a sandbox does.
	Start func(*exec.Cmd) (wait func() error, err error)

	Command
	project *files.Project
	repo    *Repo
	objects []string // the ids of files to show
	forced  []string // options of ours, which go after those given
	literal bool     // paths are names, not patterns
}

// Plan checks the command's revisions and paths.
func (c *Command) Plan(ctx context.Context, project *files.Project, runner command.Runner) (*Plan, error) {
	repo, err := Open(ctx, runner)
	if err != nil {
		return nil, err
	}
	if project.Denied != nil && project.Denied(strings.Repeat("../", strings.Count(repo.Prefix, "/"))+".git/") {
		return nil, errors.New("the repository is withheld by the rules of the program that started this run")
	}
	if c.inner != "" {
		return c.planInside(ctx, project, runner)
	}
	p := &Plan{Command: *c, project: project, repo: repo}
	p.words, p.paths = slices.Clone(c.words), slices.Clone(c.paths)
	if c.Changes() {
		return p, p.planChange(ctx)
	}
	return p, p.planRead(ctx)
}

// planInside plans a read in a repository that lies inside the project, under the project's rules.
func (c *Command) planInside(ctx context.Context, project *files.Project, runner command.Runner) (*Plan, error) {
	inner, err := project.Inside(c.inner)
	if err != nil {
		return nil, fmt.Errorf("-C is not allowed there: %w", err)
	}
	within := *c
	within.inner, runner.Dir = "", inner.Root()
	p, err := within.Plan(ctx, inner, runner)
	if _, missing := os.Lstat(filepath.Join(runner.Dir, ".git")); missing != nil || err == nil && p.repo.Prefix != "" {
		return nil, fmt.Errorf("-C is not allowed there: %s is not the top of a repository", c.inner)
	}
	return p, err
}

// changing makes changes take turns, as git fails where it finds its index locked.
var changing sync.Mutex

var urlCredentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^/\s]+@`) })

// Run runs the plan, once.
func (p *Plan) Run(ctx context.Context) (outcome command.Outcome, err error) {
	if p.Changes() && p.name != "fetch" {
		changing.Lock()
		defer changing.Unlock()
	}
	// This is checked last, since a person may have been resolving while the permission was being asked for.
	if p.Changes() && p.has("--abort --skip") {
		if err := p.protectResolutions(ctx); err != nil {
			return outcome, err
		}
	}
	searches, unsearched := p.showsContents() && p.has("-S -G"), ""
	if p.name == "diff" || searches {
		folder, err := os.MkdirTemp("", "odw-git-")
		if err != nil {
			return outcome, err
		}
		defer os.RemoveAll(folder)
		if p.name == "diff" {
			err = p.repo.useIndexCopy(folder)
		}
		if err == nil && searches {
			unsearched, err = p.prepareSearch(ctx, folder)
		}
		if err != nil {
			return outcome, err
		}
	}
	withheld, err := p.excludeWithheld(ctx)
	if err != nil {
		return outcome, err
	}
	arguments := p.arguments(p.given, p.forced...)
	if p.literal {
		arguments = append([]string{"--literal-pathspecs"}, arguments...)
	}
	runner := p.repo.runner
	runner.Start = p.Start
	if outcome, err = p.repo.run(ctx, runner, p.RunsPrograms != "", "", arguments); err != nil {
		return outcome, err
	}
	if unsearched != "" {
		outcome.Note(unsearched)
	} else if len(withheld) > 0 {
		outcome.Note("left out as withheld: " + strings.Join(withheld, ", "))
	}
	if p.name == "remote" {
		outcome.Stdout = urlCredentials().ReplaceAllString(outcome.Stdout, "$1")
	}
	outcome.Stdout = p.redact(outcome.Stdout)
	return outcome, nil
}

func (p *Plan) arguments(options []option, forced ...string) []string {
	arguments, words := []string{p.name}, p.words
	if p.name == "stash" {
		arguments, words = append(arguments, words[0]), words[1:]
	}
	for _, o := range options {
		arguments = append(arguments, o.argument)
	}
	arguments = slices.Concat(arguments, forced, words, p.objects)
	// After "--", git cannot take a word for a file, or a file for an option.
	if len(p.paths) > 0 || slices.Contains([]string{"diff", "log", "show", "checkout"}, p.name) {
		arguments = append(append(arguments, "--"), p.paths...)
	}
	return arguments
}

// emptyTree is the one object other than a commit that may be named: a diff from it shows everything.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// sortWords keeps as words those that name commits, and takes the rest for paths. A blob or a tree
// is never accepted, since it has no name by which to apply the file rules.
func (p *Plan) sortWords(ctx context.Context) error {
	var commits []string
	for _, word := range p.words {
		if p.name == "show" && strings.Contains(word, ":") {
			object, err := p.fileAt(ctx, word)
			if err != nil {
				return err
			}
			p.objects = append(p.objects, object)
		} else if word == emptyTree || p.namesCommits(ctx, word) {
			commits = append(commits, word)
		} else if name, _ := p.project.Relative(word); p.exists(name) || strings.ContainsAny(word, "*?") || isExclusion(word) {
			p.paths = append(p.paths, word)
		} else {
			return fmt.Errorf("%s is neither a commit nor a file in the project; put a deleted file after --", word)
		}
	}
	p.words = commits
	return ctx.Err()
}

func (p *Plan) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(p.project.Root(), name))
	return name != "" && err == nil
}

// namesCommits reports whether a word is a commit, or a range with a commit at each end.
func (p *Plan) namesCommits(ctx context.Context, word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(word, "^"), "^!"), "^@")
	var questions string
	for end := range strings.SplitSeq(strings.Replace(word, "...", "..", 1), "..") {
		if end != "" {
			questions += end + "^{commit}\n"
		}
	}
	if questions == "" || strings.ContainsAny(word, ":\r\n") {
		return false
	}
	answers, err := p.repo.Feed(ctx, questions, "cat-file", "--batch-check=%(objecttype)")
	return err == nil && answers == strings.Repeat("commit\n", strings.Count(questions, "\n"))
}

// fileAt checks COMMIT:PATH or :STAGE:PATH, whose path starts from the project's folder, and returns
// the object's id. Given the word itself, git might read another id or a range out of the path.
func (p *Plan) fileAt(ctx context.Context, word string) (string, error) {
	commit, given, _ := strings.Cut(word, ":")
	stage := "0"
	if number, rest, found := strings.Cut(given, ":"); commit == "" && found && len(number) == 1 {
		stage, given = number, rest
	} else if commit != "" && !p.namesCommits(ctx, commit) {
		return "", fmt.Errorf("%s is not a commit", commit)
	}
	name, err := p.project.Relative("./" + strings.TrimPrefix(given, p.repo.Prefix))
	if err == nil {
		err = p.project.Withheld(name)
	}
	if err != nil {
		return "", err
	}
	lookup := []string{"ls-tree", "-z", commit, "--", ":(literal)" + name}
	if commit == "" {
		lookup = []string{"ls-files", "-zs", "--", ":(literal)" + name}
	}
	entries, err := p.repo.List(ctx, lookup...)
	for _, entry := range entries {
		about, found, _ := strings.Cut(entry, "\t")
		switch fields := strings.Fields(about); {
		case found != name || len(fields) != 3 || fields[0] == "160000": // a submodule's commit
		case commit != "":
			return fields[2], nil // mode, type, id
		case fields[2] == stage:
			return fields[1], nil // mode, id, stage
		}
	}
	return "", errors.Join(fmt.Errorf("%s names no file; git ls-tree lists them", word), err)
}

func isExclusion(pathspec string) bool {
	return strings.HasPrefix(pathspec, ":!") || strings.HasPrefix(pathspec, ":^") || strings.HasPrefix(pathspec, ":(exclude)")
}

// checkPaths keeps paths inside the project. With confine, a command that names none is given
// the project's folder, where the repository is larger.
func (p *Plan) checkPaths(confine bool) (err error) {
	for i, given := range p.paths {
		if isExclusion(given) && !strings.Contains(given, "..") { // with two dots, diff may leave the repository
			continue
		}
		if p.paths[i], err = p.project.Relative(given); err != nil {
			return err
		} else if strings.HasPrefix(p.paths[i], ":") || isExclusion(given) {
			return errors.New("of git's special paths, only :!PATH is allowed, for a path inside the project")
		}
		if p.takesFiles() || p.showsContents() {
			if err := p.project.Withheld(p.paths[i]); err != nil {
				return err
			}
		}
		if strings.HasSuffix(given, "/") { // to ls-tree, what is in the folder
			p.paths[i] += "/"
		}
	}
	onlyExclusions := !slices.ContainsFunc(p.paths, func(path string) bool { return !isExclusion(path) })
	if onlyExclusions && p.repo.Prefix != "" && (confine || len(p.paths) > 0) {
		p.paths = append(p.paths, ".")
	}
	return nil
}

// wordsArePaths is for a subcommand that takes no revisions.
func (p *Plan) wordsArePaths() { p.words, p.paths = nil, append(p.words, p.paths...) }
