package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"odw-wasm/hostbridge/internal/sys/confine"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/files"
)

// Stop is something that the sandbox kept a command from.
type Stop struct {
	// What finishes "The sandbox kept it from …", and Remedy names what would allow it.
	What, Remedy string
}

// Stopped says what the sandbox kept a command from, if anything. The kernel does not tell, so it goes by the command's complaints.
func (c *Cell) Stopped(outcome command.Outcome) *Stop {
	if c == nil {
		return nil
	} else if len(c.removed) > 0 {
		return c.stopWriting(c.removed[0])
	}
	const tail, mostComplaints = 64 << 10, 50
	output := outcome.Stderr[max(0, len(outcome.Stderr)-tail):]
	if outcome.Failed {
		output += "\n" + outcome.Stdout[max(0, len(outcome.Stdout)-tail):]
	}
	var vague *Stop
	complaints := 0
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		says := func(phrases ...string) bool {
			return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
		}
		readOnly := says("read-only file system", "erofs")
		refused := readOnly || says("permission denied", "not permitted", "resource busy", "eacces", "eperm")
		if refused || says("no such file", "not found", "cannot find", "can't open", "nonexistent", "enoent",
			"does not exist", "alternate object path", "not a git repository: ") {
			if complaints++; complaints > mostComplaints {
				break
			} else if stop := c.stopIn(line, refused, readOnly); stop != nil {
				return stop
			} else if readOnly {
				vague = cmp.Or(vague, &Stop{"writing (" + text.Line(line, 160) + ")", "safety.sandbox.write"})
			}
		} else if !c.spec.Network && says("network is unreachable", "enetunreach", "could not resolve", "couldn't resolve", "name resolution", "eai_again",
			"nodename nor servname", "connection refused", "econnrefused", "couldn't connect", "failed to connect") {
			vague = cmp.Or(vague, &Stop{"the network, and from any server that it did not start itself (" + text.Line(line, 160) + ")", "the web permission"})
		}
	}
	return vague
}

// stopIn looks in a complaint for a path that the sandbox withholds.
func (c *Cell) stopIn(line string, refused, readOnly bool) *Stop {
	const mostWords = 40
	line = strings.ReplaceAll(line, c.root+"/", "./") // the project's path may hold spaces
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"`‘’“”:,;()[]<>=", r) })
	for i, word := range words[:min(len(words), mostWords)] {
		isProgram := i == 0 && strings.HasPrefix(line, word+": ") && strings.Count(line, ": ") > 1
		path := word
		if !filepath.IsAbs(word) {
			path = filepath.Join(c.root, word)
		}
		real, err := files.FollowLinks(path)
		if err != nil || isProgram || slices.ContainsFunc([]string{"/dev/", "/proc/"}, func(own string) bool { return strings.HasPrefix(path, own) }) {
			continue
		}
		if rule := c.spec.RuleOf(path); rule.Path == path && rule.Access == confine.Hidden { // it may be a link with a secret's name
			real = path
		}
		found, isPath := exists(real), strings.Contains(word, "/")
		switch folder := filepath.Dir(real); {
		case found && !readOnly && c.hides(real):
			return c.stopReading(real)
		case refused && c.spec.Access(real) != confine.Write && (found || isPath):
			return c.stopWriting(real)
		case !found && isPath && exists(folder) && c.hides(folder) && c.spec.RuleOf(folder).Path != folder && folder != "/":
			return &Stop{folder + ", which is outside the project", "safety.sandbox.read or .write"}
		}
	}
	return nil
}

// hides says whether a path is out of reach, or another folder stands in the place of its own.
func (c *Cell) hides(path string) bool {
	rule := c.spec.RuleOf(path)
	return rule.Access == confine.Hidden || rule.From != "" && rule.Path != path
}

func (c *Cell) stopReading(path string) *Stop {
	if name, inside := paths.Within(c.root, path); inside {
		return &Stop{name + ", which is withheld", "safety.allowSecretFiles"}
	}
	return &Stop{path + ", which is outside the project", "safety.sandbox.read"}
}

func (c *Cell) stopWriting(path string) *Stop {
	stop := &Stop{"changing " + path, "safety.sandbox.write"}
	if name, inside := paths.Within(c.root, path); inside {
		stop = &Stop{"changing " + name, "the unsandboxed permission"}
	}
	if _, inGit, ok := strings.Cut(path+"/", "/.git/"); ok {
		if stop.Remedy = "the git permission"; strings.Contains(inGit, "hooks/") || strings.Contains(inGit, "config") || slices.Contains(c.removed, path) {
			stop.Remedy = "the unsandboxed permission"
		}
	}
	return stop
}
