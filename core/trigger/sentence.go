package trigger

import "slices"

// sentence holds words and marks, with the mark that ends it if it has one.
type sentence []token

// word returns the text of a token, or nothing outside the sentence.
func (s sentence) word(i int) string {
	if i < 0 || i >= len(s) {
		return ""
	}
	return s[i].text
}

// is stays a call: inlined at each of its uses, it would add much to the module.
//
//go:noinline
func (s sentence) is(i int, words ...string) bool { return slices.Contains(words, s.word(i)) }

func (s sentence) has(class func(string) bool) bool {
	return slices.ContainsFunc(s, func(t token) bool { return class(t.text) })
}

func (s sentence) mentions(words ...string) bool {
	return s.has(func(word string) bool { return slices.Contains(words, word) })
}

// endsAt says whether only courtesies and closing marks remain from i.
func (s sentence) endsAt(i int) bool {
	for s.is(i, "please", "pls", "thanks", "now", ",", ")") {
		i++
	}
	return s.is(i, "", ".", "!", "?")
}

// pausesAt says whether a clause ends at i.
func (s sentence) pausesAt(i int) bool { return s.is(i, ",", ":") || s.endsAt(i) }

// skipLeadIn returns the first token from i that is not a filler or a way of asking,
// such as "ok, could you please".
func (s sentence) skipLeadIn(i int) int {
	for {
		switch {
		case isFiller(s.word(i)), s.is(i, ",", "("):
			i++
		case s.asksAt(i), s.is(i, "go") && s.is(i+1, "ahead"), s.is(i, "this") && s.is(i+1, "time"), s.is(i, "for") && s.is(i+1, "this"):
			i += 2
		case s.is(i, "i", "we") && s.is(i+1, "want", "need") && s.is(i+2, "you") && s.is(i+3, "to"),
			s.is(i, "i'd", "we'd") && s.is(i+1, "like") && s.is(i+2, "you") && s.is(i+3, "to"):
			i += 4
		case s.is(i, "i") && s.is(i+1, "want") && s.is(i+2, "to"), s.is(i, "i'd") && s.is(i+1, "like") && s.is(i+2, "to"):
			i += 3
		case s.is(i, "i", "we") && s.is(i+1, "would") && s.is(i+2, "like") && s.is(i+3, "you") && s.is(i+4, "to"):
			i += 5
		default:
			return i
		}
	}
}

func (s sentence) asksAt(i int) bool {
	return s.is(i+1, "you") && (s.is(i, "can", "could", "will") || s.is(i, "would") && s.is(i+2, "please"))
}

// isQuestion is false for a request in the form of a question.
func (s sentence) isQuestion() bool {
	for i := range s.skipLeadIn(0) {
		if s.asksAt(i) {
			return false
		}
	}
	return s.is(len(s)-1, "?")
}

// verb returns the word that would make the sentence an order.
func (s sentence) verb() string { return s.word(s.skipLeadIn(0)) }

// ordersWork says whether the sentence, as far as i, is a plain order to do some work.
func (s sentence) ordersWork(i int) bool {
	return isWorkVerb(s.verb()) && !s.isQuestion() && !s[:i].has(isCondition) && !s[:i].has(isReporting) &&
		!s[max(i-3, 0):i].has(isNegation)
}

// opensOrderAt says whether an order to the reader can begin at i: at the start of the
// sentence or of a later clause, after any lead-in, with no condition or speaker before it.
func (s sentence) opensOrderAt(i int) bool {
	if s.isQuestion() || s[:i].has(isCondition) || s[:i].has(isReporting) || s.is(0, "next", "every") && s.is(1, "time") {
		return false
	}
	for clause := 0; clause <= i; clause++ {
		opens := clause == 0 || s.is(clause-1, ",", "(") || s[clause-1].orders
		if !opens {
			continue
		}
		after := s.skipLeadIn(clause)
		if after == i {
			// What follows "users can edit," or "in the handler," describes the program.
			return s.skipLeadIn(0) == i || !s[:clause].has(isModal) && !opensDescription(s.verb())
		}
		clause = after
	}
	return false
}

// span is the request made by the tokens from first to last, with the marks that belong to it alone.
func (s sentence) span(mode string, first, last int) request {
	switch {
	case s.is(first-1, "(") && s.is(last+1, ")"):
		first, last = first-1, last+1
	case s.is(first-1, ",") && s.endsAt(last+1):
		first--
	case s.skipLeadIn(0) >= first && s.endsAt(last+1):
		first, last = 0, len(s)-1
	case s.skipLeadIn(0) >= first && s.is(last+1, ",", ":"):
		last++
	}
	return request{mode: mode, start: s[first].start, end: s[last].end}
}
