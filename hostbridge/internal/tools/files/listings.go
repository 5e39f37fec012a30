package files

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

// maxRemembered bounds the entries that [Listings] holds, at about 100 bytes each.
const maxRemembered = 200_000

// Listings spares reading a folder again until it changes. It is safe for concurrent use, and a nil one remembers nothing.
type Listings struct {
	mu      sync.Mutex
	folders map[string]Listing
	entries int
}

// Listing is what a folder holds.
type Listing struct {
	Entries []fs.DirEntry
	// Stamp is zero if the folder could change without getting another.
	Stamp Stamp
}

// Read lists a folder that has just been opened. The caller must not change the entries.
func (l *Listings) Read(dir *os.File) (listing Listing, err error) {
	if l == nil {
		listing.Entries, err = dir.ReadDir(-1)
		return listing, err
	}
	info, err := dir.Stat()
	if err != nil {
		return listing, err
	}
	l.mu.Lock()
	known, now := l.folders[dir.Name()], stampOf(info)
	l.mu.Unlock()
	if known.Stamp == now {
		return known, nil
	}
	trusted := now.Settled(time.Now()) && stampsFolders(dir)
	if listing.Entries, err = dir.ReadDir(-1); err != nil || !trusted {
		return listing, err
	}
	listing.Stamp = now
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries += len(listing.Entries) - len(known.Entries); l.folders == nil || l.entries > maxRemembered {
		l.folders, l.entries = map[string]Listing{}, len(listing.Entries)
	}
	l.folders[dir.Name()] = listing
	return listing, nil
}

// IsOf says whether a path still has the stamp.
func (s Stamp) IsOf(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && stampOf(info) == s
}
