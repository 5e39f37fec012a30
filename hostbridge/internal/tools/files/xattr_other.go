//go:build !linux && !darwin

package files

import "os"

// copyAttributes copies extended attributes only on Linux and macOS.
func copyAttributes(*os.File, string) {}
