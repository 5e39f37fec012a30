package display

import (
	"regexp"
	"strings"
	"sync"

	"odw-wasm/hostbridge/internal/runs"
)

// Surface is a place other than the command line in which a run is read. A run's messages
// are stored as the command line shows them, and name its flags. A surface says what can be done there instead.
type Surface int

// The surfaces.
const (
	// MCP and EditorTool are read by a model, which knows a limit as an argument of its tools.
	MCP Surface = iota
	EditorTool
	// API is read by a caller of the HTTP API.
	API
	// Window is read by a person, in the dashboard or an editor.
	Window
)

// Only whole phrases are matched where another program could have a flag of the same name.
var (
	allowFlag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`--allow ((?:write|shell|git|web|home)(?:,\w+)*)\b`)
	})
	phrases = sync.OnceValue(func() (all [Window + 1]*strings.Replacer) {
		for s := range all {
			all[s] = Surface(s).phrases()
		}
		return all
	})
)

func (s Surface) phrases() *strings.Replacer {
	granted := map[Surface]string{
		MCP:        "the user must give",
		EditorTool: "a resume asks again, and the user and the host's rules must both give",
		API:        "resume with ask, for a person to give",
		Window:     "a resume asks again, or safety.allow in the config gives",
	}[s]
	pairs := []string{
		"actions were refused; they need --allow", "actions were refused; " + granted + " --allow",
		askForYes + " to run it again", "; a resume that can ask the user offers to run it again",
		", or start with --yes to skip the question", "",
		", or a yes when it asks", ", which the user is asked for",
		"; --script picks up the changes", "",
		", such as --args ", ", in args such as ",
		"give the base: --args ", "give the base as its args: ",
		" (--max-replans)", "", " (--max-replan-depth)", "",
		" (--allow write)", "", " (--allow shell)", "", " (--allow git)", "", " (--allow web)", "",
	}
	for _, ceiling := range (runs.Limits{}).Ceilings(runs.Limits{}) {
		name := map[Surface]string{MCP: ceiling.Key, EditorTool: ceiling.Key, API: "budget." + ceiling.Key, Window: "the " + ceiling.Name}[s]
		pairs = append(pairs, "its "+ceiling.Flag+" limit", "its "+ceiling.Name, ceiling.Flag, name)
	}
	return strings.NewReplacer(pairs...)
}

// Say rewords one of odw-wasm's own messages. It is not for a result, a script's log or an action to approve.
func (s Surface) Say(message string) string {
	if !strings.Contains(message, "--") {
		return message
	}
	return allowFlag().ReplaceAllStringFunc(phrases()[s].Replace(message), func(flag string) string {
		names := strings.Split(strings.TrimPrefix(flag, "--allow "), ",")
		if last := len(names) - 1; last > 0 {
			return "the " + strings.Join(names[:last], ", ") + " and " + names[last] + " permissions"
		}
		return "the " + names[0] + " permission"
	})
}

// Lines is [Surface.Say] for each of some messages.
func (s Surface) Lines(messages []string) (said []string) {
	for _, message := range messages {
		said = append(said, s.Say(message))
	}
	return said
}

// Run returns a copy of a run with its messages reworded.
func (s Surface) Run(run *runs.Run) *runs.Run {
	worded := *run
	worded.Error, worded.Problems, worded.Notes = s.Say(run.Error), s.Lines(run.Problems), s.Lines(run.Notes)
	return &worded
}
