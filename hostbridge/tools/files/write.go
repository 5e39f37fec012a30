package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// Write replaces a file's text or creates the file. An existing file keeps its mode and encoding.
func (p *Project) Write(ctx context.Context, given, content string) error {
	return p.change(ctx, given, true, func(_ string, old document) (string, error) { return content, nil })
}

// Rewrite is [Project.Write] for a model, which sees no line endings and may be one of many at
// work: a CRLF file stays so, and a file that changed since it was read here is not overwritten.
func (p *Project) Rewrite(ctx context.Context, given, content string) error {
	return p.change(ctx, given, true, func(name string, old document) (string, error) {
		if seen, ok := p.seen.Load(Fold(name)); ok && old.info != nil && !sameVersion(seen.(fs.FileInfo), old.info) {
			return "", fmt.Errorf("%s has changed since you read it; read it again, or use edit_file", name)
		}
		if 2*strings.Count(old.text, "\r\n") > strings.Count(old.text, "\n") {
			return withEnding(content, "\r\n"), nil
		}
		return content, nil
	})
}

// Edit replaces the one occurrence of a text in a file, or all of them, and returns how many.
func (p *Project) Edit(ctx context.Context, given, from, to string, all bool) (count int, err error) {
	err = p.change(ctx, given, false, func(name string, old document) (edited string, err error) {
		if !utf8.ValidString(old.text) && !isASCII(to) {
			return "", fmt.Errorf("%s is not UTF-8, so new_string may hold only ASCII; anything else would be garbled there", name)
		}
		if edited, count, err = replace(old.text, from, to, all); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		return edited, nil
	})
	return count, err
}

// replace matches line endings loosely, and gives new lines the ending of the line that they join.
func replace(text, from, to string, all bool) (string, int, error) {
	from, to = withEnding(from, "\n"), withEnding(to, "\n")
	if from == "" {
		return "", 0, errors.New("old_string is empty; write_file creates a file")
	}
	flat := withEnding(text, "\n")
	count := strings.Count(flat, from)
	switch {
	case count == 0:
		return "", 0, errors.New("old_string was not found; read the file again and copy it exactly, without line numbers")
	case !all && strings.Index(flat, from) != strings.LastIndex(flat, from):
		return "", 0, fmt.Errorf("old_string occurs %d times; add lines around it, or set replace_all", max(count, 2))
	case len(text)+count*(len(to)-len(from)) > MaxFileBytes:
		return "", 0, errTooLarge
	}
	// take cuts from text what stands for n bytes of flat.
	take := func(n int) (taken string) {
		end := 0
		for range n {
			if strings.HasPrefix(text[end:], "\r\n") {
				end++
			}
			end++
		}
		taken, text, flat = text[:end], text[end:], flat[n:]
		return taken
	}
	var edited strings.Builder
	lineEnd, ending := 0, "\n"
	whole := text
	for range count {
		edited.WriteString(take(strings.Index(flat, from)))
		if at := len(whole) - len(text); at >= lineEnd {
			lineEnd, ending = endOfLine(whole, at)
		}
		take(len(from))
		edited.WriteString(withEnding(to, ending))
	}
	return edited.String() + text, count, nil
}

// endOfLine returns where the line at an offset ends, and how. A last line follows the one before.
func endOfLine(text string, at int) (end int, ending string) {
	end = len(text)
	if next := strings.IndexByte(text[at:], '\n'); next >= 0 {
		end = at + next + 1
	}
	if strings.HasSuffix(text[:strings.LastIndexByte(text[:end], '\n')+1], "\r\n") {
		return end, "\r\n"
	}
	return end, "\n"
}

func withEnding(text, ending string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", ending)
}

// locks make changes to one file take turns, across every Project in the process.
var locks [64]sync.Mutex

var (
	errTooLarge = errors.New("the file would be larger than the limit of 16 MB")
	errRaced    = errors.New("another program keeps changing it")
)

// change replaces a file with what revise makes of it. If another program saves the file meanwhile,
// it starts again from that version. A whole change does not need the file to exist or to be text.
func (p *Project) change(ctx context.Context, given string, whole bool, revise func(name string, old document) (string, error)) error {
	name, err := p.Resolve(given)
	if err != nil {
		return err
	}
	if strings.HasSuffix(given, "/") {
		return fmt.Errorf("%s names a folder, not a file", given)
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	defer root.Close()
	lock := &locks[crc32.ChecksumIEEE([]byte(Fold(p.absolute(name))))%uint32(len(locks))]
	lock.Lock()
	defer lock.Unlock()

	for range 5 {
		old, err := p.load(ctx, root, name)
		if whole && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotText)) {
			old.coded = encoding.Nop
		} else if err != nil {
			return err
		}
		text, err := revise(name, old)
		if err != nil {
			return err
		}
		saved, err := save(root, name, old, text)
		if errors.Is(err, errRaced) {
			continue
		} else if err != nil {
			return plain(name, err)
		}
		// An edit on top of someone else's change does not show the editor that change.
		if seen, ok := p.seen.Load(Fold(name)); whole || ok && sameVersion(seen.(fs.FileInfo), old.info) {
			p.seen.Store(Fold(name), saved)
		}
		return nil
	}
	return plain(name, errRaced)
}

// save writes text beside a file and renames it into place, unless the file is no longer old.
func save(root *os.Root, name string, old document, text string) (saved fs.FileInfo, err error) {
	switch {
	case len(text) > MaxFileBytes:
		return nil, errTooLarge
	case old.info != nil && old.info.Mode()&0o200 == 0:
		return nil, errors.New("the file is read-only")
	case (old.lossy || !utf8.ValidString(old.text)) && strings.Contains(text, unreadable):
		return nil, errors.New("the file is not UTF-8, and this would destroy characters that could not be read; edit around them")
	case old.coded != encoding.Nop:
		if text, err = old.coded.NewEncoder().String(strings.TrimPrefix(text, "\uFEFF")); err != nil {
			return nil, err
		}
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return nil, err
	}
	draft := path.Join(path.Dir(name), draftPrefix+rand.Text())
	if saved, err = create(root, draft, text, old.info); err == nil {
		if now, _ := root.Lstat(name); !sameVersion(now, old.info) {
			err = errRaced
		} else if err = root.Rename(draft, name); err == nil {
			return saved, nil
		}
	}
	_ = root.Remove(draft)
	return nil, err
}

// draftPrefix begins the name of a file that is still being written.
const draftPrefix = ".odw-draft-"

// create writes a new file to disk, with the mode and owner of like if there is one.
func create(root *os.Root, name, text string, like fs.FileInfo) (fs.FileInfo, error) {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = like.Mode().Perm()
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	if err == nil && like != nil {
		copyOwner(file, like)
		_ = file.Chmod(like.Mode()) // past the umask; some file systems have no modes
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return root.Lstat(name)
}

// sameVersion reports whether two looks at a file, either of which may have found none, saw the same.
func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
