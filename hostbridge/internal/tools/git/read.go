package git

import (
	"context"
	"errors"
	"slices"
	"strings"
)

func (p *Plan) planRead(ctx context.Context) error {
	switch p.name {
	case "status":
		p.forced = []string{"--ignore-submodules=dirty"} // to look inside one, git obeys its config
		fallthrough
	case "ls-files":
		p.wordsArePaths()
		return p.checkPaths(true)
	case "diff", "log", "show":
		if p.has("--follow") && p.has("-S -G") {
			return errors.New("--follow cannot be combined with -S or -G")
		}
		p.forced = []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
		if p.repo.Prefix != "" {
			p.forced = append(p.forced, "--relative")
		}
	case "blame":
		p.forced = []string{"--no-textconv", "--no-ignore-revs-file"}
	case "remote":
		if len(p.words)+len(p.paths) > 0 {
			return errors.New("git remote may only list the remotes")
		}
		return nil
	case "rev-parse", "merge-base", "describe", "branch", "tag", "stash": // these print only names and ids
		return p.checkPaths(false)
	}
	if err := p.sortWords(ctx); err != nil {
		return err
	}
	if err := p.checkPaths(p.name != "blame"); err != nil {
		return err
	}
	switch {
	case p.name == "shortlog" && len(p.words) == 0:
		p.words = []string{"HEAD"}
	case p.name == "blame" && (len(p.paths) != 1 || isExclusion(p.paths[0])):
		return errors.New("git blame takes one file")
	case p.name == "blame":
		if _, err := p.project.Resolve(p.paths[0]); err != nil {
			return err
		}
		return p.checkLinePatterns(ctx)
	}
	return nil
}

// showsContents reports whether the output may depend on what is in files, beyond counts of lines.
func (c *Command) showsContents() bool {
	switch c.name {
	case "log":
		return c.has(patchOptions)
	case "diff", "show":
		return c.has(patchOptions) || !c.has(summaryOptions)
	}
	return false
}

// takesFiles reports whether the command copies working files into the repository.
func (c *Command) takesFiles() bool {
	return c.name == "add" && (len(c.paths) > 0 || c.has("-A --all -u --update")) || c.name == "stash" && c.words[0] == "push"
}

// maxExclusions keeps the command line within what every system takes.
const maxExclusions = 200

var errWithheld = errors.New("this would show files that are withheld or outside the project; name other paths or fewer commits")

// exclude takes a name from the top of the repository.
func (p *Plan) exclude(name string) {
	if len(p.paths) == 0 {
		p.paths = []string{"."}
	}
	p.paths = append(p.paths, ":(top,literal,exclude)"+name)
}

// excludeWithheld asks git which files the command covers and excludes the withheld ones. An
// exclusion can bring other commits into a log, so it asks again until there are none.
func (p *Plan) excludeWithheld(ctx context.Context) (withheld []string, err error) {
	if !p.takesFiles() && !p.showsContents() {
		return nil, nil
	}
	for {
		names, err := p.covered(ctx)
		if err != nil {
			return nil, err
		}
		known := len(withheld)
		for _, name := range names {
			local, inside := strings.CutPrefix(name, p.repo.Prefix)
			if inside && p.project.Withheld(local) == nil || slices.Contains(withheld[known:], local) {
				continue
			}
			if p.has("--follow") || slices.Contains(withheld, local) || len(withheld) == maxExclusions {
				return nil, errWithheld
			}
			withheld = append(withheld, local)
			p.exclude(name)
		}
		if len(withheld) == known || p.takesFiles() {
			return withheld, nil
		}
	}
}

// covered lists the command's files by their names from the top of the repository.
func (p *Plan) covered(ctx context.Context) ([]string, error) {
	if p.takesFiles() {
		which := "-zm"
		if p.has("-u --include-untracked") == (p.name == "stash") { // to add, -u means the opposite
			which = "-zmo"
		}
		return p.repo.List(ctx, append([]string{"ls-files", which, "--exclude-standard", "--full-name", "--"}, p.paths...)...)
	}
	listing := *p
	if p.name == "show" {
		if len(p.words) == 0 && len(p.objects) > 0 {
			return nil, nil
		}
		listing.words, listing.objects = slices.Clone(p.words), nil
		for i, word := range listing.words {
			if !strings.Contains(word, "..") && !strings.Contains(word, "^") {
				listing.words[i] = word + "^{}" // a tag's message is no list of files
			}
		}
	}
	// What shapes only the output goes. --graph stays, since it changes which commits are compared.
	options := slices.DeleteFunc(slices.Clone(p.given), func(o option) bool {
		_, shapes := findOption(summaryOptions+formatOptions+"--check --quiet --exit-code --word-diff", o.name)
		return shapes
	})
	forced := []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--name-status", "-z"}
	if p.name != "diff" {
		forced = append(forced, "--format=")
	}
	fields, err := p.repo.List(ctx, listing.arguments(options, forced...)...)
	return slices.DeleteFunc(fields, isStatus), err
}

// isStatus recognises what precedes a name: any graph, then letters and a score, such as M or R087.
func isStatus(field string) bool {
	return strings.Trim(field, "*|/\\_-.<>=o \nABCDMRTUX0123456789") == ""
}
