package sample

import (
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"odw-wasm/core/schema/graph"
	"odw-wasm/core/schema/tree"
)

// words splits a property's name, in camel case or not, into lower-case words.
func words(name string) []string {
	var spaced []rune
	previous := ' '
	for _, c := range tree.Clip(name, 80) {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		spaced, previous = append(spaced, unicode.ToLower(c)), c
	}
	return strings.FieldsFunc(string(spaced), func(c rune) bool { return !unicode.IsLetter(c) })
}

func (m *maker) number(n *graph.Node, name string, whole bool) *tree.Value {
	from, to, step := 1.0, 10.0, 1.0
	for _, word := range words(name) {
		switch word {
		case "confidence", "probability", "likelihood", "ratio", "similarity", "certainty":
			from, to, step = 0, 1, 0.05
		case "line", "percent", "percentage":
			to = 100
		case "year":
			from, to = 2020, 2030
		}
	}
	low, high := n.Range()
	switch span := to - from; {
	case high-low <= 1000:
		from, to = low, high
	case low > from:
		from, to = low, min(high, low+span)
	case high < to:
		from, to = max(low, high-span), high
	}
	if whole {
		step = 1
	} else if to-from <= 2 && to > from {
		step = math.Pow10(int(math.Floor(math.Log10((to - from) / 10))))
	}
	if given := n.Bound("multipleOf", 0); given > 0 {
		step = given
		for times := 2.0; whole && step != math.Trunc(step) && times <= 1000; times++ {
			step = rounded(given * times)
		}
	}
	first, last := math.Ceil(from/step), math.Floor(to/step)
	if m.turns[n]++; m.turns[n] > 8 && first <= last { // leave room for many distinct items
		last = min(last+float64(m.turns[n]), math.Floor(high/step))
	}
	if first > last && first*step > high {
		first = last
	}
	f := first * step
	if choices := last - first + 1; choices > 1 {
		f += step * float64(m.below(int(min(choices, 1e6))))
	}
	if f != math.Trunc(f) {
		f = rounded(f)
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		f = 0
	}
	return tree.NewNumber(max(low, min(f+0, high)))
}

// rounded takes off the binary noise of a product such as 3 × 0.1.
func rounded(f float64) float64 {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 14, 64), 64)
	return f
}

func (m *maker) text(n *graph.Node, name string, retry int) *tree.Value {
	least, most := n.Bound("minLength", 0), n.Bound("maxLength", math.Inf(1))
	if m.work += int(min(least/10, maxWork)); m.work >= maxWork {
		return nil
	}
	m.turns[nil]++
	serial := int(m.seed%9973)*100 + m.turns[nil]
	text := plausible(n.Words.Get("format").Str(), name, serial)
	if n.Pattern != nil && (retry > 0 || !n.Pattern.Match(text)) {
		if text = m.matching(n.Pattern, []int{3, int(least), 0, 1, 8, int(least) / 2}[retry%6]); retry < 6 {
			return tree.NewString(text)
		}
	}
	runes := []rune(text)
	if float64(len(runes)) > most { // keep the end of the serial, which makes it distinct
		digits := []rune(strconv.Itoa(serial))
		digits = digits[max(0, len(digits)-min(3, int(most))):]
		runes = append(runes[:int(most)-len(digits)], digits...)
	}
	for filler := " rehearsal"; len(runes) < int(least); {
		runes = append(runes, rune(filler[len(runes)%len(filler)]))
	}
	return tree.NewString(string(runes))
}

// plausible returns text that suits a format or a name, and that no one takes for a real answer.
func plausible(format, name string, serial int) string {
	parts := words(name)
	hints := append(slices.Clone(parts[max(0, len(parts)-1):]), format)
	date := fmt.Sprintf("2000-%02d-%02d", 1+serial/28%12, 1+serial%28)
	for _, hint := range slices.Backward(hints) {
		switch strings.TrimSuffix(hint, "s") {
		case "uri", "url", "iri", "uri-reference", "link", "href", "website":
			return fmt.Sprintf("https://rehearsal.invalid/%d", serial)
		case "email":
			return fmt.Sprintf("rehearsal%d@example.invalid", serial)
		case "hostname", "host", "domain":
			return fmt.Sprintf("rehearsal%d.invalid", serial)
		case "file", "filename", "filepath", "path":
			return fmt.Sprintf("rehearsal/file-%d.txt", serial)
		case "dir", "directory", "directorie", "folder":
			return fmt.Sprintf("rehearsal/folder-%d", serial)
		case "id", "key", "slug", "branch":
			return fmt.Sprintf("rehearsal-%d", serial)
		case "date":
			return date
		case "date-time", "timestamp", "at":
			return date + "T12:00:00Z"
		case "time":
			return fmt.Sprintf("12:%02d:00Z", serial%60)
		case "duration":
			return fmt.Sprintf("PT%dS", serial)
		case "uuid":
			return fmt.Sprintf("00000000-0000-4000-8000-%012d", serial)
		case "sha", "commit":
			return fmt.Sprintf("%040d", serial)
		case "ipv4":
			return fmt.Sprintf("192.0.2.%d", serial%256)
		case "ipv6":
			return fmt.Sprintf("2001:db8::%x", serial%65536)
		}
	}
	return strings.Join(slices.Concat([]string{"Rehearsal"}, parts, []string{strconv.Itoa(serial)}), " ")
}

// matching returns text for a pattern, with each open repetition taken about so many times.
func (m *maker) matching(pattern *graph.Pattern, repeats int) string {
	m.groups = map[int][]rune{}
	return string(m.spell(nil, pattern.Tree, repeats))
}

func (m *maker) spell(out []rune, re *syntax.Regexp, repeats int) []rune {
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		return append(out, re.Rune...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(out, m.member([]rune{'0', '9', 'A', 'Z', 'a', 'z'}))
	case syntax.OpCharClass:
		return append(out, m.member(re.Rune))
	case syntax.OpAlternate:
		return m.spell(out, re.Sub[m.below(len(re.Sub))], repeats)
	case syntax.OpCapture:
		from := len(out)
		out = m.spell(out, re.Sub[0], repeats)
		m.groups[re.Cap] = out[from:]
		return out
	case graph.OpBackreference:
		m.work += len(m.groups[re.Cap])
		if m.work < maxWork {
			out = append(out, m.groups[re.Cap]...)
		}
		return out
	case graph.OpNotAhead, graph.OpNotBehind:
		return out
	case syntax.OpQuest, graph.OpAhead, graph.OpBehind: // what is looked for may lie in the rest, or beside it
		times = m.below(2)
	case syntax.OpStar:
		times = repeats
	case syntax.OpPlus:
		times = max(1, repeats)
	case syntax.OpRepeat:
		if times = max(re.Min, repeats); re.Max >= 0 {
			times = min(times, re.Max)
		}
	}
	for ; times > 0 && m.work < maxWork; times-- {
		m.work++
		for _, sub := range re.Sub {
			out = m.spell(out, sub, repeats)
		}
	}
	return out
}

// member picks from a class's ranges, a letter or digit if it has any.
func (m *maker) member(ranges []rune) rune {
	var plain []rune
	fallback := 'x'
	for pair := range slices.Chunk(ranges, 2) {
		fallback = min(max(pair[0], '!'), pair[1])
		for c := max(pair[0], '0'); c <= min(pair[1], 'z'); c++ {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				plain = append(plain, c)
			}
		}
	}
	if plain == nil {
		return fallback
	}
	return plain[m.below(len(plain))]
}
