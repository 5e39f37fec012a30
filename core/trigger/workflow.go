package trigger

import (
	"strings"

	"odw-wasm/core/abi"
)

// workflowAt reads "a workflow" as a way to run the task.
func (s sentence) workflowAt(i int, earlier *context) (request, bool) {
	first, ours := i-1, false
	for ; isOurKind(s.word(first)) || s.is(first, "new", "quick", "big"); first-- {
		ours = ours || isOurKind(s.word(first))
	}
	if s.is(i, "workflow") {
		if !s.is(first, "a", "an") {
			return request{}, false
		}
		first--
	}
	if s.postponesFrom(i+1) || s.namesAnotherRunner(i) || s[i].start < earlier.engineUntil && !s.is(i-1, "odw") {
		return request{}, false
	}
	if s.is(first, "off", "up") && s.is(first-1, "kick", "fire", "spin", "start") {
		first--
	}
	switch {
	case s.is(first, "run", "start", "launch", "use", "execute", "kick", "fire", "spin"),
		s.is(first, "create", "write") && ours && !s.is(i-1, "parallel") && !s[i:].mentions("save", "run"):
		if s.opensOrderAt(first) {
			return s.startsWorkflow(first, i, ours)
		}
	case s.is(first, "as", "using", "with", "via", "in") && s.is(i, "workflow"):
		if s.pausesAt(i+1) && s.runsAsWorkflow(first, ours) {
			return s.span(abi.ModeWorkflow, first, i), true
		}
	}
	return request{}, false
}

// startsWorkflow reads what follows "run a workflow", which spans the tokens from first to i.
func (s sentence) startsWorkflow(first, i int, ours bool) (request, bool) {
	rest := s[i+1:]
	broad := ours || rest.has(isBroad)
	isWork := func(verb string) bool { return ours || isWorkVerb(verb) && (broad || !isPipelineVerb(verb)) }
	// The task keeps these words where the rest would not be a sentence without them.
	whole := request{mode: abi.ModeWorkflow}
	switch {
	case rest.is(0, "to"):
		return s.span(abi.ModeWorkflow, first, i+1), isWork(rest.word(1))
	case rest.pausesAt(0):
		return s.span(abi.ModeWorkflow, first, i), !rest.has(isReporting) && (ours || s.is(i, "workflow"))
	case rest.is(0, "that", "which"):
		return whole, isWork(stem(rest.word(1))) || rest.is(1, "will") && isWork(rest.word(2))
	case rest.is(0, "with", "where"):
		return whole, rest.mentions("agent", "agents", "subagents")
	}
	aimed := rest.is(1, "this", "it", "that") || strings.Contains(rest.word(1), "/") || rest.has(isStudyVerb)
	return whole, rest.is(0, "for", "and", "over", "across", "on") && (broad || aimed)
}

// runsAsWorkflow says whether the preposition at i, before "a workflow", tells how to do the work.
// "Rewrite the job as a workflow" tells what to make.
func (s sentence) runsAsWorkflow(i int, ours bool) bool {
	if s.is(i-2, "run", "do") && s.is(i-1, "this", "it", "that") && s.is(i, "as") {
		return s.opensOrderAt(i-2) || s.is(i-3, "and") && s.ordersWork(i)
	}
	verb := s.verb()
	switch {
	case !s.ordersWork(i):
		return false
	case s.is(i, "as"):
		return isStudyVerb(verb) || s.is(i-1, ",") || verb == "run" || verb == "do" || verb == "execute"
	case s.is(i, "using", "via"):
		return ours || !isPipelineVerb(verb)
	}
	return ours && s.namesMeansAt(i)
}

// namesAnotherRunner says whether the words after i give the workflow to another product or to an event.
func (s sentence) namesAnotherRunner(i int) bool {
	for ; i < len(s); i++ {
		next := i + 1
		if isDeterminer(s.word(next)) {
			next++
		}
		switch {
		case s.is(i, "in", "on", "from", "via", "with", "using", "through") && isOtherProduct(s.word(next)),
			s.is(i, "on", "after") && s.is(next, "push", "merge", "release", "deploy", "tag", "pull", "pr", "prs"),
			s.is(i, "every") && s.is(i+1, "night", "day", "hour", "week", "morning", "time"),
			s.is(i, "nightly", "hourly", "daily", "weekly", "automatically"),
			s.is(i, "when") && s.is(i+1, "a", "an", "someone", "somebody", "users"):
			return true
		}
	}
	return false
}

// stem turns "reviews", "fixes" and "verifies" into their verbs.
func stem(word string) string {
	if root, ok := strings.CutSuffix(word, "ies"); ok {
		return root + "y"
	}
	if root := strings.TrimSuffix(word, "es"); isWorkVerb(root) {
		return root
	}
	return strings.TrimSuffix(word, "s")
}
