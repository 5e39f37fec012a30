package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// MaxFileBytes is the largest file that is read or written whole.
const MaxFileBytes = 16 << 20

// binaryProbe is how far into a file a NUL byte marks it as binary, as in git.
const binaryProbe = 8000

// unreadable is what a reader sees in place of bytes that are no character.
const unreadable = "\uFFFD"

// document is one version of a text file.
type document struct {
	text  string
	coded encoding.Encoding // how text becomes the file's bytes again
	info  fs.FileInfo
	// lossy means that text has U+FFFD where the file has something else.
	lossy bool
}

// Read returns the text of a file, without its byte order mark.
func (p *Project) Read(ctx context.Context, given string) (string, error) {
	name, err := p.Resolve(given)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := p.load(ctx, root, name)
	if err != nil {
		return "", err
	}
	p.seen.Store(Fold(name), file.info)
	return file.text, nil
}

// ErrNotText is wrapped by the error for a file that is binary, or too large to read whole.
var ErrNotText = errors.New("is not a text file")

// load reads a text file. With ErrNotText it still returns the file's info.
func (p *Project) load(ctx context.Context, root *os.Root, name string) (document, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return document{}, plain(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return document{}, plain(name, err)
	case info.IsDir():
		return document{}, fmt.Errorf("%s is a folder; list it with glob", name)
	case !info.Mode().IsRegular():
		return document{}, fmt.Errorf("%s is a pipe, socket or device, not a file", name)
	case p.secretAliases(ctx)(name):
		return document{}, fmt.Errorf("%s is a hard link to a withheld file", name)
	case info.Size() > MaxFileBytes:
		return document{info: info}, fmt.Errorf("%s %w of at most %d MB; search has no such limit", name, ErrNotText, MaxFileBytes>>20)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(file, 2*MaxFileBytes)); err != nil {
		return document{}, plain(name, err)
	}
	coded := encodingOf(buffer.Bytes())
	data, err := coded.NewDecoder().Bytes(buffer.Bytes())
	if err != nil || IsBinary(data) {
		return document{info: info}, fmt.Errorf("%s %w", name, ErrNotText)
	}
	loaded := document{text: string(data), coded: coded, info: info}
	if bytes.Contains(data, []byte(unreadable)) {
		again, _ := coded.NewEncoder().Bytes(data)
		loaded.lossy = !bytes.Equal(again, buffer.Bytes())
	}
	return loaded, nil
}

// encodingOf returns the encoding that a file's byte order mark names. With no mark, bytes pass
// through as they are, so an edit leaves the rest of a Latin-1 file alone.
func encodingOf(start []byte) encoding.Encoding {
	switch mark := string(start[:min(len(start), 3)]); {
	case mark == "\xEF\xBB\xBF":
		return unicode.UTF8BOM
	case strings.HasPrefix(mark, "\xFF\xFE"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case strings.HasPrefix(mark, "\xFE\xFF"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// IsBinary says whether a content is no text.
func IsBinary[Content string | []byte](content Content) bool {
	return bytes.IndexByte([]byte(content[:min(len(content), binaryProbe)]), 0) >= 0
}

// Decode returns a file's content as text, by its byte order mark.
func Decode(content string) string {
	text, _ := encodingOf([]byte(content[:min(len(content), 3)])).NewDecoder().String(content) // a decoder replaces what it cannot read
	return text
}

// FirstGarbledLine returns the number of the first line that is not UTF-8, or zero.
func FirstGarbledLine(text string) (number int) {
	if utf8.ValidString(text) {
		return 0
	}
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			break
		}
	}
	return number
}

// Stat describes what a path in the project leads to, whether or not it may be read.
func (p *Project) Stat(given string) (name string, info fs.FileInfo, err error) {
	if name, err = p.Relative(given); err == nil {
		info, err = os.Stat(p.absolute(name))
	}
	return name, info, err
}

// secretAliases returns a test for whether a file is a hard link to a withheld file in the project
// or to one at the top of a private folder. Those are looked for once, and only if a file has
// several names.
func (p *Project) secretAliases(ctx context.Context) func(name string) bool {
	secrets := sync.OnceValue(func() (found []fs.FileInfo) {
		var mutex sync.Mutex
		add := func(full string) {
			if info, err := os.Stat(full); err == nil {
				mutex.Lock()
				defer mutex.Unlock()
				found = append(found, info)
			}
		}
		for _, folder := range p.private {
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				add(filepath.Join(folder, entry.Name()))
			}
		}
		_, _ = p.walk(context.WithoutCancel(ctx), scope{start: ".", ignoredFiles: true}, func() visitor {
			return func(file entry) error {
				if p.secret(file.name) {
					add(p.absolute(file.name))
				}
				return nil
			}
		})
		return found
	})
	return func(name string) bool {
		if !hasSeveralNames(p.absolute(name)) {
			return false
		}
		info, err := os.Stat(p.absolute(name))
		return err != nil || slices.ContainsFunc(secrets(), func(secret fs.FileInfo) bool { return os.SameFile(secret, info) })
	}
}
