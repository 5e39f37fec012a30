package bridge

import (
	"cmp"
	"slices"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	factWidth    = 600
	mostProblems = 5
)

func (s *server) outline(_ *exchange, in protocol.OutlineRequest) (outlined protocol.Outlined, err error) {
	folders := make([]string, len(in.Folders))
	for i, folder := range in.Folders {
		if folders[i], err = service.ProjectDir(folder); err != nil {
			return outlined, err
		}
	}
	limit := cmp.Or(in.Limit, defaultListed)
	latest, err := s.runsUnder(folders, runs.Filter{Text: in.Search}, limit+1)
	if err != nil {
		return outlined, err
	}
	var older []*runs.Run
	if outlined.More = len(latest) > limit; outlined.More {
		latest = latest[:limit]
		older, err = s.runsUnder(folders, runs.Filter{Text: in.Search, Open: true}, 0)
		older = slices.DeleteFunc(older, func(run *runs.Run) bool { return run.Number >= latest[limit-1].Number })
	}
	outlined.Runs = []protocol.OutlinedRun{}
	for _, run := range append(older, latest...) {
		outlined.Runs = append(outlined.Runs, outlineOf(run, folders))
	}
	return outlined, err
}

// runsUnder returns up to limit runs of each folder that pass a filter, newest first and each once.
func (s *server) runsUnder(folders []string, filter runs.Filter, limit int) (all []*runs.Run, _ error) {
	for _, folder := range folders {
		filter.Under = folder
		found, err := s.service.Search(filter, 0, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b *runs.Run) int { return cmp.Compare(b.Number, a.Number) })
	return slices.CompactFunc(all, func(a, b *runs.Run) bool { return a.Number == b.Number }), nil
}

func outlineOf(run *runs.Run, folders []string) protocol.OutlinedRun {
	outlined := protocol.OutlinedRun{View: view(run)}
	outlined.Facts = factsOf(outlined.View)
	outlined.Changed, outlined.Unapplied = display.Changed(run)
	for _, folder := range folders {
		if name, inside := paths.Within(folder, run.Dir); inside && !slices.Contains(folders, run.Dir) {
			outlined.Subfolder = text.Line(name, factWidth)
		}
	}
	return outlined
}

// factsOf lists what a run needs of its user, and then its figures.
func factsOf(v protocol.View) []protocol.Fact {
	facts := []protocol.Fact{}
	add := func(kind protocol.FactKind, said string) {
		if said != "" {
			facts = append(facts, protocol.Fact{Kind: kind, Text: text.Line(said, factWidth)})
		}
	}
	run := v.Run
	if run.Question != nil {
		add(protocol.FactQuestion, display.Question(*run.Question))
	}
	if v.Inquiry != nil {
		add(protocol.FactQuestion, v.Inquiry.Text)
	}
	add(protocol.FactHoldup, v.Waiting)
	add(protocol.FactProblem, run.Error)
	for _, problem := range run.Problems[:min(len(run.Problems), mostProblems)] {
		add(protocol.FactProblem, problem)
	}
	if len(run.Phases) != 1 { // whose own line has the same counts
		add(protocol.FactAgents, v.Agents)
	}
	if run.Usage.Tokens() > 0 {
		add(protocol.FactUsage, v.Usage)
	}
	if run.Usage.SavedTokens > 0 {
		add(protocol.FactSaving, "Reuse saved "+run.Usage.SavedText())
	}
	if run.Forecast != nil && (run.Options.DryRun || v.Active || run.Status == runs.Paused) {
		add(protocol.FactForecast, "Forecast: "+run.Forecast.String())
	}
	return facts
}
