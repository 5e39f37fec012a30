package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools"
)

var everything = []policy.Permission{policy.Write, policy.Shell, policy.Git, policy.Web}

func TestSelect(t *testing.T) {
	t.Parallel()
	all, _ := tools.NewSet().Select(nil)
	size := 0
	for _, tool := range all {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
		if !json.Valid(tool.Parameters) {
			t.Errorf("%s has the schema %s", tool.Name, tool.Parameters)
		}
	}
	if len(all) != 9 || size > 2500 {
		t.Errorf("%d tools take %d bytes", len(all), size)
	}
	some, unknown := tools.NewSet().Select([]string{"WebSearch", "WebFetch", "Bash", "Edit", "Task", "Write", "Grep", "Glob", "Read", "read_file"})
	var names []string
	for _, tool := range some {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "read_file glob search write_file edit_file run_bash web_fetch web_search" || !slices.Equal(unknown, []string{"Task"}) {
		t.Errorf("Select gave %s, and did not know %v", got, unknown)
	}
	if none, _ := tools.NewSet().Select([]string{}); len(none) != 0 {
		t.Errorf("an empty list offers %d tools", len(none))
	}
}

func TestReadOnly(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]bool{
		`Read {}`: true, `search {}`: true, `write_file {}`: false, `Bash {"command":"ls"}`: false,
		`git {"args":["log","-p"]}`: true, `git {"args":["commit","-m","x"]}`: false, `git ["add","."]`: false, `git ["status"]`: true,
		`git {"args":["branch","-a"]}`: true, `git {"args":["branch","new"]}`: false, `git {"args":["branch","-ld","old"]}`: false,
		`git {"args":"stash list"}`: true, `git {"args":"stash"}`: false, `git {"args":["tag","v1"]}`: false,
	} {
		if name, arguments, _ := strings.Cut(call, " "); tools.NewSet().ReadOnly(name, arguments) != want {
			t.Errorf("ReadOnly(%s) is not %v", call, want)
		}
	}
}

func TestArguments(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"a": "1\n2\n3\n"}, policy.Write)
	f.model("Read", named{"file_path": "a", "offset": "2", "limit": 1.0, "column": nil}).gives("2\n")
	f.script("read_file", "a", named{"offset": 3}).gives("3\n")
	f.script("readFile", named{"path": "a"}).gives("1\n2\n3\n")
	f.model("read_file", named{"path": "a", "lines": 2}).fails(`read_file(path, offset?, limit?, column?): there is no argument "lines"`)
	f.model("read_file", named{"path": "a", "offset": -1}).fails("whole number")
	f.model("read_file", nil).fails("not a JSON object")
	f.model("write_file", named{"path": "a"}).fails("content is missing")
	f.script("write_file", "a", named{"k": 1}).fails("content must be a string")
	f.script("write_file", "a", "b", "c").fails("too many")
	f.script("Task").fails("the tools are read_file")
	f.holds("a", "1\n2\n3\n")
}

// gated holds a call that needs each permission. None of them reaches the network without it.
var gated = []struct {
	permission policy.Permission
	tool       string
	arguments  []any
}{
	{policy.Write, "write_file", []any{"new/b", "b"}},
	{policy.Write, "edit_file", []any{"a", "a", "b"}},
	{policy.Shell, "runBash", []any{"echo b > a"}},
	{policy.Git, "git", []any{"add", "."}},
	{policy.Web, "web_fetch", []any{"http://127.0.0.1:0/"}},
	{policy.Web, "web_search", []any{"b"}},
}

func gatedProject(t *testing.T) *fixture {
	f := project(t, tree{"a": "a"}).with(func(c *tools.Config) { c.Safety.Web.SearchURL = "http://127.0.0.1:0/?q={query}" })
	f.sh("git init -q")
	return f
}

func TestEachToolNeedsItsOwnPermission(t *testing.T) {
	t.Parallel()
	f := gatedProject(t)
	defer f.unchanged()()
	for _, call := range gated {
		others := slices.DeleteFunc(slices.Clone(everything), func(p policy.Permission) bool { return p == call.permission })
		f.granting(others...).script(call.tool, call.arguments...).lacks(call.permission)
		f.with(func(c *tools.Config) { c.Allow = nil }).script(call.tool, call.arguments...).lacks(call.permission)
	}
}

func TestTheConfigGrantsPermissions(t *testing.T) {
	t.Parallel()
	f := project(t, nil).with(func(c *tools.Config) { c.Safety.Allow = []string{"write"} })
	if !f.script("write_file", "a", "a").says().Wrote {
		t.Error("a write is not reported as one")
	}
}

func TestAllowsErrorAbortsTheCall(t *testing.T) {
	t.Parallel()
	paused := errors.New("paused")
	f := project(t, nil).with(func(c *tools.Config) {
		c.Allow = func(context.Context, tools.Request) (bool, error) { return true, paused }
	})
	defer f.unchanged()()
	if _, err := f.executor.Call(t.Context(), "write_file", `{"path":"a","content":""}`); !errors.Is(err, paused) {
		t.Errorf("got %v", err)
	}
}

func TestRehearsalAsksNothingAndDoesNothing(t *testing.T) {
	t.Parallel()
	f := gatedProject(t).with(func(c *tools.Config) {
		c.Rehearse = true
		c.Allow = func(_ context.Context, request tools.Request) (bool, error) {
			return false, errors.New("asked to " + request.Action)
		}
	})
	defer f.unchanged()()
	for _, call := range gated {
		result := f.script(call.tool, call.arguments...).says("[rehearsal]")
		result.expect(!result.Wrote && result.Value != nil, "a value, and no write")
	}
	f.script("read_file", "a").gives("a")
	f.script("git", "status", "-s").says("?? a")
	f.script("write_file", "../b", "b").fails("outside")
}
