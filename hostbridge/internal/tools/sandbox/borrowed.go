package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
	"odw-wasm/hostbridge/internal/tools/git"
)

// A repository may keep its git folder or its objects outside its checkout, as after git clone --separate-git-dir or --reference.
// But a command could point one at any repository of the user's. So before the first command ever in a checkout, a note is made
// of where its repositories lead, and only those places are believed.

func (s *Sandbox) noteFile(checkout string) string {
	return s.Home.Path("repositories", files.Digest([]byte(checkout)))
}

// noteAbove returns the note of the nearest folder, from dir upwards, in which a command has run.
func (s *Sandbox) noteAbove(dir string) (believed []string, at string) {
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if data, err := os.ReadFile(s.noteFile(dir)); err == nil {
			_ = json.Unmarshal(data, &believed) // a damaged note vouches for nothing
			return believed, dir
		}
	}
	return nil, ""
}

// findBorrowed returns the believed places outside a checkout that its repositories lead to, and makes its note if it has none.
func (s *Sandbox) findBorrowed(v *survey, repositories []string) (borrowed []git.Place, err error) {
	checkout := cmp.Or(v.checkout, v.root)
	believed, at := s.noteAbove(checkout)
	if at == checkout && len(believed) == 0 {
		return nil, nil
	}
	note := []string{}
	for _, dotGit := range append([]string{filepath.Join(checkout, ".git")}, repositories...) {
		believed, at := s.noteAbove(filepath.Dir(dotGit))
		for _, place := range git.Places(dotGit) {
			if _, inside := paths.Within(checkout, place.Real); !inside && (at == "" || slices.Contains(believed, place.Real)) && !slices.Contains(borrowed, place) {
				borrowed, note = append(borrowed, place), append(note, place.Real)
			}
		}
	}
	if at != checkout {
		data, _ := json.Marshal(note)
		if err := paths.WriteAtomically(s.noteFile(checkout), data); err != nil {
			return nil, fmt.Errorf("the sandbox's own folders: %w", err)
		}
	}
	return borrowed, nil
}

// addBorrowed gives those places that are git folders or object stores. The project may have come with a link to anything.
func (s *Sandbox) addBorrowed(l *layout, borrowed []git.Place) {
	for _, place := range borrowed {
		if isGits := isGitFolder(place.Real) || exists(place.Real, "pack") && exists(place.Real, "info"); isGits && s.Policy.Reads(place.Real+"/") {
			if l.follow(place.Spelled); l.Access(place.Real) == confine.Hidden {
				l.add(place.Real, confine.Read)
			}
		}
	}
}

func isGitFolder(dir string) bool {
	return exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs")
}

// CheckRepository fails if a command may have pointed the repository of a git command in root at another, which git, outside the
// sandbox, would then show.
func (s *Sandbox) CheckRepository(ctx context.Context, root string, plan *git.Plan) error {
	dir, gitDir := plan.Repository()
	believed, at := s.noteAbove(dir)
	if project, err := paths.Real(s.Project); at == "" && err == nil { // it is in a worktree
		believed, at = s.noteAbove(project)
	}
	if at == "" {
		return nil
	}
	var cell *Cell
	for _, place := range git.Places(gitDir) {
		if _, own := paths.Within(filepath.Join(at, ".git"), place.Real); own || slices.Contains(believed, place.Real) {
			continue
		}
		if cell == nil {
			var err error
			if cell, err = s.Prepare(ctx, root, Rights{}); cell == nil {
				return err
			}
		}
		if cell.hides(place.Real) {
			return fmt.Errorf("this repository leads to %s, which is outside the project, and a command may have pointed it there; safety.sandbox.read would allow that", place.Real)
		}
	}
	return nil
}
