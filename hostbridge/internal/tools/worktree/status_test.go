package worktree_test

import (
	"context"
	"strings"
	"testing"
)

func lists(t *testing.T, list func(context.Context) ([]string, error), want string) {
	t.Helper()
	if got, err := list(t.Context()); strings.Join(got, "|") != want || err != nil {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
}

func TestWhatIsIgnoredAndWhatChangedOutside(t *testing.T) {
	t.Parallel()
	project, parent := repository(t)
	sh(t, project, `git -c protocol.file.allow=always submodule -q add "$PWD/.." '../the module'; git commit -qm module`)
	tree := create(t, project, parent, "a")
	lists(t, tree.Changed, "")
	lists(t, tree.Ignored, "")
	sh(t, tree.Dir, `git mv ../lib/file ../lib/moved; git commit -m moved; echo more >> file
		mkdir -p cache/deep new ../apple; touch cache/deep/file new/cache new/file ../cache '../apple/é "1"' '../the module/file'`)
	const outside = `../apple/é "1"|../lib/file|../lib/moved|../the module`
	lists(t, tree.Ignored, "../cache|cache/|new/cache")
	lists(t, tree.Unfollowed, outside)
	lists(t, tree.Changed, outside+"|file|new/file")
}
