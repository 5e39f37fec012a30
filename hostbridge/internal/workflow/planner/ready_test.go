package planner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func (u *user) git(args ...string) {
	u.t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	command.Dir, command.Env = u.Project, u.Env
	if output, err := command.CombinedOutput(); err != nil {
		u.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func (u *user) wantFile(name, content string) {
	u.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(u.Project, name)); string(got) != content {
		u.t.Errorf("%s holds %q, want %q", name, got, content)
	}
}

// findLines is a model that knows only the text that it is sent, and reports each numbered line that holds some words.
func findLines(prompt, words, severity string) []any {
	findings, file := list(), ""
	for line := range strings.Lines(prompt) {
		if heading, ok := strings.CutPrefix(line, "=== "); ok {
			file, _, _ = strings.Cut(strings.TrimSuffix(heading, " ===\n"), " (part ")
		}
		digits, code, _ := strings.Cut(line, "\t")
		if number, err := strconv.Atoi(digits); err == nil && strings.Contains(code, words) {
			findings = append(findings, object{"file": file, "line": number, "title": "a fault", "evidence": strings.TrimSpace(code), "severity": severity})
		}
	}
	return findings
}

// confirming is a model whose finders report what find gives, and whose critics confirm all of it.
func confirming(find func(prompt string) []any) func(request) response {
	return func(r request) response {
		switch {
		case isCritic(r):
			return verdict(true, 1)
		case holds(r.Prompt, "List every finding"):
			return gives(object{"findings": find(r.Prompt)})
		}
		return says("the report")
	}
}

func TestAuditReportsThePlantedFaultsAndDropsAFalseOne(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response {
		switch {
		case isCritic(r):
			// The critic looks each finding up in the code that it is sent.
			background, _, _ := strings.Cut(r.Prompt, "To be judged")
			for _, harmless := range findLines(background, "// never eval(", "high") {
				return judge(r, harmless.(object)["file"].(string))
			}
			return verdict(true, 0.9)
		case holds(r.Prompt, "List every finding"):
			return gives(object{"findings": findLines(r.Prompt, "eval(", "high")})
		}
		return says("the report")
	})
	planted := map[int]int{3: 1, 58: 20, 101: 40, 150: 2900, 199: 7} // file to line
	for i := range 200 {
		lines := slices.Repeat([]string{"const sound = 1;"}, max(40, planted[i]+5))
		if line := planted[i]; line > 0 {
			lines[line-1] = "eval(request.body);"
		}
		if i == 59 {
			lines[9] = "// never eval(input) here"
		}
		u.Write(fmt.Sprintf("src/d%d/f%03d.js", i/50, i), strings.Join(lines, "\n"))
	}
	u.builtIn("audit", "Find injections").says(0).want(
		"result.findings.#.file", list("src/d0/f003.js", "src/d1/f058.js", "src/d2/f101.js", "src/d3/f150.js", "src/d3/f199.js"),
		"result.findings.#.line", list(1, 20, 40, 2900, 7),
		"result.rejected.#.file", list("src/d1/f059.js"),
		"result.coverage", object{"covered": 200, "notCovered": list()}, "result.summary", "the report")
	u.wantAsked(1, "audit report", "f003", "f058", "f101", "f150", "f199")
	u.wantAsked(0, "audit report", "f059")
	for _, r := range u.model.Requests() {
		if slices.Contains(toolNames(r), "write_file") {
			t.Fatal("an auditor may write")
		}
	}
}

func TestReviewReadsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r request) response {
		switch {
		case isCritic(r):
			return judge(r, "harmless")
		case holds(r.Prompt, "List every finding"):
			return gives(object{"findings": findLines(r.Prompt, "BUG", "major")})
		}
		return says("the review")
	}, "git")
	before := strings.Repeat("fine\n", 50)
	u.Write("app/a [1].js", before+"old\n")
	u.Write("app/same.js", "BUG of old\n")
	u.Write("other/b.js", "old\n")
	u.git("init", "-q", "-b", "main")
	u.git("add", ".")
	u.git("commit", "-q", "-m", "start")
	u.builtIn("review", object{}).says(0).want("result.findings", list(), "result.coverage.covered", 0)
	u.wantAsked(0)

	u.git("switch", "-q", "-c", "work")
	u.Write("other/b.js", "BUG on the branch\n")
	u.git("commit", "-q", "-am", "more")
	u.Write("app/a [1].js", before+"BUG here\nharmless BUG\n")
	u.Write("app/new.js", "BUG in a new file\n")
	u.builtIn("review", object{}).says(0).want("result.findings.#.line", list(51, 1), "result.rejected.#.line", list(52), "result.coverage.covered", 2)
	u.wantAsked(0, "BUG of old")

	u.builtIn("review", object{"base": "main"}).says(0).want("result.coverage.covered", 3)
	u.builtIn("review", object{"base": "main..work"}).says(0).want("result.findings.#.file", list("other/b.js"))
	u.builtIn("review", object{"base": "main"}, "--cwd", "app").says(0).want("result.findings.#.line", list(51, 1), "result.coverage.notCovered", list())
	u.Write(".env", "KEY=hidden-value\n")
	u.Write("logo.png", "\x00")
	u.git("add", ".")
	u.builtIn("review", object{}).says(0).want("result.coverage.covered", 2, "result.coverage.notCovered.#", 2)
	u.wantAsked(0, "hidden-value")
	u.builtIn("review", object{"base": "nowhere"}).says(1, "the base nowhere is not a commit")
}

func TestReviewBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	u := newUser(t, confirming(func(prompt string) []any { return findLines(prompt, "BUG", "major") }), "git")
	u.builtIn("review", object{}).says(1, "review needs a git repository")
	u.git("init", "-q")
	u.builtIn("review", object{}).says(0).want("result.coverage.covered", 0)
	u.Write("staged.js", "fine\nBUG\n")
	u.git("add", ".")
	u.Write("untracked.js", "BUG\n")
	u.Write("package-lock.json", "BUG\n")
	u.builtIn("review", object{}).says(0).want("result.findings.#.file", list("staged.js", "untracked.js"), "result.findings.#.line", list(2, 1))
	u.builtIn("review", object{"base": "main"}).says(1, "no commit here yet")
}

func TestMigrateKeepsEditsOnlyIfTheTestsPass(t *testing.T) {
	t.Parallel()
	const original = "\ufeffcall oldApi\r\nend\r\n"
	edit := func(file, from, to string) response {
		return gives(object{"edits": list(object{"file": file, "old": from, "new": to})})
	}
	start := func(t *testing.T, repair response) *user {
		u := newUser(t, func(r request) response {
			switch {
			case isCritic(r):
				return verdict(true, 1)
			case holds(r.Prompt, "did not pass", "typo found"):
				return repair
			case holds(r.Prompt, "give only these anew"):
				return edit("src/a.txt", "oldApi", "newApj")
			}
			return edit("tests.sh", "exit 1", "exit 0")
		}, "sh", "grep")
		u.Write("src/a.txt", original)
		u.Write("tests.sh", "if grep -q newApj src/a.txt; then echo typo found; exit 1; fi\n")
		return u
	}
	args := object{"task": "Use newApi", "files": "src", "testCommand": "sh tests.sh"}

	t.Run("repaired", func(t *testing.T) {
		u := start(t, edit("src/a.txt", "newApj", "newApi"))
		u.builtIn("migrate", args, "--allow", "write,shell").says(0).want("result.passed", true, "result.changed", list("src/a.txt"))
		u.wantFile("src/a.txt", "\ufeffcall newApi\r\nend\r\n")
		u.wantAsked(1, "tests.sh is not one of the files to migrate")
	})
	t.Run("undone", func(t *testing.T) {
		u := start(t, gives(object{"edits": list()}))
		u.builtIn("migrate", args, "--allow", "write,shell").says(3, "undone").want("result.passed", false, "result.undone", list("src/a.txt"), "result.edits.#", 1)
		u.wantFile("src/a.txt", original)
	})
	t.Run("no gate", func(t *testing.T) {
		u := start(t, breaks())
		u.builtIn("migrate", args, "--allow", "write").says(1, "--allow shell")
		u.wantAsked(0)
	})
	t.Run("write granted later", func(t *testing.T) {
		u := start(t, edit("src/a.txt", "newApj", "newApi"))
		id := u.builtIn("migrate", args, "--allow", "shell").says(3, "--allow write").Get("id").Str
		u.wantFile("src/a.txt", original)
		u.odw("resume", id, "--allow", "write").says(0).want("result.passed", true)
		u.wantAsked(2, "Do it in these files")
	})
}

func TestDeepResearchCitesOnlyCheckedClaims(t *testing.T) {
	t.Parallel()
	claim := func(text string) object {
		return object{"claim": text, "source": "https://example.com/" + text, "quote": "q"}
	}
	u := newUser(t, func(r request) response {
		switch {
		case isCritic(r):
			return judge(r, "myth")
		case holds(r.Prompt, "Split it"):
			return gives(object{"questions": list("angle one", "angle two")})
		case holds(r.Prompt, "List every finding", "angle one"):
			return gives(object{"findings": list(claim("fact"), claim("myth"))})
		case holds(r.Prompt, "List every finding"):
			return gives(object{"findings": list(claim("datum"))})
		}
		return says("the answer")
	})
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results": [{"title": "A first lead", "url": "https://example.com/lead"}]}`)
	}))
	defer search.Close()
	u.Configure(strings.Replace(u.model.Config("openai-chat"), "{", `{"safety": {"web": {"searchUrl": "`+search.URL+`/?q={query}"}},`, 1))

	u.builtIn("deep-research", "Why?").says(1, "--allow web")
	u.wantAsked(0)

	u.odw("run", "--prompt", "Why?", "--mode", "deep-research", "--yes", "--allow", "web").says(0, "the built-in deep-research", "Permissions: web").want(
		"result.sources", list("https://example.com/fact", "https://example.com/datum"), "result.rejected.#.claim", list("myth"), "result.summary", "the answer")
	u.wantAsked(1, "Split it", "A first lead")
	for _, critic := range u.wantAsked(6, "To be judged") {
		if !slices.Contains(toolNames(critic), "web_fetch") {
			t.Error("a critic cannot open the sources")
		}
	}
}

