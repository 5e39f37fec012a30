package tools

import (
	"encoding/json"
	"maps"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/sys/paths"
)

// Seen is what one writer, an agent or a script, has seen of the files. No write may replace any other
// text. It is safe for concurrent use.
type Seen struct {
	// Shown, if set, returns all that a model has been sent or has said before its present reply.
	// A file that it reads then counts only from the next call of [Seen.MarkSent].
	Shown func() []string

	// Script, for an agent, is what the script that wrote its prompt has seen.
	Script *Seen

	mu sync.Mutex
	// seen holds digests by folded name, and pending those of results that the model has yet to be sent.
	seen, pending map[string]string
}

// Add takes in the files that a call has read, or has written knowing all that they hold.
func (s *Seen) Add(saw *runs.Observation) {
	if saw == nil || len(saw.Files) == 0 || saw.Partial && s.Shown == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen, s.pending = map[string]string{}, map[string]string{}
	}
	for name, digest := range saw.Files {
		if name = paths.Fold(name); s.Shown != nil && saw.Tool != "" {
			s.pending[name] = digest
		} else {
			s.seen[name] = digest
			delete(s.pending, name)
		}
	}
}

// MarkSent says that the model has been sent the results of its calls so far.
func (s *Seen) MarkSent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.seen, s.pending)
	clear(s.pending)
}

// version returns the digest of a file as it was last seen: "" if it was not there.
func (s *Seen) version(name string) (digest string, seen bool) {
	if s == nil {
		return "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	digest, seen = s.seen[paths.Fold(name)]
	return digest, seen
}

// unseenLine returns the number of the first line that a new text drops and the model was never shown, or zero.
func (s *Seen) unseenLine(old, text string) int {
	known, shown := map[string]bool{"": true}, s.Shown()
	for _, source := range append(shown, text) {
		for line := range strings.Lines(source) {
			_, unnumbered, _ := strings.Cut(line, "\t")
			known[strings.TrimSpace(line)], known[strings.TrimSpace(unnumbered)] = true, true
		}
	}
	all, number := sync.OnceValue(func() string { return strings.Join(shown, "\n") }), 0
	for line := range strings.Lines(old) {
		number++
		if line = strings.TrimSpace(strings.ToValidUTF8(line, "\uFFFD")); !known[line] && !strings.Contains(all(), line) && !strings.Contains(all(), asInJSON(line)) {
			return number
		}
	}
	return 0
}

func asInJSON(text string) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return encoded.String()[1 : encoded.Len()-2]
}
