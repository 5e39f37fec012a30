package tools_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/files"
)

// readOn follows a result's directions until there are none, and returns all that it was shown.
func (f *fixture) readOn(tool string, arguments named) (shown string) {
	f.Helper()
	directions := regexp.MustCompile(`\n\[[^\n]*go on with offset=(\d+)(?:, column=(\d+))?\]$`)
	for {
		result := f.model(tool, arguments).says()
		result.expect(len(result.Text) < 52_000, "a bounded text")
		next := directions.FindStringSubmatch(result.Text)
		if next == nil {
			return shown + result.Text
		}
		shown += strings.TrimSuffix(result.Text, next[0]) + "\n"
		arguments["offset"] = next[1]
		if delete(arguments, "column"); next[2] != "" {
			arguments["column"] = next[2]
		}
	}
}

func TestReadFile(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of text\n", 9000) + strings.Repeat("é日", 30_000) + "\nend"
	f := project(t, tree{"a": "one\r\ntwo\r\nthree", "empty": "", "image": "\x89PNG\x00", "long": long, "huge": strings.Repeat("x", 16<<20+1)})
	f.model("read_file", named{"path": "a", "offset": 2, "limit": 1}).says("2\ttwo\n[the file has 3 lines; go on with offset=3]")
	f.model("read_file", named{"path": "a", "offset": 9}).says("only 3 lines")
	f.script("read_file", "a").gives("one\r\ntwo\r\nthree")
	f.script("read_file", "empty").says("empty").gives("")
	f.script("read_file", "long").gives(long)
	f.script("read_file", "image").fails("not a text file")
	f.script("read_file", "huge").fails("16 MB")
	f.script("read_file", ".").fails("folder")
	f.script("read_file", "no/such").fails("no/such: file does not exist")

	shown := regexp.MustCompile(`(?m)\n?^\d+\t`).ReplaceAllString(f.readOn("read_file", named{"path": "long"}), "")
	if shown != strings.ReplaceAll(long, "\n", "") {
		t.Error("following the directions does not give the whole file")
	}
}

func TestNoListingIsCutSilently(t *testing.T) {
	t.Parallel()
	many := tree{}
	var names, lines []string
	for i := range 1500 {
		name := fmt.Sprintf("many/a-file-with-a-long-name-%04d.js", i)
		many[name], names, lines = "x\nneedle\n", append(names, name), append(lines, name+":2:needle")
	}
	f := project(t, many)
	f.script("glob", "./many/*.js").gives(names)
	if hits := f.script("search", "NEEDLE").Value.([]files.Hit); len(hits) != 1500 || hits[1499] != (files.Hit{File: names[1499], Line: 2, Text: "needle"}) {
		t.Errorf("a script got %d hits", len(hits))
	}
	if f.readOn("glob", named{"pattern": "**"}) != strings.Join(names, "\n") || f.readOn("search", named{"pattern": "needle"}) != strings.Join(lines, "\n") {
		t.Error("following the directions does not give the whole list")
	}
}

