package opencode_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"pgregory.net/rapid"

	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/policy"
)

// rank is OpenCode's verdict on an action, from 0 for deny to 2 for allow.
func rank(rules []opencode.Rule, permission, subject string) int {
	for _, rule := range slices.Backward(rules) {
		if match.Match(permission, rule.Permission) && match.Match(subject, rule.Pattern) {
			return slices.Index([]string{"deny", "ask", "allow"}, rule.Action)
		}
	}
	return 1
}

func TestAChildsWordsAreAnAnswerOnlyIfItsModelStopped(t *testing.T) {
	for finish, want := range map[string]bool{"stop": true, "unknown": false, "error": false, "length": false, "": false} {
		err := new(opencode.Child).Conclude(&backend.Outcome{Text: "half"}, gjson.Parse(`{"finish":"`+finish+`"}`))
		if (err == nil) != want {
			t.Errorf("%q: got %v", finish, err)
		}
	}
}

func TestAChildHasItsParentsRightsOrFewer(t *testing.T) {
	permissions := []string{"read", "grep", "edit", "bash", "webfetch", "external_directory", "task", "odw_run", "db_query"}
	rule := rapid.Custom(func(t *rapid.T) opencode.Rule {
		return opencode.Rule{
			Permission: rapid.SampledFrom(append([]string{"*", "web*", "????"}, permissions...)).Draw(t, "permission"),
			Pattern:    rapid.SampledFrom([]string{"*", "*", "*.env", "src/*", "git *"}).Draw(t, "pattern"),
			Action:     rapid.SampledFrom([]string{"allow", "ask", "deny"}).Draw(t, "action"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		parent := &opencode.Rights{Rules: rapid.SliceOf(rule).Draw(t, "rules"), Root: "/p"}
		child := (&opencode.Child{Parent: parent}).Rules()
		for _, subject := range []string{".env", "src/a.env", "src/a.go", "git log"} {
			for i, permission := range permissions {
				has, most := rank(child, permission, subject), rank(parent.Rules, permission, subject)
				if has > most || i < 2 && has < most || i > 5 && has > 0 {
					t.Fatalf("%s %s: the child has %d and its parent %d", permission, subject, has, most)
				}
			}
			if hidden := !(policy.Policy{Project: "/p"}).With(parent.Limit("/p")).Reads(subject); hidden != (rank(parent.Rules, "read", subject) < 2) {
				t.Fatalf("%s is hidden: %v", subject, hidden)
			}
		}
	})
}

func TestAChildIsKeptFromSecretFiles(t *testing.T) {
	data, child := t.TempDir(), &opencode.Child{Parent: &opencode.Rights{}, Job: backend.Job{Dir: t.TempDir()}}
	t.Setenv("XDG_DATA_HOME", data)
	for path, refused := range map[string]bool{"secrets.py": false, "app/secrets.yaml": true, ".git/config": true, filepath.Join(data, "opencode", "tool-output", "a"): true} {
		input, _ := json.Marshal(map[string]string{"filePath": path})
		if refusal, err := child.Permit(t.Context(), "read", gjson.ParseBytes(input)); err != nil || (refusal != "") != refused {
			t.Errorf("%s: got %q, %v", path, refusal, err)
		}
	}
}

func TestAChildNeedsTheShellToWriteWhatProgramsRun(t *testing.T) {
	var asked []string
	child := &opencode.Child{Parent: &opencode.Rights{Rules: []opencode.Rule{{Permission: "*", Pattern: "*", Action: "allow"}}}, Job: backend.Job{Dir: t.TempDir(), Cwd: "pkg"}}
	child.Job.Allow = func(_ context.Context, permission, action string) (bool, error) {
		asked = append(asked, permission+" "+filepath.ToSlash(action))
		return permission == policy.Write, nil
	}
	for _, input := range []string{`{"filePath":"a.js","command":"ls"}`, `{"patchText":"*** Add File: ../.opencode/plugins/a.js"}`} {
		refusal, err := child.Permit(t.Context(), "edit", gjson.ParseBytes(child.Relocate("edit", gjson.Parse(input))))
		if err != nil || (refusal != "") != strings.Contains(input, "plugins") {
			t.Errorf("%s: got %q, %v", input, refusal, err)
		}
	}
	const patch = " edit: *** Add File: .opencode/plugins/a.js"
	if want := []string{"write edit: pkg/a.js", "write" + patch, "shell" + patch}; !slices.Equal(asked, want) {
		t.Errorf("the user was asked %q", asked)
	}
}

func TestAChildCannotWriteWhatAnotherHostKeepsReadOnly(t *testing.T) {
	dir := t.TempDir()
	child := &opencode.Child{Parent: &opencode.Rights{}, Job: backend.Job{Dir: dir, Allow: func(context.Context, string, string) (bool, error) { return true, nil }}}
	child.Job.Policy = policy.Policy{Project: dir, Limits: []policy.Limit{{Host: "Another", ReadOnly: []string{filepath.Join(dir, ".agents")}}}}
	for call, refused := range map[[2]string]bool{{"edit", "a.md"}: false, {"read", ".agents/a.md"}: false, {"edit", ".agents/a.md"}: true} {
		if refusal, err := child.Permit(t.Context(), call[0], gjson.Parse(`{"filePath":"`+call[1]+`"}`)); err != nil || (refusal != "") != refused {
			t.Errorf("%s: got %q, %v", call, refusal, err)
		}
	}
}
