package worktree

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"odw-wasm/hostbridge/internal/tools/git"
)

const heads = "refs/heads/"

type ref struct {
	object string
	// target is the ref that a symbolic one stands for.
	target string
	// checkout is the working tree that is on the branch, if any is.
	checkout string
}

// refs holds a repository's branches, tags, remote-tracking and replacement refs, by their full names.
type refs map[string]ref

func readRefs(ctx context.Context, repo *git.Repo) (refs, error) {
	output, err := repo.Output(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref) %(worktreepath)%00",
		heads, "refs/tags/", "refs/remotes/", "refs/replace/")
	all := refs{}
	for row := range strings.SplitSeq(output, "\x00\n") {
		if fields := strings.SplitN(row, " ", 4); len(fields) == 4 {
			all[fields[0]] = ref{object: fields[1], target: fields[2], checkout: fields[3]}
		}
	}
	return all, err
}

// free reports whether a new branch could have a name, and be mistaken for no other ref on any file system.
func (r refs) free(branch string) bool {
	branch = strings.ToLower(branch)
	for full := range r {
		kind, name, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(full), "refs/"), "/")
		if name == branch || kind == "heads" && (strings.HasPrefix(name, branch+"/") || strings.HasPrefix(branch, name+"/")) {
			return false
		}
	}
	return true
}

// candidateNames yields odw/NAME, odw/NAME-2 and so on, without end.
func (r refs) candidateNames(name string) iter.Seq[string] {
	first := "odw/" + name
	for full := range r {
		if strings.EqualFold(full, heads+"odw") { // which leaves no room for a folder of that name
			first = "odw-" + name
		}
	}
	return func(yield func(string) bool) {
		for n, next := 2, first; yield(next); n++ {
			next = fmt.Sprintf("%s-%d", first, n)
		}
	}
}
