package confine

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"

	"odw-wasm/hostbridge/internal/sys/proc"
)

const (
	sandboxExec = "/usr/bin/sandbox-exec"
	// trialArgument has this program make a trial, and nothing else.
	trialArgument = "--odw-sandbox-trial"
)

func init() {
	if len(os.Args) == 4 && os.Args[1] == trialArgument {
		_ = json.NewEncoder(os.Stdout).Encode(trial{Dir: os.Args[2], Server: os.Args[3]}.run())
		os.Exit(0)
	}
}

func mechanisms() []*Mechanism {
	return []*Mechanism{{Name: "Seatbelt", Gaps: []Gap{Daemons}, start: startSeatbelt}}
}

func startSeatbelt(cmd *exec.Cmd, j job) (wait func() error, err error) {
	if err := j.await(); err != nil {
		return nil, err
	}
	program := append([]string{cmd.Path}, cmd.Args[1:]...)
	if j.Trial != nil {
		self, err := os.Executable()
		if err == nil {
			self, err = filepath.EvalSymlinks(self)
		}
		if err != nil {
			return nil, err
		}
		program = []string{self, trialArgument, j.Trial.Dir, j.Trial.Server}
		for _, path := range []string{self, "/System", "/usr", "/Library", "/private/etc", "/private/var/db"} {
			j.Rules = append(j.Rules, Rule{Path: path, Access: Read})
		}
	}
	cmd.Path, cmd.Args = sandboxExec, append([]string{sandboxExec, "-p", j.Seatbelt(), "--"}, program...)
	group, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	return group.Wait, nil
}
