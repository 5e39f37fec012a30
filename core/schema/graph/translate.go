package graph

import (
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf16"
)

// translation is a JavaScript pattern respelled for Go's parser. What Go lacks is written as a plain
// group or count, and tree puts it back.
type translation struct {
	// counted has the pattern's own counts, where uncounted has {0,1}.
	counted, uncounted strings.Builder
	groups             []group
	counts             []count
	// numbers has the number of each group by the text that refers to it, or 0 for a name that two share.
	numbers  map[string]int
	captures int

	advanced, backtracks, inClass bool
	// dotAll has the flag s of the pattern and of each open group.
	dotAll []bool
}

// group is what a capturing group of the translation stands for.
type group struct {
	op        syntax.Op
	number    int
	reference string
}

// count is a {n,m}. most is -1 if there is no limit.
type count struct {
	text        string
	least, most int
}

const (
	spaces     = `\v\x{FEFF}\p{Z}\s`
	everything = `\x00-\x{10FFFF}`
)

// translate stops early once the translation is longer than room.
func translate(s string, room int) *translation {
	t := &translation{numbers: map[string]int{}, dotAll: []bool{false}}
	for s != "" && t.counted.Len() <= room {
		counts := len(t.counts)
		text, used := t.next(s)
		if t.counted.WriteString(text); len(t.counts) > counts {
			text = "{0,1}"
		}
		t.uncounted.WriteString(text)
		s = s[used:]
	}
	return t
}

// through returns the length of s up to the end of a closer that comes soon, or 0.
func through(s, closer string) int {
	if i := strings.Index(s[:min(len(s), 100)], closer); i >= 0 {
		return i + len(closer)
	}
	return 0
}

// next translates the start of s, and says how many bytes it took.
func (t *translation) next(s string) (string, int) {
	switch c := s[0]; {
	case c == '\\' && len(s) > 1:
		return t.escape(s)
	case t.inClass && strings.HasPrefix(s, "[:") && through(s, ":]") == through(s, "]") && through(s, "]") > 0:
		return s[:through(s, "]")], through(s, "]")
	case t.inClass:
		t.inClass = c != ']'
	case strings.HasPrefix(s, "[]"):
		return "[^" + everything + "]", 2
	case strings.HasPrefix(s, "[^]"):
		return "[" + everything + "]", 3
	case c == '[':
		t.inClass = true
	case c == '.' && !t.dotAll[len(t.dotAll)-1]:
		return `[^\n\r\x{2028}\x{2029}]`, 1
	case c == '(':
		return t.open(s)
	case c == ')':
		t.dotAll = t.dotAll[:max(1, len(t.dotAll)-1)]
	case c == '{':
		if text := s[:through(s, "}")]; t.count(text) {
			return text, len(text)
		}
	}
	return s[:1], 1
}

// count records text if it is a count. Other braces are literal.
func (t *translation) count(text string) bool {
	low, high, isRange := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), ",")
	if low == "" || strings.Trim(low+high, "0123456789") != "" {
		return false
	}
	number := func(digits string) int {
		n, _ := strconv.ParseFloat(digits, 64)
		return int(min(n, math.MaxInt32))
	}
	c := count{text, number(low), number(low)}
	if high != "" {
		c.most = number(high)
	} else if isRange {
		c.most = -1
	}
	t.counts = append(t.counts, c)
	t.backtracks = t.backtracks || len(low) > 1 && low[0] == '0' || len(high) > 1 && high[0] == '0' // to Go, that is text
	return true
}

