// Package stamp records what each build product was made from, so that no test can pass on a stale one.
// The build wraps each step in [Record], and tests call [Check]. Paths are relative to the top of the checkout.
package stamp

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The products of a build.
const Module, Bundles, Binary = "module", "bundles", "binary"

// Root returns the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

func file(product string) string { return filepath.Join(Root(), ".cache", product+".stamp") }

// Record runs build, and stores the hashes of the sources as they were before it and of the outputs after it.
// The sources' folders are recorded too, so that a new file counts as a change.
func Record(product string, sources, outputs []string, build func() error) error {
	hashes := map[string]string{}
	for _, source := range sources {
		hashes[source] = hash(source)
		if dir := filepath.Dir(source); dir != "." && hashes[dir] == "" {
			hashes[dir] = hash(dir)
		}
	}
	if err := os.MkdirAll(filepath.Dir(file(product)), 0o755); err != nil {
		return err
	}
	if err := build(); err != nil {
		return err
	}
	for _, output := range outputs {
		hashes[output] = hash(output)
	}
	stored, _ := json.Marshal(hashes)
	return os.WriteFile(file(product), stored, 0o644)
}

// Check fails if a product is not built from the sources as they are now. It opens each of them,
// which also makes `go test` drop the calling package's cached result when one changes.
func Check(products ...string) error {
	for _, product := range products {
		var hashes map[string]string
		if stored, _ := os.ReadFile(file(product)); json.Unmarshal(stored, &hashes) != nil {
			return fmt.Errorf("there is no build of the %s; run `go run ./scripts build`", product)
		}
		for path, recorded := range hashes {
			if hash(path) != recorded {
				return fmt.Errorf("%s has changed since the build of the %s; run `go run ./scripts build`", path, product)
			}
		}
	}
	return nil
}

// hash covers a file's content, or a folder's names but for tests and hidden files. It is empty for a missing path.
func hash(path string) string {
	opened, err := os.Open(filepath.Join(Root(), path))
	if err != nil {
		return ""
	}
	defer opened.Close()
	sum := sha256.New()
	if names, err := opened.Readdirnames(0); err == nil {
		names = slices.DeleteFunc(names, func(name string) bool {
			return name[0] == '.' || name == "testdata" || strings.HasSuffix(name, "_test.go")
		})
		fmt.Fprintf(sum, "%q", slices.Sorted(slices.Values(names)))
	} else if _, err := io.Copy(sum, opened); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
