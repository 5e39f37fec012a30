package stamp

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWhatMakesAProductStale(t *testing.T) {
	for changed, stale := range map[string]bool{"src/a.go": true, "src/new.go": true, "output": true, "src/a_test.go": false, "src/.a.go.swp": false} {
		const product, dir = "example", ".cache/example"
		write := func(name, content string) error {
			_ = os.MkdirAll(filepath.Join(Root(), dir, "src"), 0o755)
			return os.WriteFile(filepath.Join(Root(), dir, name), []byte(content), 0o644)
		}
		err := errors.Join(os.RemoveAll(filepath.Join(Root(), dir)), write("src/a.go", "before"),
			Record(product, []string{dir + "/src/a.go"}, []string{dir + "/output"}, func() error { return write("output", "before") }),
			Check(product), write(changed, "after"))
		if err != nil {
			t.Fatal(err)
		}
		if err := Check(product); (err != nil) != stale {
			t.Errorf("after a write of %s: %v", changed, err)
		}
	}
}
