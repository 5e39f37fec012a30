package record

import (
	"context"
	"slices"
	"time"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/tools/files"
)

// maxBackupBytes bounds what a run keeps ahead of its commands, of the files that git has no copy of.
const maxBackupBytes = 8 << 20

// takeBackups returns the contents that are yet to be stored before a command. The caller holds the lock.
func (r *Record) takeBackups(w *watcher) map[string][]byte {
	contents := map[string][]byte{}
	for _, digest := range w.toBackUp {
		if content, err := r.content(digest); err == nil {
			contents[digest] = content
		}
	}
	w.toBackUp = nil
	return contents
}

// recoverWatch finds what has changed since commands began whose end the journal does not have. since holds the events from then on.
func (r *Record) recoverWatch(since []runs.Event) error {
	ctx := context.Background()
	then, err := r.versionsIn(since[0].Saw.Snapshot)
	if err == nil {
		err = r.scan(ctx, r.main, 0)
	}
	if err != nil {
		return err
	}
	project, _ := r.main.project() // it has just been scanned
	for _, event := range since {
		if change := event.Change; change != nil && change.Tree == "" && (event.Type != runs.EventChanged || r.entries[event.Seq] != nil) {
			then[change.Path] = change.After
		}
	}
	changes := slices.DeleteFunc(r.main.differences(then), func(change *runs.Change) bool {
		return change.After == none && project.Ignores(change.Path)
	})
	for _, change := range changes {
		change.Late = true
	}
	seen, _, _ := (&watcher{}).compare(ctx, project, nil)
	changes = (&watcher{scanned: time.UnixMilli(since[0].At)}).checkAdditions(changes, byName(seen))
	if err := r.noteFound(ctx, r.main, 0, changes); err != nil || r.Journal == nil {
		return err
	}
	r.Journal.Append(runs.Event{Type: runs.EventWatched})
	return nil
}

// replace is [files.Project.Replace] with a draft that the journal names, so that a crash does not leave it for good.
func (r *Record) replace(in *workspace, project *files.Project, name string, before, after *files.File, around func(finish func() error) error) error {
	draft := files.DraftOf(name)
	if err := r.Journal.Append(runs.Event{Type: runs.EventDraft, Detail: runs.Detail{Key: in.tree, Message: draft}}).Wait(); err != nil {
		return err
	}
	return project.Replace(name, draft, before, after, around)
}

// removeDraft is only for the process that holds the run, since the draft may otherwise be in use.
func (r *Record) removeDraft(event runs.Event) {
	if r.Journal == nil {
		return
	}
	if project, err := r.workspace(event.Key).project(); err == nil {
		project.RemoveDraft(event.Message)
	}
}
