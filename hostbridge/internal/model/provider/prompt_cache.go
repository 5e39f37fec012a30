package provider

import (
	"context"
	"hash/crc32"
	"maps"
	"strings"
	"sync"
	"time"
)

const (
	// Providers cache nothing under about a thousand tokens, and keep it for about five minutes.
	leastCachedBytes = 4 << 10
	cacheLife        = 5 * time.Minute
	longestWarming   = 20 * time.Second
	// gathering is how long a first request looks out for the rest of its fan-out.
	gathering = 25 * time.Millisecond
)

// warmer lets one request of a fan-out go first, since a provider's cache
// holds a prefix only once a reply to it has begun.
type warmer struct {
	mu       sync.Mutex
	prefixes map[prefixKey]*prefix
	swept    time.Time
}

// prefixKey names what comes before the messages and, if opening is set, how the prompt begins.
type prefixKey struct {
	slug, cacheKey string
	opening        uint32
}

type prefix struct {
	// settled closes when the first request's reply begins, or it fails.
	settled chan struct{}
	warm    bool
	used    time.Time
	// common is what the prompts of the fan-out begin with. It is fixed once gathered is set.
	common           string
	joined, gathered bool
}

// warming is one request's use of the warmer.
type warming struct {
	*warmer
	// led holds the prefixes that others wait for this request to warm.
	led map[prefixKey]*prefix
	// shared is how many bytes of the prompt other requests have too, for a provider that must be told.
	shared int
}

// await returns when the request may go.
func (w *warming) await(ctx context.Context, to *endpoint, request *Request) {
	if request.CacheKey == "" || !to.discountsCache() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, longestWarming)
	defer cancel()
	key := prefixKey{slug: to.Slug, cacheKey: request.CacheKey}
	if prompt := request.prompt(); len(prompt) >= leastCachedBytes {
		longer := key
		longer.opening = crc32.ChecksumIEEE([]byte(prompt[:leastCachedBytes])) | 1
		if !to.style.marksCache { // the others find the common part themselves
			prompt = ""
		}
		if common := w.follow(ctx, longer, prompt); strings.HasPrefix(prompt, common) {
			w.shared = len(common)
		}
	}
	if request.prefixSize() >= leastCachedBytes {
		w.follow(ctx, key, "")
	}
}

// follow waits until a prefix is warm or is this request's to warm, and returns the prompts' common part.
func (w *warming) follow(ctx context.Context, key prefixKey, prompt string) string {
	for {
		entry, first := w.claim(key, prompt)
		if first {
			if w.led == nil {
				w.led = map[prefixKey]*prefix{}
			}
			w.led[key] = entry
			return w.gather(entry, prompt)
		}
		select {
		case <-entry.settled:
			if entry.warm {
				return entry.common
			}
		case <-ctx.Done():
			return ""
		}
	}
}

func (w *warmer) claim(key prefixKey, prompt string) (entry *prefix, first bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.prefixes == nil {
		w.prefixes = map[prefixKey]*prefix{}
	}
	if now.Sub(w.swept) > cacheLife/10 {
		maps.DeleteFunc(w.prefixes, func(_ prefixKey, p *prefix) bool { return p.warm && now.Sub(p.used) > cacheLife })
		w.swept = now
	}
	if entry = w.prefixes[key]; entry == nil {
		entry, first = &prefix{settled: make(chan struct{}), common: prompt}, true
		w.prefixes[key] = entry
	} else if !entry.gathered {
		entry.common, entry.joined = commonStart(entry.common, prompt), true
	}
	entry.used = now
	return entry, first
}

func (w *warmer) gather(entry *prefix, prompt string) string {
	if prompt != "" {
		time.Sleep(gathering)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry.gathered = true; !entry.joined {
		entry.common = ""
	}
	return entry.common
}

// commonStart returns what two texts begin with, cut after a line or else a word if they differ.
func commonStart(a, b string) string {
	if strings.HasPrefix(b, a) {
		return a
	}
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	if line := strings.LastIndexByte(a[:n], '\n'); line >= leastCachedBytes {
		return a[:line+1]
	}
	return a[:strings.LastIndexByte(a[:n], ' ')+1]
}

// settle tells those who wait whether the reply began. If not, one of them goes next.
func (w *warming) settle(began bool) {
	if w.led == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, entry := range w.led {
		if entry.warm = began; !began {
			delete(w.prefixes, key)
		}
		close(entry.settled)
	}
	w.led = nil
}

// prompt is the text that the transcript begins with.
func (r *Request) prompt() string {
	if len(r.Messages) == 0 || len(r.Messages[0].Parts) == 0 || r.Messages[0].Parts[0].Kind != PartText {
		return ""
	}
	return r.Messages[0].Parts[0].Text
}

// discountsCache says whether cached input costs less, so that waiting for it pays.
func (to *endpoint) discountsCache() bool {
	if to.Price != nil && to.Price.CacheRead < to.Price.Input {
		return true
	}
	return to.style.marksCache || to.is("openai", "azure", "google", "xai", "deepseek", "moonshot")
}
