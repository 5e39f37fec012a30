package sandbox

import (
	"context"
	"path/filepath"
	"slices"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// Reach is what a command may read, for another program's sandbox to enforce. The deepest path decides.
type Reach struct {
	Readable []string
	// Hidden paths lie inside readable ones.
	Hidden []string
}

// Reach returns what a command in the project, or in a worktree of it, may read. It needs no mechanism.
func (s *Sandbox) Reach(ctx context.Context, root string) (reach Reach, err error) {
	base, err := s.base()
	if err == nil {
		root, err = paths.Real(root)
	}
	if err != nil {
		return reach, err
	}
	l := base.forCommand(true)
	for _, dir := range slices.Compact([]string{base.project, root}) {
		if err := s.addProject(ctx, &Cell{mechanism: &confine.Mechanism{}}, l, dir, dir == root, false); err != nil {
			return reach, err
		}
	}
	own, _ := paths.Real(string(s.Home))
	for _, rule := range l.Rules {
		shown, inShown := l.Access(rule.Path) != confine.Hidden, l.Access(filepath.Dir(rule.Path)) != confine.Hidden
		if _, isOurs := paths.Within(own, rule.Path); shown && !inShown && (!isOurs || paths.Holds(rule.Path, root)) {
			reach.Readable = append(reach.Readable, rule.Path)
		} else if !shown && inShown {
			reach.Hidden = append(reach.Hidden, rule.Path)
		}
	}
	return reach, nil
}
