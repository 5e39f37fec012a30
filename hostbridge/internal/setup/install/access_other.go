//go:build !unix

package install

// canWriteIn leaves Windows's access lists to the write itself, which is undone if it fails.
func canWriteIn(string) bool { return true }
