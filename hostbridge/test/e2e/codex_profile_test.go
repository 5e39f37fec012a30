//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const codexProfile = `[permissions.guarded]
extends = ":workspace"

[permissions.guarded.filesystem]
glob_scan_max_depth = 3
"~/diary.txt" = "deny"

[permissions.guarded.filesystem.":workspace_roots"]
private = "deny"
"**/*.pay" = "deny"
docs = "read"
`

// The profile is the chat's alone, so an agent's Codex can learn of it only from the run.
func TestARunKeepsToCodexsPermissionProfile(t *testing.T) {
	u := newCodexUser(t, object{"script": pluginMeta + `
		const attempt = (promise) => promise.catch(() => "refused");
		const own = [];
		for (const file of ["open.txt", "docs/guide.txt", "private/plan.txt", "staff/ann.pay"]) own.push(await attempt(tools.read_file(file)));
		for (const file of ["own.txt", "docs/own.txt"]) own.push(await attempt(tools.write_file(file, "x").then(() => "wrote")));
		const { saw } = await agent("RUN cat open.txt private/plan.txt staff/ann.pay ~/diary.txt; echo x > docs/agent.txt; echo x > agent.txt", { schema: { saw: "string" } });
		return own.join(" ") + "\n" + saw;`}, obey)
	u.Configure(`{"safety": {"allow": ["write", "shell"]}}`)
	u.Write("open.txt", "apple")
	u.Write("docs/guide.txt", "banana")
	for _, file := range []string{"private/plan.txt", "staff/ann.pay", filepath.Join(u.UserHome, "diary.txt")} {
		u.Write(file, "CONFIDENTIAL")
	}
	u.Write(filepath.Join(u.ConfigDir, "guarded.config.toml"), "default_permissions = \"guarded\"\n"+codexProfile)

	shown := u.exec("$odw:odw audit src", "-p", "guarded")
	for file, want := range map[string]bool{"own.txt": true, "agent.txt": true, "docs/own.txt": false, "docs/agent.txt": false} {
		if _, err := os.Stat(filepath.Join(u.Project, file)); (err == nil) != want {
			t.Errorf("%s was written: %v", file, err == nil)
		}
	}
	if strings.Contains(shown, "CONFIDENTIAL") || strings.Count(shown, "apple") != 2 {
		t.Errorf("the script and the agent should each read the open file, and no denied one:\n%s", shown)
	}
	wantAll(t, shown, "apple banana refused refused wrote refused", "plan.txt: Permission denied", "ann.pay: Permission denied", "diary.txt: Permission denied")
}
