package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (r *Repo) verbatim() *Repo {
	whole := *r
	whole.runner = r.runner.Verbatim()
	return &whole
}

// replacing returns the repository with other contents for some blobs, as by git replace. To leave it untouched,
// the folder acts as a further worktree, which has refs and objects of its own and no index.
func (r *Repo) replacing(ctx context.Context, folder string, contents map[string]string) (*Repo, error) {
	const base = "refs/worktree/replace/"
	answer, err := r.Output(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel", "--git-path", "objects")
	places := strings.Split(strings.TrimSuffix(answer, "\n"), "\n")
	if err != nil || len(places) != 4 {
		return nil, errors.Join(errors.New("git does not say where the repository is"), err)
	}
	view := *r
	view.runner.Env = append(slices.Clip(r.runner.Env), "GIT_DIR="+folder, "GIT_WORK_TREE="+places[2],
		"GIT_OBJECT_DIRECTORY="+filepath.Join(folder, "objects"), "GIT_REPLACE_REF_BASE="+base)
	view.settings = append(slices.Clip(r.settings), "-c", "core.useReplaceRefs=true")
	write := func(name, content string) {
		name = filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))
	}
	write("commondir", places[1])
	write("objects/info/alternates", "") // filled in last, or git would touch what the repository already has
	for _, name := range []string{"HEAD", "logs/HEAD", "ORIG_HEAD", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"} {
		if content, err := os.ReadFile(filepath.Join(places[0], name)); err == nil {
			write(name, string(content))
		}
	}
	var paths strings.Builder
	ids := slices.Collect(maps.Keys(contents))
	for _, id := range ids {
		write("copies/"+id, contents[id])
		paths.WriteString(filepath.Join(folder, "copies", id) + "\n")
	}
	written, failed := view.Feed(ctx, paths.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	own, unlisted := r.Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/replace/")
	if err = errors.Join(err, failed, unlisted); err != nil {
		return nil, err
	}
	for line := range strings.Lines(own) {
		old, replacement, _ := strings.Cut(line, " ")
		write(base+old, replacement)
	}
	for i, replacement := range strings.Fields(written) {
		if replacement != ids[i] {
			write(base+ids[i], replacement)
		}
	}
	write("objects/info/alternates", places[3])
	seen := view.verbatim().Contents(ctx, ids)
	if slices.ContainsFunc(ids, func(id string) bool { return seen[id] == nil || string(seen[id]) != contents[id] }) { // as where refs are not files
		err = errors.Join(err, errors.New("git did not take the replacements"))
	}
	return &view, err
}
