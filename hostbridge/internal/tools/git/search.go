package git

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools/files"
)

// maxSearched is the largest file that is redacted for a search, and about the most that is read at once.
const maxSearched = 64 << 20

// prepareSearch keeps -S and -G from telling what a secret is, and returns a note on the files that go unsearched.
// Nothing here depends on the pattern. A history is searched in redacted copies. The working tree cannot be, so
// there, and where git takes no copies, the files with secrets are left out.
func (p *Plan) prepareSearch(ctx context.Context, folder string) (note string, err error) {
	versions, err := p.versions(ctx)
	if err != nil {
		return "", err
	}
	var open, closed []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if local, inside := strings.CutPrefix(name, p.repo.Prefix); inside && p.project.Withheld(local) == nil {
			open = append(open, name)
		} else {
			closed = append(closed, name)
		}
	}
	why := "withheld"
	if p.name == "diff" || p.searchCopies(ctx, folder, versions, open) != nil {
		why, closed = "withheld or holding a secret", append(closed, p.holdingSecrets(ctx, open)...)
		if len(closed) > maxExclusions {
			return "", errWithheld
		}
		for _, name := range closed {
			p.exclude(name)
		}
	}
	for i, name := range closed {
		closed[i] = strings.TrimPrefix(name, p.repo.Prefix)
	}
	if len(closed) > 0 {
		note = "not searched, as " + why + ": " + strings.Join(closed, ", ")
	}
	return note, ctx.Err()
}

// versions returns the ids of all that the command could compare, by the files' names from the top of the repository.
func (p *Plan) versions(ctx context.Context) (map[string][]string, error) {
	listing, kept := *p, "--cached --staged --merge-base --all --branches --tags --remotes --since --after --until --before"
	forced := []string{"--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules"}
	if p.name == "show" {
		forced = append(forced, "--no-walk")
	}
	if listing.objects = nil; p.name != "diff" {
		listing.name, forced = "log", append(forced, "--format=", "--root", "-m", "--full-history", "--sparse")
	}
	options := slices.DeleteFunc(slices.Clone(p.given), func(o option) bool {
		_, keep := findOption(kept, o.name)
		return !keep
	})
	fields, err := p.repo.verbatim().List(ctx, append([]string{"-c", "log.diffMerges=separate"}, listing.arguments(options, forced...)...)...)
	versions := map[string][]string{}
	for i := 0; i+1 < len(fields); i += 2 {
		ids := slices.DeleteFunc(strings.Fields(fields[i]), func(word string) bool { return len(word) < len(emptyTree) }) // modes and the status
		versions[fields[i+1]] = append(versions[fields[i+1]], ids...)
	}
	return versions, err
}

// searchCopies has git see the open files redacted, and the others empty.
func (p *Plan) searchCopies(ctx context.Context, folder string, versions map[string][]string, open []string) error {
	copies, ids := map[string]string{}, slices.Clone(p.objects)
	for _, name := range open {
		ids = append(ids, versions[name]...)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	for _, others := range versions {
		for _, id := range others {
			if _, public := slices.BinarySearch(ids, id); !public && strings.Trim(id, "0") != "" {
				copies[id] = ""
			}
		}
	}
	repo, sizes := p.repo.verbatim(), map[string]int64{}
	if err := repo.Sizes(ctx, ids, sizes); err != nil {
		return err
	}
	for ids = slices.Collect(maps.Keys(sizes)); len(ids) > 0; {
		count := 0
		for room := int64(maxSearched); count < len(ids) && sizes[ids[count]] <= room; count++ {
			room -= sizes[ids[count]]
		}
		contents := repo.Contents(ctx, ids[:count])
		if count == 0 || len(contents) < count {
			return errors.New("a file cannot be redacted")
		}
		for id, content := range contents {
			text := string(content)
			if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
				text = files.Decode(text)
			}
			if redacted := secret.Redact(text); redacted != text {
				copies[id] = redacted
			}
		}
		ids = ids[count:]
	}
	if len(copies) == 0 {
		return nil
	}
	view, err := p.repo.replacing(ctx, folder, copies)
	if err == nil {
		p.repo = view
	}
	return err
}
