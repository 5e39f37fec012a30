package trigger

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"odw-wasm/core/abi"
)

// ultracodeAt reads "ultracode" as an instruction.
func (s sentence) ultracodeAt(i int, earlier *context) (request, bool) {
	last := i
	if s.is(i+1, "mode") {
		last++
	}
	first, asked := i-1, false
	if s.is(i-2, "turn") && s.is(i-1, "on") || s.is(i-2, "switch") && s.is(i-1, "to") {
		first--
	}
	switch {
	case s.is(first, "use", "run", "try", "enable", "engage", "activate", "turn", "switch"):
		joined := s.is(first-1, "and") && s.is(first, "use") && s.ordersWork(first)
		asked = (joined || s.opensOrderAt(first)) && s.usesFrom(first, last+1)
		if joined && s.endsAt(last+1) {
			first--
		} else if s.is(last+1, "to", "and") {
			last++
		}
	case s.is(first, "with", "using", "via"), s.is(first, "in") && last > i:
		asked = s.pausesAt(last+1) && s.ordersWork(first) && s.namesMeansAt(first) ||
			first == 0 && s.is(last+1, ",") && s[last+1:].ordersWork(0)
	case last > i:
	case s.endsAt(i + 1):
		first, asked = i, s.tagsAt(i, earlier)
	default:
		opens := s.skipLeadIn(0) == i || s.is(i+1, ":") && s.opensOrderAt(i)
		first, asked = i, opens && s[i+1:].isTask()
	}
	if !asked {
		return request{}, false
	}
	return s.span(abi.ModeUltracode, first, last), true
}

// usesFrom says whether the words from i complete an order that a verb, such as "use", opened.
// "Run ultracode tests" and "enable ultracode for all users" go on in other ways.
func (s sentence) usesFrom(verb, i int) bool {
	switch {
	case s.postponesFrom(i):
		return false
	case s.pausesAt(i), s.is(i, "and", "here"), s.is(i, "for", "on") && s.is(i+1, "this", "it", "that"):
		return true
	}
	return s.is(verb, "use", "run", "try") && s.is(i, "to", "for", "on", "across", "over") && (s.is(i, "to") || !namesAWord(s.word(i+2)))
}

// namesMeansAt says whether "with" at i tells how to do the work, and is not part of what the work is about.
func (s sentence) namesMeansAt(i int) bool {
	return !takesWith(s.verb()) && !takesWith(s.word(i-1)) && !s[max(i-3, 0):i].mentions("that", "which", "about") &&
		(!s.is(i-2, "to") || !isWorkVerb(s.word(i-1)))
}

// tagsAt says whether a closing "ultracode" is a sentence of its own or a tag on a task.
func (s sentence) tagsAt(i int, earlier *context) bool {
	if s.skipLeadIn(0) == i {
		return earlier.couldBeTask() && !s.isQuestion() && !s[:i].has(namesAWord)
	}
	inList := s.is(i-3, ",", ":") || s.is(i-4, ",", ":")
	reportsFault := i > 4 && s.is(i-1, ",") && isDeterminer(s.word(0)) && !s.isQuestion() && !s.has(isReporting)
	return s.is(i-1, ",", "(") && !inList && !namesAWord(s.word(i-2)) && (s.ordersWork(i) || reportsFault)
}

// isTask says whether the words after an opening "ultracode" are a task, not a remark about it.
func (s sentence) isTask() bool {
	if s.is(0, ":") {
		s = s[1:]
	}
	i := s.skipLeadIn(0)
	first, _ := utf8.DecodeRuneInString(s.word(i))
	switch {
	case s.is(0, "this", "it") && s.pausesAt(1):
		return true
	case s.is(0, "and", "so", "also", "just", "now"):
		return false
	case unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return !s.isQuestion() && !strings.ContainsRune("是的不没和はがをのとっ", first)
	case s.is(i, "why", "how") && s.is(i+1, "does", "do", "is", "are"):
		return !s.is(i+2, "it", "i", "that", "this")
	case s.is(i, "i", "we"):
		return s.is(i+1, "need", "want") || s.is(i+1, "have") && s.is(i+2, "a", "an")
	}
	opens := isWorkVerb(s.word(i)) || i == 0 && isDeterminer(s.word(i))
	return opens && !s.isQuestion() && !s[i:].opensWithSubject()
}

// opensWithSubject tells "test coverage dropped" and "review of my change" from "test the parser".
func (s sentence) opensWithSubject() bool {
	for i := 1; i < 4 && !s.pausesAt(i) && !isDeterminer(s.word(i)) && !s.is(i, "that", "which", "what", "why", "if", "where"); i++ {
		past := i > 1 && isPipelineVerb(s.word(0)) && strings.HasSuffix(s.word(i), "ed")
		if past || isFiniteVerb(s.word(i)) || i == 1 && s.is(i, "of") && !s.is(0, "all", "each") {
			return true
		}
	}
	return false
}
