package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// protectIgnored refuses a merge of any kind that would replace an ignored file. git does so without a
// word, even under --no-overwrite-ignore, and has no copy. A revert of "stop tracking .env" is one.
func (p *Plan) protectIgnored(ctx context.Context) error {
	names, err := p.incoming(ctx)
	if err != nil {
		return err
	}
	var inTheWay strings.Builder
	for _, name := range names {
		// A file is also in the way of a folder of its name.
		for at := name; at != "."; at = path.Dir(at) {
			if info, err := os.Lstat(filepath.Join(p.project.Root(), at)); err == nil && (at == name || !info.IsDir()) {
				inTheWay.WriteString("./" + at + "\x00")
			}
		}
	}
	if inTheWay.Len() == 0 {
		return nil
	}
	const noneIgnored = 1
	found, err := p.repo.runOwn(ctx, inTheWay.String(), "check-ignore", "-z", "--stdin")
	switch first, _, _ := strings.Cut(found.Stdout, "\x00"); {
	case err != nil || found.ExitCode == noneIgnored:
		return err
	case found.Failed:
		return errors.New("git: " + strings.TrimSpace(found.Stderr))
	default:
		return fmt.Errorf("git %s would overwrite %s, which git ignores and so could not bring back", p.name, path.Clean(first))
	}
}

// incoming lists the files that a merge, a cherry-pick, a revert or a stash may write.
func (p *Plan) incoming(ctx context.Context) (names []string, err error) {
	commits := slices.Clone(p.words)
	switch {
	case p.name == "stash" && len(commits) == 1:
		commits = []string{"stash@{0}"}
	case p.name == "stash":
		commits = commits[1:]
	case p.name == "merge" && len(commits) == 0:
		commits = []string{"@{upstream}"}
	}
	var listings [][]string
	for i, commit := range commits {
		if commit == "-" {
			commits[i] = "@{-1}"
		} else if p.name == "stash" && strings.Trim(commit, "0123456789") == "" {
			commits[i] = "stash@{" + commit + "}"
		}
		switch commit = commits[i]; {
		case !p.namesCommits(ctx, commit):
			return nil, fmt.Errorf("%s is not a commit", commit)
		case p.name == "merge":
			listings = append(listings, []string{"diff", "HEAD..." + commit})
		case p.name == "stash":
			listings = append(listings, []string{"diff", commit + "^", commit})
		}
	}
	if listings == nil {
		listings = [][]string{append([]string{"log", "--no-walk", "--root", "--format="}, commits...)}
	}
	written := "--diff-filter=d" // all but the deleted
	if p.name == "revert" {
		written = "--diff-filter=a"
	}
	for _, listing := range listings {
		more, err := p.repo.List(ctx, append(listing, written, "--name-only", "--no-renames", "-z", "--")...)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return names, nil
}
