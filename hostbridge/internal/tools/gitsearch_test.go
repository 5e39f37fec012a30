package tools_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/test/secrettest"
)

func TestGitSearchesTheRedactedTextOfFilesWithSecrets(t *testing.T) {
	t.Parallel()
	token := secrettest.Token("search")
	f := project(t, nil)
	f.sh(strings.ReplaceAll(`git init -qb main; mkdir app; commit() { git add .; git commit -qm $1; }
		echo 'key = "TOKEN"' > app/client; echo DB=plain-word > .env; echo retry > other; commit first
		git checkout -qb side; echo retry >> app/client; commit retries
		git checkout -q main; echo DB=plain-retry > .env; commit env; git merge -q --no-edit side
		echo timeout >> app/client; echo 'key = "TOKEN"' > app/old; commit timeouts
		echo 'key = env' > app/old; commit cleaned; git gc -q; git checkout -q --detach; echo loose >> app/client; commit loose
		echo edit >> app/client; echo edit >> other`, "TOKEN", token))
	defer f.unchanged()()
	for line, want := range (tree{
		"log --format=%s -Sretry":                  "retries\nfirst\n[not searched, as withheld: .env]",
		"log --format=%s -1 -Gtime.ut -- app":      "timeouts",
		"log --format=%s -Sredacted: -- app":       "cleaned\ntimeouts\nfirst",
		"log --format=%s -Senv HEAD@{1}...main~2":  "cleaned",
		"log --format=%D -i -SLOOSE -- app":        "HEAD",
		"show --format=%s --name-only -Senv main":  "cleaned\n\napp/old",
		"diff --name-only -Sedit":                  "other\n[not searched, as withheld or holding a secret: app/client]",
		"diff --name-only -Sedit -- other app/old": "other",
	}) {
		if got := f.git(line).Text; got != want {
			t.Errorf("git %s gave %q, want %q", line, got, want)
		}
	}
	f.git("log -p -Sretry -U3 -- app").says("+retry", "[redacted:github-token#").hides(token)
	f.with(func(c *tools.Config) { c.Root = f.path("app") }).git("log --oneline -Sretry").says("retries").omits(".env")
	for _, line := range []string{
		"log --graph --stat -SGUESS", "log -m -p --all '-Gredacted|GUESS'", "log --oneline -1 --pickaxe-regex '-Sretry|GUESS'", "show --stat -GGUESS main~2 main",
		"diff -SGUESS main~3", "diff --cached -GGUESS main~3",
	} {
		wrong := f.git(strings.Replace(line, "GUESS", "absent", 1)).Text
		for _, right := range []string{token[:8], "plain-"} {
			if got := f.git(strings.Replace(line, "GUESS", right, 1)).Text; got != wrong {
				t.Errorf("git %s tells a right guess, %q, from a wrong one, %q", line, got, wrong)
			}
		}
	}
}
