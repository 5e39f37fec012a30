// Package textcache holds texts for as long as a process needs them, in memory while they are few and then in a temporary file.
// Nothing is evicted. The zero [Cache] is ready for use.
package textcache

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// inMemory is how many bytes of text a cache holds before it turns to a file.
const inMemory = 8 << 20

// Cache keeps texts by their digests. It is safe for concurrent use.
type Cache struct {
	// Dir is where it may make its file.
	Dir string

	mu     sync.Mutex
	places map[string]place
	held   int
	file   *os.File
	end    int64
}

// place is a text, or else where in the file it is.
type place struct {
	text   string
	offset int64
	size   int
}

// Put keeps a copy of a text.
func (c *Cache) Put(digest string, text []byte) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.places[digest]; known {
		return nil
	}
	if c.places == nil {
		c.places = map[string]place{}
	}
	if c.held+len(text) <= inMemory || len(text) == 0 {
		c.places[digest], c.held = place{text: string(text)}, c.held+len(text)
		return nil
	}
	if c.file == nil {
		if c.file, err = os.CreateTemp(c.Dir, "textcache-"); err != nil {
			return err
		}
		_ = os.Remove(c.file.Name()) // where an open file can be removed, not even a crash leaves it behind
	}
	if _, err := c.file.WriteAt(text, c.end); err != nil {
		return err
	}
	c.places[digest], c.end = place{offset: c.end, size: len(text)}, c.end+int64(len(text))
	return nil
}

// Text returns a text. The error for one that was never put wraps [fs.ErrNotExist].
func (c *Cache) Text(digest string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at, ok := c.places[digest]
	if !ok {
		return "", fmt.Errorf("the text %s: %w", digest, fs.ErrNotExist)
	} else if at.size == 0 {
		return at.text, nil
	}
	text := make([]byte, at.size)
	_, err := c.file.ReadAt(text, at.offset)
	return string(text), err
}

// Close forgets every text.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file != nil {
		_ = c.file.Close()
		_ = os.Remove(c.file.Name())
	}
	c.places, c.file, c.held, c.end = nil, nil, 0, 0
}
