package trigger

import (
	"strings"

	"odw-wasm/core/abi"
)

// reach is how many bytes before a keyword can bear on its meaning.
const reach = 2000

// Past these counts, text that keeps using the keywords is about them, and asks for nothing.
const (
	// maxRead is the tokens that are read near keywords. After it, only keywords within reach of the end count,
	// and as many tokens again are read near those that may withdraw a request.
	maxRead = 2000
	// maxTries is the keywords in one sentence that can ask for a run.
	maxTries = 3
)

// context is what earlier sentences say about the one being read.
type context struct {
	last sentence
	// pastedUntil is where the text that a colon introduced ends.
	pastedUntil int
	// engineUntil is how far the naming of another workflow engine reaches.
	engineUntil int
	// heading is where the first section heading starts, once it has been sought.
	heading int
}

// couldBeTask says that the last sentence, if there was one, could be a task.
func (c *context) couldBeTask() bool {
	s := c.last
	return len(s) == 0 || !s.isQuestion() && !s[max(len(s)-2, 0):].has(namesAWord) && (len(s) > 2 || isWorkVerb(s.verb()))
}

// findInProse finds the first sentence that asks for a run, unless any sentence declines one.
func findInProse(prompt string) (found request, ok bool) {
	keyword := nextKeyword(prompt, 0)
	if keyword < 0 {
		return request{}, false
	}
	var earlier context
	var s sentence
	for scan, first, refusal := newScanner(prompt), 0, -1; ; {
		if scan.tokens > maxRead {
			first = len(prompt) - reach
			if ok && scan.tokens < 2*maxRead {
				if refusal < scan.at {
					refusal = nextRefusal(scan.text, scan.at)
				}
				first = min(first, refusal)
			}
		}
		if from := max(scan.at, first); from > keyword {
			if keyword = nextKeyword(prompt, from); keyword < 0 {
				return found, ok
			}
		}
		if colon := scan.skim(keyword - reach); colon > earlier.pastedUntil {
			earlier.pastedUntil = pastedEnd(prompt, colon)
		}
		if s = scan.sentence(s); len(s) == 0 {
			continue
		}
		if len(s) > 1 && s[1].text == ":" && s[0].start >= earlier.pastedUntil && isSpeaker(s[0].text) {
			earlier.pastedUntil = pastedEnd(prompt, s[1].end)
		}
		own, tries := s[0].start >= earlier.pastedUntil, 0
		for i, t := range s {
			switch {
			case len(t.text) < len("n8n"):
			case isEngine(t.text):
				earlier.engineUntil = t.start + reach
			case !own || t.start < first || !isKeyword(t.text):
			case s.declines(i):
				return request{}, false
			case !ok && tries < maxTries:
				found, ok = s.requestAt(i, &earlier)
				ok = ok && !earlier.isDeepInDocument(prompt, t.start)
				tries++
			}
		}
		if last := s[len(s)-1]; own && last.text == ":" && !last.orders {
			earlier.pastedUntil = pastedEnd(prompt, last.end)
		}
		earlier.last, s = s, earlier.last
	}
}

// isDeepInDocument says whether an offset is below a Markdown section heading, and out of reach of both ends of text.
func (c *context) isDeepInDocument(text string, at int) bool {
	if at <= reach || at >= len(text)-reach {
		return false
	}
	if c.heading == 0 {
		before, _, _ := strings.Cut(text, "\n## ")
		c.heading = len(before) + 1
	}
	return c.heading < at
}

// nextRefusal returns where the next keyword that follows a negation starts, or the length of text.
// It is quicker than reading, and leaves it to [sentence.declines] to decide.
func nextRefusal(text string, from int) int {
	for at := nextKeyword(text, from); at >= 0; at = nextKeyword(text, at+1) {
		before, word := cutLastWord(text[:at])
		for leadsToKeyword(word) {
			before, word = cutLastWord(before)
		}
		if isNegation(word) || word == "t" { // the end of "don't", with either apostrophe
			return at
		}
	}
	return len(text)
}

// requestAt reads the keyword at i as a request.
func (s sentence) requestAt(i int, earlier *context) (request, bool) {
	switch s[i].text {
	case "ultracode":
		return s.ultracodeAt(i, earlier)
	case "deep-research":
		return s.deepResearchAt(i)
	}
	return s.workflowAt(i, earlier)
}

// nextKeyword returns where the next keyword starts, in any case, or -1.
// Every keyword has an r, which is quicker to look for than three first letters.
func nextKeyword(text string, from int) int {
	for i := from + len("wo"); i < len(text); i++ {
		if text[i]|lowerCase != 'r' {
			continue
		}
		var keyword string
		switch text[i-2] | lowerCase {
		case 'w':
			keyword = "workflow"
		case 'l':
			keyword = "ultracode"
		case 'p':
			keyword = "deep-research"
		default:
			continue
		}
		if start := i - strings.IndexByte(keyword, 'r'); start >= from {
			if _, found := cutPrefixFold(text[start:], keyword); found {
				return start
			}
		}
	}
	return -1
}

// pastedEnd returns the end of the paragraph that follows an offset. A fenced block marks its own end.
func pastedEnd(text string, at int) int {
	rest := strings.TrimLeftFunc(text[at:], isBlank)
	at = len(text) - len(rest)
	if strings.HasPrefix(rest, "```") {
		return at
	}
	for at < len(text) {
		end := lineEnd(text, at)
		if !isLetter(text[at]) && strings.TrimSpace(text[at:end]) == "" {
			break
		}
		at = end + 1
	}
	return at
}

// declines says whether the keyword at i is refused, as in "don't use ultracode".
func (s sentence) declines(i int) bool {
	for i--; leadsToKeyword(s.word(i)); i-- {
	}
	return isNegation(s.word(i))
}

// postponesFrom says whether the words from i put a request off or make it a rule.
func (s sentence) postponesFrom(i int) bool {
	return s[i:].mentions("later", "tomorrow", "whenever", "unless") || s.is(i+1, "if", "when", "only", "but") || s.is(i+2, "only")
}

// deepResearchAt reads "run deep-research on" a subject.
func (s sentence) deepResearchAt(i int) (request, bool) {
	if !s.is(i-1, "run", "use", "do") || !s.is(i+1, "on", "into", "about", "to") || !s.opensOrderAt(i-1) || s.postponesFrom(i+1) {
		return request{}, false
	}
	return s.span(abi.ModeDeepResearch, i-1, i+1), true
}
