package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/tools/files"
)

// Entry is a file as git last saw it.
type Entry struct {
	Name, ID string
	// Stat is zero if the file may have changed since under the same times.
	Stat files.ShortStamp
}

const idBytes = 20

var errIndex = errors.New("only git can read this index")

// ReadIndex returns, in order, the files that git tracks and looks at, named from a folder, without starting git.
// It fails on an index that is split or holds other ids than SHA-1's.
func ReadIndex(dir string) ([]Entry, error) {
	top := dir
	info, err := os.Stat(filepath.Join(top, ".git"))
	for ; err != nil && top != filepath.Dir(top); info, err = os.Stat(filepath.Join(top, ".git")) {
		top = filepath.Dir(top)
	}
	gitDir := filepath.Join(top, ".git")
	if err == nil && !info.IsDir() {
		gitDir, err = ReadPath(gitDir)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(filepath.Join(gitDir, "index")); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errIndex, err)
	}
	file, err := os.Open(filepath.Join(gitDir, "index"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err = file.Stat(); err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	place, _ := paths.Within(top, dir)
	return parseIndex(data, strings.TrimPrefix(place+"/", "./"), info.ModTime())
}

// parseIndex reads versions 2 to 4 of gitformat-index(5).
func parseIndex(data []byte, prefix string, written time.Time) ([]Entry, error) {
	const (
		header, idAt, flagsAt, fixed      = 12, 40, 60, 62
		assumed, extended, stages, length = 0x8000, 0x4000, 0x3000, 0xFFF
		submodule                         = 0o160000
	)
	number := func(at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }
	if len(data) < header || string(data[:4]) != "DIRC" || number(4) < 2 || number(4) > 4 || int64(number(8)) > int64(len(data)/fixed) {
		return nil, errIndex
	}
	version, count := number(4), number(8)
	entries := make([]Entry, 0, count)
	var name []byte
	var texts strings.Builder // holds all names and ids, which spares an allocation for each
	texts.Grow(len(data))
	keep := func(text []byte) string {
		texts.Write(text)
		return texts.String()[texts.Len()-len(text):]
	}
	for data = data[header:]; count > 0; count-- {
		if len(data) < fixed+2 {
			return nil, errIndex
		}
		flags, at, kept := binary.BigEndian.Uint16(data[flagsAt:]), fixed, 0
		if flags&extended != 0 { // outside a sparse checkout, or only meant to be added
			at += 2
		}
		if version == 4 { // a name says how much to drop from the end of the one before
			dropped := -1
			for more := true; more && at < len(data) && dropped < len(name); at++ {
				dropped, more = (dropped+1)<<7|int(data[at]&0x7F), data[at]&0x80 != 0
			}
			kept = len(name) - dropped
		}
		end := bytes.IndexByte(data[at:], 0)
		if end < 0 || kept < 0 || kept > len(name) || min(kept+end, length) != int(flags&length) {
			return nil, errIndex
		}
		name = append(name[:kept], data[at:at+end]...)
		if local, inside := bytes.CutPrefix(name, []byte(prefix)); inside && flags&(assumed|extended|stages) == 0 && number(24) != submodule {
			entry := Entry{Name: keep(local), ID: keep(hex.AppendEncode(make([]byte, 0, 2*idBytes), data[idAt:flagsAt]))}
			if time.Unix(int64(number(8)), int64(number(12))).Before(written) {
				entry.Stat = files.ShortStamp{number(0), number(4), number(8), number(12), number(20), number(36)}
			}
			entries = append(entries, entry)
		}
		if at += end + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	for len(data) >= 8+idBytes { // extensions, and then a checksum
		if string(data[:4]) == "link" || int64(number(4)) > int64(len(data)-8) {
			return nil, errIndex
		}
		data = data[8+int(number(4)):]
	}
	return entries, nil
}
