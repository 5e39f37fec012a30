package tools_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
)

func TestAnEditChangesNothingElse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after string }{
		"LF":               {"a\nb\nc\n", "1\n2\n3\nc\n"},
		"no final newline": {"a\nb", "1\n2\n3"},
		"CRLF":             {"z\r\na\r\nb\r\nc\r\n", "z\r\n1\r\n2\r\n3\r\nc\r\n"},
		"mixed endings":    {"x\ny\na\r\nb\r\nc\n", "x\ny\n1\r\n2\r\n3\r\nc\n"},
		"BOM":              {"\xEF\xBB\xBFa\r\nb\r\n", "\xEF\xBB\xBF1\r\n2\r\n3\r\n"},
		"UTF-16":           {"\xFF\xFEa\x00\n\x00b\x00\xE9\x00", "\xFF\xFE1\x00\n\x002\x00\n\x003\x00\xE9\x00"},
		"Latin-1":          {"\xE9\na\nb\n\xFC", "\xE9\n1\n2\n3\n\xFC"},
	} {
		t.Run(name, func(t *testing.T) {
			f := project(t, tree{"file": c.before}, policy.Write)
			f.model("read_file", named{"path": "file"}).says("\ta\n", "\tb")
			f.model("search", named{"pattern": "^a$"}).says(":a")
			f.model("Edit", named{"file_path": "file", "old_string": "a\nb", "new_string": "1\n2\n3"}).says()
			f.holds("file", c.after)
			f.script("glob", "**").gives([]string{"file"})
		})
	}
}

func TestEditsThatCannotBeMade(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"a": "x x aaa", "binary": "x\x00", "broken": "\xEF\xBB\xBFx\xE9", "latin": "x\xE9", "folder/b": ""}, policy.Write)
	check := f.unchanged()
	f.script("edit_file", "a", "x", "y").fails("occurs 2 times")
	f.script("edit_file", "a", "aa", "y").fails("occurs 2 times")
	f.script("edit_file", "a", "z", "y").fails("not found")
	f.script("edit_file", "a", "x", "x").fails("the same")
	f.script("edit_file", "a", "", "x").fails("empty")
	f.script("edit_file", "missing", "x", "y").fails("does not exist")
	f.script("edit_file", "binary", "x", "y").fails("not a text file")
	f.script("edit_file", "broken", "x", "y").fails("not UTF-8")
	f.script("write_file", "latin", "\uFFFD more").fails("not UTF-8")
	f.script("edit_file", "latin", "x", "ü").fails("not UTF-8")
	f.script("write_file", "folder", "x").fails("folder")
	f.script("write_file", "new/", "x").fails("folder")
	f.script("write_file", "a/b", "x").fails("a/b")
	f.script("write_file", "a", strings.Repeat("x", 16<<20+1)).fails("16 MB")
	check()
	f.script("edit_file", "a", "x ", "", true).says("2 replaced")
	f.holds("a", "aaa")
}

func TestWritesKeepTheFilesForm(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"dos": "\xEF\xBB\xBFa\r\n", "run.sh": "a", "locked": "a"}, policy.Write)
	f.model("write_file", named{"path": "dos", "content": "b\nc\n"}).says()
	f.holds("dos", "\xEF\xBB\xBFb\r\nc\r\n")
	f.script("write_file", "dos", "d\n").says() // a script sees line endings, and so decides them
	f.holds("dos", "\xEF\xBB\xBFd\n")
	f.script("write_file", "deep/er/é file", "").says()
	f.holds("deep/er/é file", "")

	f.must(os.Chmod(f.path("locked"), 0o444))
	f.script("write_file", "locked", "b").fails("read-only")
	f.must(os.Chmod(f.path("run.sh"), 0o773))
	f.script("write_file", "run.sh", "b").says()
	if info, _ := os.Stat(f.path("run.sh")); runtime.GOOS != "windows" && info.Mode() != 0o773 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	t.Parallel()
	var before, after string
	for i := range 40 {
		before, after = before+fmt.Sprintf("todo %d;\n", i), after+fmt.Sprintf("done %d;\n", i)
	}
	f := project(t, tree{"list": before}, policy.Write)
	var agents sync.WaitGroup
	for i := range 40 {
		agents.Go(func() {
			agent := f.granting(policy.Write)
			agent.script("edit_file", "list", fmt.Sprintf("todo %d;", i), fmt.Sprintf("done %d;", i)).says()
			read := agent.script("read_file", "list")
			read.expect(len(fmt.Sprint(read.Value)) == len(before), "a whole file")
		})
	}
	agents.Wait()
	f.holds("list", after)
}

func TestAModelDoesNotOverwriteWhatItHasNotSeen(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"a": "one two"}, policy.Write)
	rewrite := named{"path": "a", "content": "mine"}
	f.model("read_file", named{"path": "a"}).says()
	f.granting(policy.Write).script("edit_file", "a", "one", "another's").says()
	f.model("write_file", rewrite).fails("changed since you read it")
	f.model("edit_file", named{"path": "a", "old_string": "two", "new_string": "2"}).says()
	f.model("write_file", rewrite).fails("changed since you read it")
	f.holds("a", "another's 2")

	f.model("read_file", named{"path": "a"}).says()
	f.model("edit_file", named{"path": "a", "old_string": "2", "new_string": "3"}).says()
	f.model("write_file", rewrite).says()
	f.model("write_file", rewrite).says()
}
