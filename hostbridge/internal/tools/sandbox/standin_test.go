//go:build linux

package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/sys/confine"
)

func TestInThePlaceOfAHostsSandboxACommandGetsNoMore(t *testing.T) {
	each(t, tree{"kept/a": "", "node_modules/denied/a": canary, "../beside/a": ""}, func(f *fixture) {
		in := func(name string) string { return filepath.Join(f.root, name) }
		f.Write, f.rights.Web = []string{"../beside"}, true
		f.Policy.Limits = []policy.Limit{{
			Host: "A host", Delegated: []string{policy.Shell}, Replaceable: true, Offline: true, ReadOnly: []string{in("kept"), in(".host")},
			Files: []policy.Rule{{Path: in("node_modules/denied"), Access: policy.NoAccess}, {Path: in("missing"), Access: policy.ReadAccess}},
		}}
		if f.open(); f.Mechanism.Lacks(confine.Nested) {
			if _, err := f.box.Prepare(f.Context(), f.root, f.rights); err == nil {
				f.Error("a command may run under a mechanism that cannot hold the rules")
			}
			return
		}
		f.works("echo > made; echo > $TMPDIR/made; mkdir -p $GOCACHE; echo > $GOCACHE/made")
		for _, line := range []string{
			"echo > kept/a", "mkdir -p .host; echo > .host/config", "rmdir .host", "echo > missing", "cat node_modules/denied/a",
			"echo > ../beside/a", "echo > ~/caches/go/old", "echo > ~/.odw-wasm/cache/commands/made",
		} {
			f.fails(line)
		}
		if left, _ := os.ReadDir(f.root); len(left) != 3 {
			f.Errorf("the project holds %v", left)
		}
	})
}
