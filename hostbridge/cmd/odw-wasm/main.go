// Command odw-wasm runs JavaScript workflows that fan out many agents.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"odw-wasm/hostbridge/internal/face/cli"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		// The gateway's large requests are all garbage, so a larger heap serves a sixth more of them.
		debug.SetGCPercent(300)
	} else {
		delayFirstCollection()
	}
	os.Exit(cli.Main(os.Args[1:]))
}

// delayFirstCollection lets the heap reach 16 MB, not 4, so that a short command never collects.
// A collection while the module loads has to wait for code that cannot be preempted.
func delayFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
