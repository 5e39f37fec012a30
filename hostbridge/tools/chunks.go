package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"odw-wasm/hostbridge/tools/chunks"
)

// ReadChunks is the call behind a script's readChunks(). No model is offered it.
const ReadChunks = "read_chunks"

func (b *Box) readChunks(ctx context.Context, arguments []json.RawMessage) (Result, error) {
	var request chunks.Request
	var read *chunks.Result
	project, err := b.project()
	if err == nil {
		err = json.Unmarshal(arguments[0], &request) // the guest gives one
	}
	if err == nil {
		read, err = chunks.Read(ctx, project, b.config.Chunks, request)
	}
	if err != nil {
		return Result{Text: err.Error(), Failed: true}, ctx.Err()
	}
	var warnings []string
	if len(read.Garbled) > 0 {
		warnings = append(warnings, fmt.Sprintf("files that are not UTF-8, where agents see \uFFFD for what cannot be read: %d, such as %s", len(read.Garbled), read.Garbled[0]))
	}
	for _, pattern := range read.IdleExclusions {
		warnings = append(warnings, pattern+" excludes no file")
	}
	return Result{Value: read, Shortfall: unreadable(read.Unreadable), Warning: strings.Join(warnings, "; ")}, nil
}
