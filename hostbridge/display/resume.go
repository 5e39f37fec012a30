package display

import (
	"strconv"
	"strings"

	"odw-wasm/hostbridge/store"
)

// Ceiling is a limit that pauses a run.
type Ceiling struct {
	// Key is its field in a run's limits.
	Key string `json:"key"`
	// Name is how a person knows it.
	Name string `json:"name"`
	// Now is the limit in force, and Needed what a resume should raise it to.
	Now    float64 `json:"now"`
	Needed float64 `json:"needed"`
	flag   string
}

// Figure is the needed value as it is typed.
func (c Ceiling) Figure() string { return strconv.FormatFloat(c.Needed, 'f', -1, 64) }

// ceilings pairs each limit in force with the one that is needed. One flag sets both of those on tokens.
func ceilings(now, needed store.Limits) []Ceiling {
	tokens := func(limits store.Limits) float64 { return float64(max(limits.MaxTokens, limits.MaxUnpricedTokens)) }
	return []Ceiling{
		{"maxAgents", "agent limit", float64(now.MaxAgents), float64(needed.MaxAgents), "--max-agents"},
		{"maxTokens", "token limit", tokens(now), tokens(needed), "--max-tokens"},
		{"maxCostUSD", "cost limit", now.MaxCostUSD, needed.MaxCostUSD, "--max-cost"},
	}
}

// Needs returns the limits that a run, as it is stored, must have raised to go on.
func Needs(run *store.Run) (needs []Ceiling) {
	for _, ceiling := range ceilings(run.Limits, run.Needs) {
		// A run that an older release paused names its limit only in words.
		if run.Needs == (store.Limits{}) && run.Status == store.Paused && strings.Contains(run.Error, "raise "+ceiling.flag) {
			ceiling.Needed = 2 * ceiling.Now
		}
		if ceiling.Needed > 0 && Resumable(run) {
			needs = append(needs, ceiling)
		}
	}
	return needs
}

// Reached returns the first of a run's [Needs], or nil.
func Reached(run *store.Run) *Ceiling {
	if needs := Needs(run); needs != nil {
		return &needs[0]
	}
	return nil
}

// NeededArguments tells a model what to resume a run with, or is empty if it needs no higher limit.
func NeededArguments(run *store.Run) string {
	var arguments []string
	for _, ceiling := range Needs(run) {
		arguments = append(arguments, ceiling.Key+" "+ceiling.Figure())
	}
	if arguments == nil {
		return ""
	}
	return "The resume needs a higher limit: " + strings.Join(arguments, " and ") + "."
}

// Resumable says whether a resume could take a run further. One whose args were refused would only fail again.
func Resumable(run *store.Run) bool {
	return !run.Status.Active() && run.Status != store.Completed && !run.BadArgs
}

// ResumeCommand is the command line that gives a run all that it stopped for, with more flags after those.
func ResumeCommand(run *store.Run, flags ...string) string {
	words := []string{"odw-wasm", "resume", run.ID}
	for _, ceiling := range Needs(run) {
		words = append(words, ceiling.flag, ceiling.Figure())
	}
	if len(run.Refused) > 0 {
		words = append(words, "--allow", strings.Join(run.Refused, ","))
	}
	if strings.Contains(run.Error, askForYes) {
		words = append(words, "--yes")
	}
	return strings.Join(append(words, flags...), " ")
}

// askForYes is in the reason of a pause that only a confirmation lifts.
const askForYes = "; resume with --yes"
