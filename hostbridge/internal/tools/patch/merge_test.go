package patch

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

const conflict = "(conflict)"

func merge(base, ours, theirs string) string {
	merged, ok := Merge([]byte(base), []byte(ours), []byte(theirs))
	if !ok {
		return conflict
	}
	return string(merged)
}

func TestMergeByLines(t *testing.T) {
	t.Parallel()
	lines := func(words string) string {
		if words == "" || words == conflict {
			return words
		}
		return strings.ReplaceAll(words, " ", "\n") + "\n"
	}
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"apart", "a b c", "A b c", "a b C", "A b C"},
		{"a line after a change", "old", "old USER", "new", "new USER"},
		{"a line before a change", "old", "USER old", "new", "USER new"},
		{"neighbours changed", "a b", "A b", "a B", "A B"},
		{"a line after a deletion", "a run b", "a run USER b", "a b", "a USER b"},
		{"all deleted", "run", "run USER", "", "USER"},
		{"the same change", "a b c d", "A b c D", "A b c d", "A b c D"},
		{"the same change and a line", "new", "old USER", "old", "old USER"},
		{"the same change between lines", "new", "U old V", "old", "U old V"},
		{"the same changes and one between", "a b c", "A B C", "A b C", "A B C"},
		{"the same insertion and a line", "a b", "a x USER b", "a x b", "a x USER b"},
		{"the same one of two deleted", "a x x b", "a x b U", "a x b", "a x b U"},
		{"a block beside a deleted one", "f } g }", "f } g } h }", "f }", "f } h }"},
		{"blocks deleted side by side", "e } f } g }", "e } g }", "e } f }", "e }"},
		{"changes among equal lines", "x x x x x", "x A x x x", "x x x B x", "x A x B x"},

		{"one line changed", "a", "b", "c", conflict},
		{"changed and deleted", "a b c", "a B c", "a c", conflict},
		{"deletions that overlap", "a b c d", "a d", "a b d", conflict},
		{"insertions at one point", "a b", "a x b", "a y b", conflict},
		{"two new files", "", "x", "y", conflict},
		{"insertions that end alike", "a", "a f{ }", "a }", conflict},
		{"a line inside a change", "a b", "a USER b", "A B", conflict},
		{"a line inside a deleted block", "f } g }", "f } g USER }", "f }", conflict},
		{"either of two deleted", "x x", "x Y", "x", conflict},
		{"a line on either side of a deletion", "x x", "x x U x", "x", conflict},
		{"either of two changed", "x", "x x", "y", conflict},
		{"either of two moved", "a b", "b a", "b", conflict},
		{"either of two moved, and the other deleted", "a b", "b a", "a", conflict},
		{"once or twice", "a b", "a x b", "a x B", conflict},
	} {
		base, ours, theirs, want := lines(c.base), lines(c.ours), lines(c.theirs), lines(c.want)
		if got, swapped := merge(base, ours, theirs), merge(base, theirs, ours); got != want || swapped != want {
			t.Errorf("%s: got %q, and %q with the sides swapped; want %q", c.name, got, swapped, want)
		}
	}
}

func TestMergeKeepsBytes(t *testing.T) {
	t.Parallel()
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	le, be := utf16(unicode.LittleEndian), utf16(unicode.BigEndian)
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"mixed endings", "a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\n", "A\r\nb\nC\n"},
		{"Latin-1", "\xE9\nb\n", "\xE9\nb\n\xFC\n", "\xE8\nb\n", "\xE8\nb\n\xFC\n"},
		{"no final newline", "old", "old\nUSER", "new", "new\nUSER"},
		{"no final newline, CRLF", "old", "old\r\nUSER\r\n", "new", "new\r\nUSER\r\n"},
		{"our last line keeps its newline", "new\n", "new\nUSER\n", "old", "old\nUSER\n"},
		{"their final newline goes", "a\nb\n", "A\nb\n", "a\nb", "A\nb"},
		{"a line after the mark", "\uFEFFold\n", "\uFEFFUSER\nold\n", "\uFEFFnew\n", "\uFEFFUSER\nnew\n"},
		{"the mark stays first", "a\n", "\uFEFFa\n", "top\na\n", "\uFEFFtop\na\n"},
		{"UTF-16LE", le("\u0A0A\r\nb"), le("\u0A0A\r\nb\r\n😀"), le("x\r\nB"), le("x\r\nB\r\n😀")},
		{"UTF-16BE", be("a\nb\n"), be("A\nb\n"), be("a\nB\n"), be("A\nB\n")},
		{"broken UTF-16", le("a\nb\n") + "\x00\xD8", le("A\nb\n") + "\x00\xD8", le("a\nB\n") + "\x00\xD8", conflict},
		{"another encoding", le("a\nb\n"), be("a\nb\n"), le("a\nB\n"), conflict},
		{"binary", "a\n\x00\nb\n", "A\n\x00\nb\n", "a\n\x00\nB\n", conflict},
		{"binary, changed on one side", "\x00a", "\x00a", "\x00b", "\x00b"},
	} {
		got := merge(c.base, c.ours, c.theirs)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		} else if back := merge(c.theirs, got, c.base); got != conflict && back != c.ours {
			t.Errorf("%s: merged back, it is %q", c.name, back)
		}
	}
}

func TestChangesToDifferentLinesMergeAndComeBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		var base, want string
		var sides [2]string
		for i := range rapid.IntRange(1, 300).Draw(t, "lines") {
			old := fmt.Sprint("line ", i, ending)
			side := rapid.IntRange(0, 1).Draw(t, "side")
			changed := rapid.SampledFrom([]string{old, old, "new " + old, "one " + old + "two " + old}).Draw(t, "change")
			base, want, sides[side], sides[1-side] = base+old, want+changed, sides[side]+changed, sides[1-side]+old
		}
		if rapid.Bool().Draw(t, "unended") {
			for _, text := range []*string{&base, &want, &sides[0], &sides[1]} {
				*text = strings.TrimSuffix(*text, ending)
			}
		}
		if got := merge(base, sides[0], sides[1]); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if back := merge(sides[1], want, base); back != sides[0] {
			t.Fatalf("merged back, it is %q", back)
		}
	})
}

// checkMerge holds a merge of any three texts to what must always be true.
func checkMerge(t rapid.TB, base, ours, theirs string) {
	merged := merge(base, ours, theirs)
	if merged == conflict {
		return
	}
	for _, text := range []string{base, ours, theirs} {
		// These have no lines that count could follow.
		if strings.HasPrefix(text, "\xFF\xFE") || strings.HasPrefix(text, "\xFE\xFF") || strings.LastIndex(text, byteOrderMark) > 0 {
			return
		}
	}
	count := func(text string) map[string]int {
		counts := map[string]int{}
		for l := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
			counts[strings.TrimRight(l, "\r\n")]++
		}
		return counts
	}
	b, o, h, m := count(base), count(ours), count(theirs), count(merged)
	for _, side := range []map[string]int{o, h, m} {
		for l := range side {
			if b[l] == 0 && m[l] < max(o[l], h[l]) || m[l] > o[l]+h[l] || m[l] < o[l]+h[l]-b[l]-min(o[l], h[l]) {
				t.Fatalf("%q, %q and %q give %q, which has %q %d times", base, ours, theirs, merged, l, m[l])
			}
		}
	}
	var lines table
	if _, shared, _ := lines.merge(lines.read([]byte(base), []byte(ours), []byte(theirs))); !shared && ours != theirs {
		if back := merge(theirs, merged, base); back != ours && back != conflict {
			t.Fatalf("%q, %q and %q give %q, and merged back %q", base, ours, theirs, merged, back)
		}
	}
}

