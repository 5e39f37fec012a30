package chunks

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"sync"
)

// inMemory is how many bytes of text a spool holds before it turns to a file.
const inMemory = 8 << 20

// Spool keeps chunks' texts as they were read, however many there are. It is safe for concurrent use.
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

func (s *Spool) put(text []byte) (digest string, err error) {
	sum := sha256.Sum256(text)
	digest = base64.RawURLEncoding.EncodeToString(sum[:15])
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.places[digest]; known {
		return digest, nil
	}
	if s.places == nil {
		s.places = map[string]place{}
	}
	if s.held+len(text) <= inMemory {
		s.places[digest], s.held = place{text: string(text)}, s.held+len(text)
		return digest, nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.Dir, "chunks-"); err != nil {
			return "", err
		}
		_ = os.Remove(s.file.Name()) // where an open file can be removed, not even a crash leaves it behind
	}
	if _, err := s.file.WriteAt(text, s.end); err != nil {
		return "", err
	}
	s.places[digest], s.end = place{offset: s.end, size: len(text)}, s.end+int64(len(text))
	return digest, nil
}

// Text returns the text of a chunk.
func (s *Spool) Text(digest string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, ok := s.places[digest]
	if !ok {
		return "", fmt.Errorf("the chunk %s has not been read", digest)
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