func TestGlob(t *testing.T) {
	t.Parallel()
	f := project(t, tree{"a.js": "", "b.ts": "", ".github/ci.yml": "", "src/c.js": "", "src/deep/d.js": "", "app/[id]/page.js": "",
		"node_modules/lib/dist/e.js": "", "dist/f.js": "", ".gitignore": "\xEF\xBB\xBFdist\r\n"})
	for pattern, want := range (tree{
		"*.js": "a.js", "**/*.js": "a.js app/[id]/page.js src/c.js src/deep/d.js", "*.{js,ts}": "a.js b.ts", "**/*.yml": ".github/ci.yml",
		"src/": "src/c.js src/deep/d.js", "{src,src/deep}/*": "src/c.js src/deep/d.js", "src/**/c.js": "src/c.js", "*/*/?.js": "src/deep/d.js",
		"app/[id]/page.js": "app/[id]/page.js", "app/[[]id]/*": "app/[id]/page.js", f.path("src/*"): "src/c.js", "dist/*": "", "none/*": "",
	}) {
		f.script("glob", pattern).gives(append([]string{}, strings.Fields(want)...))
	}
	f.script("glob", "*", "src").gives([]string{"src/c.js"})
	f.script("glob", "**", "node_modules/lib").gives([]string{"node_modules/lib/dist/e.js"})
	f.script("glob", "*", "missing").fails("does not exist")
	f.script("glob", "{a").fails("not closed")
	for _, pattern := range []string{strings.Repeat("*a", 40), strings.Repeat("{a,b}", 9), strings.Repeat("a", 1001)} {
		f.script("glob", pattern).fails("too complex")
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 4))
	pick := func(choices string) string { all := strings.Split(choices, "|"); return all[random.IntN(len(all))] }
	content := tree{}
	for range 150 {
		content[pick("|a/|b/|a/a/|a/b/|b/a/|a/b/c/")+pick("x|y.o|x.c|{x}|#x|!x|z z|c.o")] = ""
	}
	f := project(t, content)
	f.sh("git init -q")
	for range 60 {
		rules := tree{}
		for _, name := range []string{".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"} {
			rules[name] = ""
			for range random.IntN(4) {
				rules[name] += pick("||!") + pick("|||/|**/|a/|*/|b/**/") + pick(`a|b|c|x|*.o|x.[a-c]|?|*|**|{x}|\#x|\!x|#x|z z|[!x].o`) + pick("|||/|/**|/*|  ") + pick("\n|\r\n")
			}
		}
		f.write(rules)
		want := strings.FieldsFunc(f.sh("git ls-files -zo --exclude-standard"), func(r rune) bool { return r == 0 })
		slices.Sort(want)
		if f.script("glob", "**").gives(append([]string{}, want...)); t.Failed() {
			t.Fatalf("with the rules %q", rules)
		}
	}
}

func TestIgnoreRulesAroundTheProject(t *testing.T) {
	t.Parallel()
	f := project(t, tree{".git/HEAD": "", ".gitignore": "*.log\n/app/out\n/scratch", "app/a": "", "app/a.log": "", "app/out/b": "",
		"app/nested/.git/HEAD": "", "app/nested/c.log": "", "scratch/.gitignore": "e", "scratch/src/d.log": "", "scratch/src/e": ""})
	f.with(func(c *tools.Config) { c.Root = f.path("app") }).script("glob", "**").gives([]string{"a", "nested/c.log"})
	f.with(func(c *tools.Config) { c.Root = f.path("scratch") }).script("glob", "*", "src").gives([]string{"src/d.log"})
}

func TestSearch(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("nothing to see here\n", 30_000)
	f := project(t, tree{"a.go": "Token\ntoken\n", "src/b.go": "token", "c.md": "token", "binary": "token\x00",
		"big": filler + "first\n" + strings.Repeat("-", 300_000) + "second" + strings.Repeat("-", 999) + "\n" + filler + "third"})
	f.script("search", "token", "*.go").gives([]named{{"file": "a.go", "line": 1, "text": "Token"}, {"file": "a.go", "line": 2, "text": "token"}})
	f.model("Grep", named{"pattern": "token", "glob": "*.go", "files_only": true}).says("a.go\nsrc/b.go").omits("c.md")
	f.model("search", named{"pattern": "token", "glob": "!*.go"}).says("c.md").omits(".go").omits("binary")
	f.model("search", named{"pattern": "Token", "path": "a.go", "case_sensitive": true}).says("a.go:1:").omits(":2:")
	f.model("search", named{"pattern": "first|second|third"}).says("big:30001:first", "big:30002:---", "-second-", "part of a long line", "big:60003:third")
	f.script("search", "(?<=a)b").fails("lookaround")
	f.script("search", strings.Repeat("[a-z]{1000}", 11)).fails("too complex")
	f.script("search", strings.Repeat("a", 5000)).fails("too complex")

	f.write(tree{"one-line": strings.Repeat("x", 17<<20)})
	unread := f.script("search", "token").says("could not be read: one-line")
	unread.expect(unread.Shortfall == "files that could not be read: 1, such as one-line", "the file's name")

	f.write(tree{"lines": strings.Repeat("7\n", 1_100_000)})
	f.script("search", "7").fails("narrow")
}
