package patch

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"unicode/utf8"
)

// File is one version of a file. A nil *File is no file.
type File struct {
	// Content is a link's target, if Mode has [fs.ModeSymlink].
	Content []byte
	Mode    fs.FileMode
}

// The modes that git knows.
const (
	absent     = ""
	plain      = "100644"
	executable = "100755"
	link       = "120000"
)

func (f *File) gitMode() string {
	switch {
	case f != nil && f.Mode&fs.ModeSymlink != 0:
		return link
	case f == nil || !f.Mode.IsRegular():
		return absent
	case f.Mode&0o100 != 0:
		return executable
	}
	return plain
}

func (f *File) content() []byte {
	if f.gitMode() == absent {
		return nil
	}
	return f.Content
}

// blobID is the name that a SHA-1 repository has for the content.
func (f *File) blobID() string {
	if f.gitMode() == absent {
		return strings.Repeat("0", 2*sha1.Size)
	}
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(f.Content))
	sum.Write(f.Content)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Write prints one file's part of a patch for git apply, and counts its lines; a binary file has none.
// The path has forward slashes. It prints nothing for what git cannot express: a folder, a change of
// permissions other than the owner's right to execute, or a path through .git.
func Write(w io.Writer, path string, before, after *File) (added, removed int, err error) {
	if strings.Contains(strings.ToLower("/"+path+"/"), "/.git/") {
		return 0, 0, nil
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	if (before.gitMode() == link) != (after.gitMode() == link) {
		_, removed = writeChange(out, path, before, nil)
		added, _ = writeChange(out, path, nil, after)
	} else {
		added, removed = writeChange(out, path, before, after)
	}
	return added, removed, out.Flush()
}

func writeChange(out *bufio.Writer, path string, before, after *File) (added, removed int) {
	oldMode, newMode := before.gitMode(), after.gitMode()
	same := bytes.Equal(before.content(), after.content())
	if same && oldMode == newMode {
		return 0, 0
	}
	oldName, newName := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(out, "diff --git %s %s\n", oldName, newName)
	keptMode := ""
	switch {
	case oldMode == absent:
		fmt.Fprintf(out, "new file mode %s\n", newMode)
		oldName = "/dev/null"
	case newMode == absent:
		fmt.Fprintf(out, "deleted file mode %s\n", oldMode)
		newName = "/dev/null"
	case oldMode != newMode:
		if fmt.Fprintf(out, "old mode %s\nnew mode %s\n", oldMode, newMode); same {
			return 0, 0
		}
	default:
		keptMode = " " + oldMode
	}
	if isBinary(before.content()) || isBinary(after.content()) {
		fmt.Fprintf(out, "index %s..%s%s\nGIT binary patch\n", before.blobID(), after.blobID(), keptMode)
		writeLiteral(out, after.content())
		writeLiteral(out, before.content()) // for git apply --reverse
		return 0, 0
	}
	if fmt.Fprintf(out, "index %.12s..%.12s%s\n", before.blobID(), after.blobID(), keptMode); same {
		return 0, 0
	}
	fmt.Fprintf(out, "--- %s\n+++ %s\n", delimit(oldName), delimit(newName))
	return writeHunks(out, before.content(), after.content())
}

// quote spells a name as git reads it: as it is, or in quotes with C's escapes.
func quote(name string) string {
	var escaped strings.Builder
	for rest := name; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if at := strings.IndexRune("\"\\\t\n\r", r); at >= 0 {
			escaped.WriteString(`\` + `"\tnr`[at:at+1])
		} else if r != utf8.RuneError && strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&escaped, `\%03o`, b)
			}
		}
		rest = rest[size:]
	}
	if escaped.Len() == len(name) {
		return name
	}
	return `"` + escaped.String() + `"`
}

// delimit shows where a name with a space in it ends.
func delimit(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
