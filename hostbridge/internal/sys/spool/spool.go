// Package spool holds texts for as long as a process needs them, in memory while they are few and then in a temporary file.
package spool

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// inMemory is how many bytes of text a spool holds before it turns to a file.
const inMemory = 8 << 20

// Spool keeps texts by their digests. It is safe for concurrent use.
type Spool struct {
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
func (s *Spool) Put(digest string, text []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.places[digest]; known {
		return nil
	}
	if s.places == nil {
		s.places = map[string]place{}
	}
	if s.held+len(text) <= inMemory || len(text) == 0 {
		s.places[digest], s.held = place{text: string(text)}, s.held+len(text)
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.Dir, "spool-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // where an open file can be removed, not even a crash leaves it behind
	}
	if _, err := s.file.WriteAt(text, s.end); err != nil {
		return err
	}
	s.places[digest], s.end = place{offset: s.end, size: len(text)}, s.end+int64(len(text))
	return nil
}

// Text returns a text. The error for one that was never put wraps [fs.ErrNotExist].
func (s *Spool) Text(digest string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, ok := s.places[digest]
	if !ok {
		return "", fmt.Errorf("the text %s: %w", digest, fs.ErrNotExist)
	} else if at.size == 0 {
		return at.text, nil
	}
	text := make([]byte, at.size)
	_, err := s.file.ReadAt(text, at.offset)
	return string(text), err
}

// Close forgets every text.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	s.places, s.file, s.held, s.end = nil, nil, 0, 0
}
