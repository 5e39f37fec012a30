package main

import (
	"crypto/sha256"
	"sync"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/model/provider"
)

// Anthropic's published rules for its prompt cache.
const (
	leastCached = 1024
	// lookBack is how many blocks before a mark are searched for an entry.
	lookBack = 20
)

// promptCache bills requests on the Anthropic wire, at four bytes a token.
type promptCache struct {
	mu      sync.Mutex
	entries map[[sha256.Size]byte]bool
}

// bill counts a request's input. What it writes to the cache can be read once begin is called, as its reply begins.
func (c *promptCache) bill(body []byte) (usage provider.Usage, begin func()) {
	type prefix struct {
		digest [sha256.Size]byte
		tokens int64
		marked bool
	}
	var prefixes []prefix
	hash, size := sha256.New(), 0
	take := func(block gjson.Result) {
		for name, value := range block.ForEach {
			if name.Str != "cache_control" {
				hash.Write([]byte(value.Raw))
				size += len(value.String())
			}
		}
		prefixes = append(prefixes, prefix{[sha256.Size]byte(hash.Sum(nil)), int64(size+3) / 4, block.Get("cache_control").Exists()})
	}
	request := gjson.ParseBytes(body)
	for _, path := range []string{"tools", "output_config.format", "system", "messages.#.content|@flatten"} {
		for _, block := range request.Get(path).Array() {
			take(block)
		}
	}
	last := &prefixes[len(prefixes)-1]
	last.marked, usage.Input = last.marked || request.Get("cache_control").Exists(), last.tokens

	c.mu.Lock()
	defer c.mu.Unlock()
	var written []prefix
	for i, mark := range prefixes {
		if !mark.marked || mark.tokens < leastCached {
			continue
		}
		for _, earlier := range prefixes[max(i-lookBack, 0) : i+1] {
			if c.entries[earlier.digest] {
				usage.CacheRead = max(usage.CacheRead, earlier.tokens)
			}
		}
		written, usage.CacheWrite = append(written, mark), mark.tokens-usage.CacheRead
	}
	return usage, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, entry := range written {
			c.entries[entry.digest] = true
		}
	}
}
