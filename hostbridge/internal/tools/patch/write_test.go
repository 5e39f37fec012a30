package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWritePrintsWhatGitWould(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	added, removed, err := Write(&out, "a b", &File{[]byte("1\n2\n3\n4\n5\n"), 0o644}, &File{[]byte("1\n2\n3\n4\nfive\nsix"), 0o755})
	const want = "diff --git a/a b b/a b\nold mode 100644\nnew mode 100755\nindex 8a1218a1024a..e65374f52b68\n--- a/a b\t\n+++ b/a b\t\n" +
		"@@ -2,4 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n+six\n\\ No newline at end of file\n"
	if out.String() != want || added != 2 || removed != 1 || err != nil {
		t.Errorf("+%d -%d, %v\n%s", added, removed, err, &out)
	}
}

func TestWriteSkipsWhatGitCannotExpress(t *testing.T) {
	t.Parallel()
	text := []byte("text\n")
	for path, change := range map[string][2]*File{
		"none": {}, "private": {{text, 0o644}, {text, 0o600}}, "folder": {nil, {nil, fs.ModeDir | 0o755}}, "lib/.git/config": {nil, {text, 0o644}},
	} {
		var out strings.Builder
		if added, removed, err := Write(&out, path, change[0], change[1]); out.Len()+added+removed > 0 || err != nil {
			t.Errorf("%s: +%d -%d, %v\n%s", path, added, removed, err, &out)
		}
	}
}

func TestWriteReportsAFailedWriter(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	reader.Close()
	if _, _, err := Write(writer, "a", nil, &File{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func someFile(t *rapid.T, like *File) *File {
	mode := rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(t, "mode")
	switch kind := rapid.SampledFrom([]string{"edited", "edited", "none", "empty", "link", "binary", "same"}).Draw(t, "kind"); {
	case kind == "none":
		return nil
	case kind == "empty":
		return &File{nil, mode}
	case kind == "link":
		return &File{[]byte(rapid.SampledFrom([]string{"target", "../a b"}).Draw(t, "target")), fs.ModeSymlink}
	case kind == "binary":
		return &File{append(rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "bytes"), 0), mode}
	case like == nil:
		return &File{[]byte(revise(t, someText.Draw(t, "text"))), mode}
	case kind == "same":
		return &File{like.Content, mode}
	}
	return &File{[]byte(revise(t, string(like.Content))), mode}
}

func (f *File) put(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil || f == nil {
		return err
	} else if f.Mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(f.Content), path)
	}
	return os.WriteFile(path, f.Content, f.Mode)
}

func load(path string) *File {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	} else if target, err := os.Readlink(path); err == nil {
		return &File{[]byte(target), info.Mode()}
	}
	content, _ := os.ReadFile(path)
	return &File{content, info.Mode()}
}

func TestGitAppliesWhatIsWritten(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has none of these names and modes")
	}
	names := []string{"plain", "sub/file", "a b", " edges ", `"quoted"`, "tab\there", "new\nline", "end\r", `back\slash`, "日本語", "x b/y", "-\u202E-", "a b\"c"}
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(scratch, "")
		git := func(input []byte, arguments ...string) string {
			cmd := exec.Command("git", arguments...)
			cmd.Dir, cmd.Stdin = dir, bytes.NewReader(input)
			cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + scratch}
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("git %s: %v\n%s\n%s", arguments, err, output, input)
			}
			return string(output)
		}
		if rapid.Bool().Draw(t, "in a repository") {
			git(nil, "init", "-q", "--template=")
		}
		var patch bytes.Buffer
		var counted [2]int
		versions, retyped := map[string][2]*File{}, false
		for _, name := range names {
			before := someFile(t, nil)
			after := someFile(t, before)
			added, removed, err := Write(&patch, name, before, after)
			if err := errors.Join(err, before.put(filepath.Join(dir, name))); err != nil {
				t.Fatal(err)
			}
			versions[name], counted = [2]*File{before, after}, [2]int{counted[0] + added, counted[1] + removed}
			retyped = retyped || before != nil && after != nil && before.Mode.Type() != after.Mode.Type()
		}
		expect := func(version int) {
			for name, files := range versions {
				if got, want := load(filepath.Join(dir, name)), files[version]; got.gitMode() != want.gitMode() || !bytes.Equal(got.content(), want.content()) {
					t.Fatalf("%q is %v, want %v\n%s", name, got, want, &patch)
				}
			}
		}
		if patch.Len() > 0 {
			for row := range strings.Lines(git(patch.Bytes(), "apply", "--numstat", "--apply", "--whitespace=nowarn")) {
				var added, removed int
				_, _ = fmt.Sscan(row, &added, &removed) // a binary file has dashes
				counted = [2]int{counted[0] - added, counted[1] - removed}
			}
		}
		if expect(1); counted != [2]int{} {
			t.Fatalf("the counts differ from git's by %v", counted)
		}
		if patch.Len() > 0 && !retyped { // git cannot reverse even its own patch from a file to a link
			git(patch.Bytes(), "apply", "--reverse")
			expect(0)
		}
	})
}
