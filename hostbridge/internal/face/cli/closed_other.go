//go:build !unix

package cli

import "os"

// whenReaderLeaves does nothing here, where a closed output shows only when a write to it fails.
func whenReaderLeaves(func(), ...*os.File) {}
