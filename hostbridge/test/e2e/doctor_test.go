//go:build e2e

package e2e_test

import (
	"os"
	"regexp"
	"testing"
)

func TestTheDoctorFollowsTheTrustInCodexsHook(t *testing.T) {
	u := newCodexUser(t, nil, nil)
	u.trustHook()
	wantAll(t, u.Run("doctor", "codex").Stdout, "Codex loads it, and it is trusted")
	config, _ := os.ReadFile(u.ConfigFile)
	u.Write(u.ConfigFile, regexp.MustCompile(`sha256:\w{8}`).ReplaceAllString(string(config), "sha256:00000000"))
	wantAll(t, u.Run("doctor", "codex").Stdout, "it has changed since you trusted it")
}
