package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/record"
)

// difference is how an observation differs from the project.
type difference struct {
	// files names what has changed. It is nil if the observation holds.
	files []string
	// read says that it was a read, and not a command that might have read anything.
	read bool
	// lasting says that making it again would show the run's own later effects, and not the project as it was.
	lasting bool
}

// compare checks a step's observation against the project at that point of the replay.
func (d *driver) compare(c *call, step runs.Step) (difference, error) {
	saw := step.Saw
	switch {
	case saw == nil || saw.Tool == "":
		return difference{}, nil
	case saw.Tool == unknownToFormat1:
		return d.compareFormat1(saw)
	case isChanges(saw.Tool):
		return d.compareChanges(c, saw), nil
	case saw.Tool == tools.FileState:
		if tools.Digest(c.replay.View(saw.At, saw.Args).Digest(saw.Args)) == saw.Digest {
			return difference{}, nil
		}
		return difference{files: []string{saw.Args}, read: true}, nil
	case saw.Tool == "read_file":
		return d.readAgain(c, step, c.replay.View(saw.At, slices.Collect(maps.Keys(saw.Files))...))
	}
	view := c.replay.View(saw.At)
	switch arguments := cmp.Or(saw.Args, c.Options); {
	case saw.Tool == "git" && arguments != "" && d.job.Tools.ReadOnly(saw.Tool, arguments):
		return d.compareGit(c, step, view)
	case saw.Tool == "git", saw.Tool == "run_bash", saw.Tool == agent.BackendTool:
		return d.compareWhole(saw, view)
	}
	return d.readAgain(c, step, view)
}

// compareWhole is for a step that may have read anything.
func (d *driver) compareWhole(saw *runs.Observation, view record.View) (difference, error) {
	files, err := view.Differences(d.scheduling, saw.Snapshot)
	if err != nil && d.scheduling.Err() == nil {
		return difference{files: []string{"the project, whose earlier state was not kept,"}}, nil
	}
	return difference{files: files}, err
}

// compareGit asks git again where the disk is what git saw. Otherwise the read holds if no file differs.
func (d *driver) compareGit(c *call, step runs.Step, view record.View) (difference, error) {
	saw, isDisk := step.Saw, view.Overlay() == nil && (c.spec == nil || !c.spec.isolated)
	movedOn := d.lastLasting > step.Seq
	whole := difference{files: []string{"what git " + text.Line(cmp.Or(saw.Args, c.Options), 60) + " shows"}}
	if saw.Snapshot != "" {
		found, err := d.compareWhole(saw, view)
		if err != nil || found.files == nil && (!isDisk || movedOn) {
			return found, err
		} else if found.files != nil {
			whole = found
		}
	}
	if isDisk {
		if found, err := d.readAgain(c, step, view); err != nil || found.files == nil {
			return found, err
		}
	}
	return difference{files: whole.files, read: true, lasting: movedOn && saw.Snapshot != ""}, nil
}

// readAgain makes a read again, in a view of the project and under today's rules.
func (d *driver) readAgain(c *call, step runs.Step, view record.View) (found difference, err error) {
	saw, workspace := step.Saw, d.readOnly()
	workspace.Tools.Overlay = view.Overlay()
	result, admitted, err := workspace.CheckAccess(d.scheduling)
	if box := tools.New(workspace.Tools); admitted && c.past.IsAgent {
		result, err = box.Call(d.scheduling, saw.Tool, d.inProject(c, saw.Args))
	} else if admitted {
		result, err = box.CallPositional(d.scheduling, saw.Tool, positional(c.Options))
	}
	now := cmp.Or(result.Saw, &runs.Observation{})
	if err != nil || now.Digest == saw.Digest {
		if step.Format1 {
			saw.Files = now.Files
		}
		return found, err
	}
	before, after := saw.Files, now.Files
	if saw.Tool == "glob" || saw.Tool == "search" {
		events, err := d.job.Store.EventsAt(d.job.Run, []int64{step.Seq})
		if err != nil {
			return found, err
		}
		before, after = byFile(events[0].Body, !c.past.IsAgent), byFile(result.Body(!c.past.IsAgent), !c.past.IsAgent)
	}
	for _, name := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))) {
		if before[name] != after[name] {
			found.files = append(found.files, name)
		}
	}
	// Format 1 kept nothing with which to show a listing the project before the run's own writes.
	if step.Format1 && found.files != nil {
		if found.files = slices.DeleteFunc(found.files, d.format1.hasWritten); len(found.files) == 0 {
			return difference{}, nil
		}
	}
	if found.read = true; found.files == nil {
		found.files = []string{"what " + saw.Tool + " " + text.Line(cmp.Or(saw.Args, c.Options), 60) + " gives"}
	}
	return found, nil
}

// inProject turns the absolute paths that an isolated agent gave into the project's.
func (d *driver) inProject(c *call, arguments string) string {
	if tree := d.record.TreeOf(c.number); tree != nil {
		return strings.ReplaceAll(arguments, tree.Dir, d.job.Run.Dir)
	}
	return arguments
}

// byFile splits the result of a listing or a search by the files that it names.
func byFile(body string, isJSON bool) map[string]string {
	parts := map[string]string{}
	if isJSON {
		for _, item := range gjson.Parse(body).Array() {
			parts[cmp.Or(item.Str, item.Get("file").Str)] += item.Raw
		}
		return parts
	}
	for line := range strings.SplitSeq(body, "\n") {
		if name, _, _ := strings.Cut(line, ":"); !strings.HasPrefix(line, "[") && line != "No files." && line != "No matches." {
			parts[name] += line
		}
	}
	return parts
}

func positional(options string) (arguments []json.RawMessage) {
	_ = json.Unmarshal([]byte(options), &arguments) // the guest encoded an array
	return arguments
}

// sortedSet returns the distinct items, in order.
func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
