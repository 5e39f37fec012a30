package files

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/sys/paths"
)

// File is a file's exact bytes, or a link's target. A nil one is no file.
type File struct {
	// Content is missing from a file that is too large, and its Digest is then only of its size and time.
	Content  []byte
	TooLarge bool
	Digest   string
	// Mode holds the permissions, or else says that it is a link.
	Mode fs.FileMode
	// Stamp is of the file on disk, if it came from there.
	Stamp Stamp
}

// Stamp tells one version of a file from another without reading it.
type Stamp struct {
	Size int64
	Mode fs.FileMode
	// Changed is when its content or its name last changed, whatever time the file was then given.
	Changed time.Time

	modified int64
	inode    uint64
}

// Modified is the time that the file bears, which a move keeps.
func (s Stamp) Modified() time.Time { return time.Unix(0, s.modified) }

// ClockTick is how coarse a file's time may be.
const ClockTick = 20 * time.Millisecond

// Settled says whether the last change was so long before a time that any later one gives another stamp.
func (s Stamp) Settled(at time.Time) bool {
	age := at.Sub(s.Changed)
	return age >= ClockTick && (s.Changed.Nanosecond() != 0 || age >= 2*time.Second)
}

// ShortStamp is a stamp as git's index holds it: the seconds and nanoseconds of the change and of the file's time, the inode and the size.
type ShortStamp [6]uint32

// Short returns the stamp as git would note it.
func (s Stamp) Short() ShortStamp {
	return ShortStamp{uint32(s.Changed.Unix()), uint32(s.Changed.Nanosecond()), uint32(s.modified / 1e9), uint32(s.modified % 1e9), uint32(s.inode), uint32(s.Size)}
}

func stampOf(info fs.FileInfo) Stamp {
	stamp := Stamp{Size: info.Size(), Mode: info.Mode().Perm(), modified: info.ModTime().UnixNano()}
	if info.Mode()&fs.ModeSymlink != 0 {
		stamp.Mode = fs.ModeSymlink
	}
	stamp.Changed, stamp.inode = changeTimeAndInode(info)
	return stamp
}

// Digest names a content as git does, so that the index gives the digests of the files that have not changed.
func Digest(content []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

func newFile(content []byte, info fs.FileInfo) *File {
	stamp := stampOf(info)
	if stamp.Size > MaxFileBytes {
		return &File{TooLarge: true, Digest: fmt.Sprintf("%d@%d", stamp.Size, stamp.modified), Mode: stamp.Mode, Stamp: stamp}
	}
	return &File{Content: content, Digest: Digest(content), Mode: stamp.Mode, Stamp: stamp}
}

// Scan visits every file and link that git does not ignore, withheld ones included, if its name is UTF-8.
// ignored, if set, is told of what git ignores; a folder's name ends in a slash. Both are called from several goroutines at once.
func (p *Project) Scan(ctx context.Context, visit func(name string, stamp Stamp), ignored func(name string)) error {
	_, err := p.walk(ctx, scope{start: ".", links: true, skipped: ignored}, func(file entry) error {
		if stamp, err := stampIn(file.dir, file.name[strings.LastIndexByte(file.name, '/')+1:]); err == nil && utf8.ValidString(file.name) {
			visit(file.name, stamp)
		}
		return nil
	})
	return err
}

// Load returns the file or link of a name, whether or not it is withheld. It follows no link.
func (p *Project) Load(name string) (*File, error) {
	full := p.absolute(name)
	info, err := os.Lstat(full)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), err == nil && info.IsDir(), err == nil && !p.isDirect(name):
		return nil, nil
	case err != nil:
		return nil, fileError(name, err)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(full)
		return newFile([]byte(target), info), err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe, socket or device, not a file", name)
	case info.Size() > MaxFileBytes:
		return newFile(nil, info), nil
	}
	file, err := os.OpenFile(full, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return nil, fileError(name, err)
	}
	defer file.Close()
	content, err := readAll(file, info)
	return newFile(content, info), err
}

// isDirect says that no link lies on the way to a name.
func (p *Project) isDirect(name string) bool {
	folder := p.absolute(path.Dir(name))
	real, err := FollowLinks(folder)
	return err == nil && real == folder
}

// ErrRaced says that a file is no longer the one that a change was made for.
var ErrRaced = errors.New("another program keeps changing it")

// draftPrefix begins the name of a file that is still being written.
const draftPrefix = ".odw-draft-"

// DraftOf returns a new name under which a file can be written before it takes its place.
func DraftOf(name string) string { return path.Join(path.Dir(name), draftPrefix+rand.Text()) }

// RemoveDraft removes a draft that a crash has left, if there is one.
func (p *Project) RemoveDraft(draft string) {
	if root, err := os.OpenRoot(p.root); err == nil {
		defer root.Close()
		_ = removeWithFolders(root, draft)
	}
}

// Replace puts one file in the place of another by way of a draft, so that no reader sees half of it. Either may be nil.
// A new file with no Mode gets the usual one, which is filled in. When all is ready, around is given the last step to take.
func (p *Project) Replace(name, draft string, before, after *File, around func(finish func() error) error) error {
	if err := p.offLimits(name); err != nil {
		return err
	} else if !p.isDirect(name) {
		return fmt.Errorf("%s: a link or a file is in the place of its folder", name)
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if after != nil {
		defer func() { _ = root.Remove(draft) }()
		if err := p.draft(root, draft, name, after); err != nil {
			return fileError(name, err)
		}
	}
	finish := func() error {
		var now, expected Stamp
		if info, err := root.Lstat(name); err == nil {
			now = stampOf(info)
		}
		if before != nil {
			expected = before.Stamp
		}
		if now != expected {
			return fileError(name, ErrRaced)
		} else if after == nil {
			return removeWithFolders(root, name)
		} else if err := root.Rename(draft, name); err != nil {
			return fileError(name, err)
		}
		if info, err := root.Lstat(name); err == nil {
			after.Stamp = stampOf(info)
		}
		return nil
	}
	return around(func() error { return paths.WhileBusy(finish) })
}

// draft writes a file beside the one that it will replace, with that one's owner and extended attributes.
func (p *Project) draft(root *os.Root, draft, name string, after *File) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	} else if after.Mode == fs.ModeSymlink {
		return root.Symlink(string(after.Content), draft)
	}
	mode := after.Mode | 0o200
	if after.Mode == 0 {
		mode = 0o666
	}
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(after.Content)
	if like, missing := root.Lstat(name); missing == nil && like.Mode().IsRegular() {
		copyOwner(file, like)
		copyAttributes(file, p.absolute(name))
		_ = file.Chmod(after.Mode | like.Mode()&(fs.ModeSetuid|fs.ModeSetgid|fs.ModeSticky))
	} else if after.Mode != 0 {
		_ = file.Chmod(after.Mode) // past the umask; some file systems have no modes
	}
	if info, err := file.Stat(); err == nil {
		after.Mode = info.Mode().Perm()
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// removeWithFolders removes a file and, as git does, the folders that it leaves empty.
func removeWithFolders(root *os.Root, name string) error {
	if err := root.Remove(name); err != nil {
		return fileError(name, err)
	}
	for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
		folder = path.Dir(folder)
	}
	return nil
}