// revise makes a few edits with lines that repeat.
func revise(t *rapid.T, text string) string {
	lines := slices.Collect(strings.Lines(text))
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		at := rapid.IntRange(0, len(lines)).Draw(t, "at")
		end := min(len(lines), at+rapid.IntRange(0, 2).Draw(t, "removed"))
		lines = slices.Replace(lines, at, end, rapid.SliceOfN(someLine, 0, 3).Draw(t, "added")...)
	}
	if text = strings.Join(lines, ""); rapid.IntRange(0, 5).Draw(t, "unended") == 5 {
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

var (
	someLine = rapid.SampledFrom([]string{"a\n", "b\n", "}\n", "\n", "c\r\n", "\xE9 \n", "-- d\n", "\\ e\n", "\tf\n"})
	someText = rapid.Map(rapid.SliceOfN(someLine, 0, 40), func(lines []string) string { return strings.Join(lines, "") })
)

func TestNoLineIsLostAmongRepeatedOnes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			base := revise(t, someText.Draw(t, "base"))
			checkMerge(t, base, revise(t, base), revise(t, base))
		}
	})
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc", "a\nb\nc\nd", "A\nb\nC")
	f.Add("x\r\nx\r\n}\r\n", "x\r\n}\r\n\r\n", "\uFEFFx\r\nx\r\ny\r\n}\r\n")
	f.Add("\xFF\xFEa\x00\n\x00b\x00", "\xFF\xFEA\x00\n\x00b\x00", "\xFF\xFEa\x00\n\x00B\x00")
	f.Add("1", "1\n0", "\r\n")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) { checkMerge(t, base, ours, theirs) })
}

func TestDiffTurnsOneTextIntoTheOther(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		kinds := 1 << random.IntN(12)
		text := func() []line {
			lines := make([]line, random.IntN(1<<random.IntN(12)))
			for i := range lines {
				lines[i] = line(random.IntN(kinds))
			}
			return lines
		}
		a, b := text(), text()
		var got []line
		done := 0
		for _, h := range diff(a, b) {
			got, done = append(append(got, a[done:h.start]...), b[h.newStart:h.newEnd]...), h.end
		}
		if !slices.Equal(append(got, a[done:]...), b) {
			t.Fatalf("%v does not become %v", a, b)
		}
	})
}

// manyChanges returns a text, two revisions that each delete or move one line in 50, and their merge.
func manyChanges(count, kinds int) (base, ours, theirs, want []byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for range count / 50 {
		var block [50][]byte
		for i := range block {
			block[i] = fmt.Appendf(nil, "line %d\n", random.IntN(kinds))
		}
		top, bottom := bytes.Join(block[:25], nil), bytes.Join(block[25:], nil)
		newTop := bytes.Join(slices.Concat(block[:5], block[6:15], block[5:6], block[15:25]), nil)
		newBottom := bytes.Join(slices.Concat(block[25:35], block[36:]), nil)
		base, want = append(append(base, top...), bottom...), append(append(want, newTop...), newBottom...)
		ours, theirs = append(append(ours, newTop...), bottom...), append(append(theirs, top...), newBottom...)
	}
	return base, ours, theirs, want
}

func TestThousandsOfChangesMerge(t *testing.T) {
	t.Parallel()
	for _, kinds := range []int{1 << 30, 200} {
		base, ours, theirs, want := manyChanges(50_000, kinds)
		if got, ok := Merge(base, ours, theirs); !bytes.Equal(got, want) {
			t.Errorf("with %d kinds of line: %d bytes, %v", kinds, len(got), ok)
		}
	}
}

func TestALongBlockMovesPastAChange(t *testing.T) {
	t.Parallel()
	block := func(name string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintln(name, i)
		}
		return text
	}
	moved, rest := block("moved", 200), block("rest", 500)
	changed := strings.Replace(rest, "rest 250\n", "changed\n", 1)
	if got := merge(moved+rest, rest+moved, moved+changed); got != changed+moved {
		t.Errorf("got %.40q", got)
	}
}

func BenchmarkMerge16MB(b *testing.B) {
	run := func(name string, base, ours, theirs []byte) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Merge(base, ours, theirs)
			}
		})
	}
	base, ours, theirs, _ := manyChanges(1<<20, 1<<30)
	run("distinct", base, ours, theirs)
	base, ours, theirs, _ = manyChanges(2<<20, 200)
	run("repeated", base, ours, theirs)
	random := rand.New(rand.NewPCG(1, 1))
	noise := func() (text []byte) {
		for range 8 << 20 {
			text = append(text, "01"[random.IntN(2)], '\n')
		}
		return text
	}
	run("noise", noise(), noise(), noise())
	blank := bytes.Repeat([]byte("\n"), 8<<20)
	run("blank", slices.Concat(blank, []byte("a\n"), blank), slices.Concat([]byte("b\n"), blank, []byte("a\n"), blank), slices.Concat(blank, []byte("c\n"), blank))
}
