package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"odw-wasm/hostbridge/internal/tools/chunks"
)

// ReadChunks is the call behind a script's readChunks(). No model is offered it.
const ReadChunks = "read_chunks"

var chunksTool = &tool{name: ReadChunks, parameters: []parameter{{"request", anObject}}, required: 1, effect: reads, run: (*call).readChunks}

func (c *call) readChunks(ctx context.Context) (Result, error) {
	var request chunks.Request
	if err := json.Unmarshal([]byte(c.text("request")), &request); err != nil {
		return Result{}, err
	}
	read, err := chunks.Read(ctx, c.project, c.Chunks, request)
	if err != nil {
		return Result{}, err
	}
	c.saw.Files = read.Files
	var warnings []string
	if len(read.Garbled) > 0 {
		warnings = append(warnings, fmt.Sprintf("files that are not UTF-8, where agents see \uFFFD for what cannot be read: %d, such as %s", len(read.Garbled), read.Garbled[0]))
	}
	for _, pattern := range read.IdleExclusions {
		warnings = append(warnings, pattern+" excludes no file")
	}
	return Result{Value: read, Shortfall: unreadable(read.Unreadable), Warning: strings.Join(warnings, "; ")}, nil
}
