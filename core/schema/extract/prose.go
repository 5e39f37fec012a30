package extract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file judges brackets and tags by the text before and after them.

// decoration may stand between a value and the words around it.
const decoration = " \t\r`*_"

// isMarkup reports whether brackets in a sentence are a checkbox, or code such as string[], rows[0]["a"] or f() {}.
func isMarkup(before, brackets string) bool {
	if brackets[0] == '{' && strings.Contains(brackets, ":") {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	inName := last < utf8.RuneSelf && unicode.IsLetter(last) && !strings.HasSuffix(before, "```json")
	return inName || last == ']' || brackets == "[ ]" || brackets[0] == '{' && strings.HasSuffix(before, ") ")
}

// isTrifle reports whether JSON is also something that prose writes: empty brackets, a citation or an interval.
func isTrifle(json string) bool {
	return isCitation(json) || strings.Trim(json, "[]{},.-0123456789") == "" && strings.Count(json, ",") < 3
}

func isCitation(json string) bool {
	return json != "[]" && strings.Trim(json[1:], ",0123456789") == "]"
}

// isEntry reports whether a citation on a line of its own is the label of the next line, or stands in a list of references.
func isEntry(before, citation, after string, references bool, billed billing) bool {
	next := strings.TrimLeft(strings.TrimPrefix(after, "\n"), " \t\r")
	if strings.HasPrefix(next, "```") || strings.HasPrefix(next, "</") || billed >= presented && !references && (before == "" || handedOver(leadIn(before), "")) {
		return false
	}
	return next != "" && next[0] != '\n' && !strings.Contains(citation, ",") || references && !handedOver(leadIn(before), "")
}

func namesSources(before string) bool {
	return among(lastWord(strings.TrimRight(before, ":：\n"+decoration)),
		"see source sources ref refs reference references citation citations cited bibliography note notes footnotes")
}

// leadIn returns the text before a value, less the fence that opens it.
func leadIn(before string) string {
	const space = "\n" + decoration
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(before, space), "```json"), space)
}

// illustrates reports whether the words just before a value make it an illustration.
func illustrates(before string) bool {
	before = strings.TrimRight(before, ","+decoration)
	return among(lastWord(before), "like example instance") || strings.HasSuffix(before, "such as") || strings.HasSuffix(before, "e.g.")
}

// isPlaceholder reports whether JSON breaks where it only sketches a value: [...], <name> or "a" | "b".
func isPlaceholder(before, after string) bool {
	return strings.HasSuffix(strings.TrimRight(before, " \t\r\n"), "...") || startsWithAny(after, "|<") || strings.HasPrefix(after, "…")
}

// isCode reports whether a fence holds a program, and not a value that is labelled as one.
func isCode(language, body string) bool {
	language = strings.ToLower(strings.TrimSpace(language))
	if language == "" || lastWord(language) != language || strings.HasPrefix(language, "json") || among(language, "text txt plaintext markdown md xml") {
		return false
	}
	body, _, _ = strings.Cut(body, "```")
	m := mender{text: body}
	return !m.take('{') && !m.take('[')
}

// handedOver reports whether a sentence gives a value as its point: "Lines: [3]" or "It is [3].", but not "See [3]".
func handedOver(before, after string) bool {
	before, after = strings.TrimRight(before, decoration), strings.TrimLeft(after, decoration)
	next := strings.ToLower(after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))])
	if before == "" && among(next, "is are") {
		return true
	}
	if strings.HasPrefix(after, "(http") || strings.HasPrefix(after, ":") || next != "" && !among(next, "because since as which based") {
		return false
	}
	last, size := utf8.DecodeLastRuneInString(before)
	if size == 0 || last == '\n' {
		after = strings.TrimLeft(after, ".。"+decoration)
		return after == "" || after[0] == '\n'
	}
	if strings.ContainsRune(":：=>→", last) {
		return !namesSources(before[:len(before)-size])
	}
	return among(lastWord(before), "is are was were be so json")
}

func lastWord(text string) string {
	return strings.ToLower(text[len(strings.TrimRightFunc(text, unicode.IsLetter)):])
}

func among(word, list string) bool { return slices.Contains(strings.Split(list, " "), word) }

// isPart reports whether a value stands in some larger JSON, which has a bracket too many or too few.
func isPart(before, after string, afterPart bool) bool {
	const space = " \t\r\n"
	if rest, more := strings.CutPrefix(strings.TrimLeft(after, "]}"+space), ","); more && startsWithAny(strings.TrimLeft(rest, space), `"{[`) {
		return true
	}
	before = strings.TrimRight(before, space)
	return (strings.HasSuffix(before, `":`) || strings.HasSuffix(before, ",")) && (afterPart || startsWithAny(strings.TrimLeft(after, space), "]}"))
}

func startsWithAny(text, bytes string) bool {
	return text != "" && strings.IndexByte(bytes, text[0]) >= 0
}

// mentioned reports whether a tag stands in a code span or is spoken of, as in "the </think> tag".
func mentioned(before, after string) bool {
	rest, spaced := strings.CutSuffix(before, " ")
	return spaced && among(lastWord(rest), "the a no tag closing") || strings.HasSuffix(before, "`") && strings.HasPrefix(after, "`")
}