func TestMigrateUndoesFilesInAnOldEncoding(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.txt": "one caf\xe9\n", "b.txt": "one two caf\xe9\n", "c.txt": "one\n"}
	u := newUser(t, func(r request) response {
		if isCritic(r) {
			return verdict(true, 1)
		}
		var edits []object
		for _, name := range []string{"a.txt", "b.txt", "c.txt"} {
			edits = append(edits, object{"file": name, "old": "one", "new": "two"})
		}
		return gives(object{"edits": edits})
	}, "sh")
	for name, content := range files {
		u.Write(name, content)
	}
	u.builtIn("migrate", object{"task": "Count on", "testCommand": "exit 1", "repairs": 0}, "--allow", "write,shell").
		says(3, "were undone").want("result.undone", list("a.txt", "b.txt", "c.txt"))
	for name := range files {
		if now, _ := os.ReadFile(filepath.Join(u.Project, name)); string(now) != files[name] {
			t.Errorf("%s holds %q", name, now)
		}
	}
}

func TestABuiltInWithNoTaskIsRefusedAndNotOfferedAResume(t *testing.T) {
	t.Parallel()
	u := newUser(t, critics)
	for name := range strings.FieldsSeq("adversarial consensus deep-research hybrid map-reduce migrate pipeline tree-search") {
		if said := u.odw("run", name).says(2, name+" needs a", "--args").stderr; holds(said, "Resume") || holds(said, ".workflow.js") {
			t.Errorf("%s said:\n%s", name, said)
		}
	}
}

func TestAFolderIsNotTakenForATask(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(request) response { return gives(object{"findings": list()}) })
	u.Write("src/a.js", "text")
	for _, path := range []string{"src", "src/", "./src", "src/a.js", "**/*.js", "."} {
		u.odw("run", "audit", "--args", path).says(2, `{"files":"`+path+`"}`)
	}
	u.wantAsked(0)
	u.odw("run", "audit", "--args", "XSS").says(0)
	u.wantAsked(1, "Task: XSS")
}

func TestAnEarlierReportIsNotTakenForSource(t *testing.T) {
	t.Parallel()
	u := newUser(t, confirming(func(prompt string) []any { return findLines(prompt, "BUG", "high") }), "git")
	u.Write("a.js", "BUG\n")
	u.Write("notes.md", "# audit: 1 finding\n\nodw-wasm run `x`: is how a report ends.\n\nThese notes go on.\n")
	u.git("init", "-q", "-b", "main")
	u.git("add", ".")
	u.git("commit", "-q", "-m", "start")
	u.odw("run", "audit").says(0).want("result.findings.#", 1)
	for name, flags := range map[string][]string{"a.md": {"--format", "markdown"}, "a.sarif": {"--format", "sarif"}, "a.json": nil, "b.json": {"--json"}} {
		u.Write(name, u.Run(append([]string{"result", "last"}, flags...)...).Stdout)
	}
	u.git("switch", "-q", "-c", "work")
	u.Write("a.js", "mended\n")
	u.git("commit", "-q", "-am", "mend")

	u.odw("run", "audit").says(0).want("result.findings", list(), "result.coverage.covered", 2, "result.coverage.notCovered.#", 4)
	u.odw("run", "review").says(2, "nothing is uncommitted", "1 commit ahead of main")
	u.builtIn("review", "main").says(0).want("result.coverage.covered", 1, "result.coverage.notCovered.0.reason", "a report of odw-wasm")
	u.builtIn("audit", object{"files": "a.md"}).says(0).want("result.coverage.covered", 1)
}

func TestPatternsRefuseABadListBeforeTheySpend(t *testing.T) {
	t.Parallel()
	u := newUser(t, critics)
	u.Write("a.txt", "text")
	u.builtIn("consensus", object{"task": "t", "options": list()}).says(2, "options must be a list")
	u.builtIn("hybrid", object{"task": "t", "critics": list()}).says(2, "critics must be a list")
	for _, name := range []string{"hybrid", "map-reduce", "pipeline"} {
		args := object{"task": "t", "items": "abc"}
		if name == "pipeline" {
			args["stages"] = list("s")
		}
		u.builtIn(name, args).says(2, "items must be a list")
	}
	u.wantAsked(0)
}
