package git

import (
	"context"
	"slices"
)

// Feed is [Repo.Output] for a command that reads its standard input.
func (r *Repo) Feed(ctx context.Context, input string, arguments ...string) (string, error) {
	return r.answer(ctx, input, arguments...)
}

// At returns the repository in another git folder, for commands that need no working tree.
func (r *Repo) At(ctx context.Context, gitDir string) (*Repo, error) {
	other := &Repo{runner: r.runner, settings: append(slices.Clone(r.settings), "--git-dir="+gitDir)}
	other.runner.Dir = gitDir
	return other, other.disableDrivers(ctx)
}