func (t *translation) open(s string) (string, int) {
	last := len(t.dotAll) - 1
	t.dotAll = append(t.dotAll, t.dotAll[last])
	for i, opener := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(s, opener) {
			t.groups, t.advanced, t.backtracks = append(t.groups, group{op: OpAhead + syntax.Op(i)}), true, true
			return "(", len(opener)
		}
	}
	used := 1
	if named := through(s, ">"); named > 0 && (strings.HasPrefix(s, "(?<") || strings.HasPrefix(s, "(?P<")) {
		reference := `\k` + s[strings.IndexByte(s, '<'):named]
		_, shared := t.numbers[reference]
		if used, t.numbers[reference] = named, t.captures+1; shared {
			t.numbers[reference] = 0
		}
	} else if flags, ok := strings.CutPrefix(s, "(?"); ok {
		rest := strings.TrimLeft(flags, "imsU-")
		if on, off, _ := strings.Cut(flags[:len(flags)-len(rest)], "-"); strings.Contains(on+off, "s") {
			t.dotAll[last+1] = !strings.Contains(off, "s")
		}
		if strings.HasPrefix(rest, ")") { // they hold for the rest of the outer group
			t.dotAll[last] = t.dotAll[last+1]
		}
		return "(?", 2
	}
	t.captures++
	t.groups, t.numbers[`\`+strconv.Itoa(t.captures)] = append(t.groups, group{op: syntax.OpCapture, number: t.captures}), t.captures
	return "(", used
}

func (t *translation) escape(s string) (string, int) {
	braced := 2
	if strings.HasPrefix(s[2:], "{") {
		braced = max(2, through(s, "}"))
	}
	switch c := s[1]; {
	case c == 'x' || c == 'u' && braced > 2:
		return `\x` + s[2:braced], braced
	case c == 'u' && len(s) >= 6:
		if len(s) >= 12 && s[6:8] == `\u` {
			high, _ := strconv.ParseUint(s[2:6], 16, 16)
			low, _ := strconv.ParseUint(s[8:12], 16, 16)
			if r := utf16.DecodeRune(rune(high), rune(low)); r > 0xFFFF {
				return string(r), 12
			}
		}
		return `\x{` + s[2:6] + `}`, 6
	case c == 'c' && len(s) >= 3:
		return `\x{` + strconv.FormatInt(int64(s[2]%32), 16) + `}`, 3
	case c == 's' || c == 'S':
		return t.class(spaces, c == 'S'), 2
	case c == 'b' && t.inClass:
		return `\x08`, 2
	case c == 'Z':
		return `\z`, 2
	case c == 'Q' && !t.inClass:
		literal, _, closed := strings.Cut(s, `\E`)
		if closed {
			literal += `\E`
		}
		return literal, len(literal)
	case !t.inClass && (c >= '1' && c <= '9' || c == 'k'):
		used := len(s) - len(strings.TrimLeft(s[1:], "0123456789"))
		if c == 'k' {
			used = max(2, through(s, ">"))
		}
		t.groups, t.advanced, t.backtracks = append(t.groups, group{op: OpBackreference, reference: s[:used]}), true, true
		return "()", used
	case c == 'p' || c == 'P':
		t.advanced = true
		name := s[2:braced]
		for _, prefix := range []string{"{Script=", "{sc=", "{General_Category=", "{gc="} {
			name = strings.Replace(name, prefix, "{", 1)
		}
		if members := binaryProperty(strings.Trim(name, "{}")); members != "" {
			return t.class(members, c == 'P'), braced
		}
		return s[:2] + name, braced
	case c == 'b' || c == 'B':
		t.advanced = true
	case c >= 0x80:
		return "", 1
	}
	return s[:2], 2
}

// class spells a set of characters or its complement, inside another class or alone.
func (t *translation) class(members string, negated bool) string {
	switch {
	case !t.inClass && negated:
		return "[^" + members + "]"
	case !t.inClass:
		return "[" + members + "]"
	case !negated:
		return members
	}
	complement, _ := syntax.Parse("[^"+members+"]", syntax.Perl) // the members are this package's own
	var out strings.Builder
	for i := 0; i < len(complement.Rune); i += 2 {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, complement.Rune[i], complement.Rune[i+1])
	}
	return out.String()
}

// tree parses the translation, and gives its groups and counts their meaning.
func (t *translation) tree() (*syntax.Regexp, error) {
	root, err := syntax.Parse(t.uncounted.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	counts := t.counts
	var restore func(*syntax.Regexp)
	restore = func(re *syntax.Regexp) {
		for _, sub := range re.Sub {
			restore(sub)
		}
		switch {
		case re.Op == syntax.OpRepeat && len(counts) == 0, re.Cap > len(t.groups): // Go's parser saw one that this did not
			err = errors.New("a group's name or a class is malformed")
		case re.Op == syntax.OpRepeat:
			if re.Min, re.Max = counts[0].least, counts[0].most; re.Max >= 0 && re.Min > re.Max {
				err = fmt.Errorf("%s is out of order", counts[0].text)
			}
			counts = counts[1:]
		case re.Op == syntax.OpCapture:
			g := t.groups[re.Cap-1]
			if re.Op, re.Cap = g.op, g.number; g.op == OpBackreference {
				if re.Cap = t.numbers[g.reference]; re.Cap == 0 {
					err = fmt.Errorf("%s must refer to exactly one group", g.reference)
				}
			}
		}
	}
	restore(root)
	return root, err
}
