package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/text"
)

// Screen is the terminal that a report is laid out for.
type Screen struct {
	// Width is in columns. Zero is unknown.
	Width  int
	Colour bool
}

// Prose is wrapped to the screen, within these.
const narrowest, widest = 40, 100

// The styles, as parameters of a terminal's escape sequence.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "36"
)

// Terminal is the report for a person at a terminal. Only its own headings and titles begin in the first column.
func (r *Report) Terminal(screen Screen) string {
	p := &page{Screen: screen}
	if p.Width == 0 {
		p.Width = 80
	}
	p.Width = min(max(p.Width, narrowest), widest)
	p.verdict(r)
	if r.summary != "" {
		p.blank()
		p.prose("  ", plain, clip(r.summary, longestProse))
	}
	for i, f := range r.findings {
		p.finding(i+1, f)
	}
	p.briefly("Unverified", r.unverified)
	p.briefly("Rejected", r.rejected)
	asIs := func(s string) string { return s }
	p.section("Not covered", r.coverage.lines(asIs, asIs))
	for _, other := range r.others {
		p.section(text.Line(other.name, 60), strings.Split(display.Result([]byte(other.value.Raw)), "\n"))
	}
	p.section(r.latestCheckpoints())
	// A long report scrolls its top out of sight.
	if len(p.lines) > 24 {
		p.verdict(r)
	}
	return strings.Join(p.lines, "\n") + "\n"
}

type page struct {
	Screen
	lines []string
}

func (p *page) blank() { p.lines = append(p.lines, "") }

func (p *page) paint(style, s string) string {
	if !p.Colour || style == plain || s == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func (p *page) verdict(r *Report) {
	p.blank()
	p.lines = append(p.lines, p.paint(bold, r.verdict()))
	p.prose("", plain, r.counts())
	p.prose("", yellow, strings.Join(r.caveats(), "\n"))
}

func (p *page) finding(number int, f finding) {
	label := fmt.Sprintf("%d. ", number)
	indent := strings.Repeat(" ", len(label))
	p.blank()
	p.lines = append(p.lines, label+p.tag(f))
	p.prose(indent, bold, f.title)
	for _, line := range f.code() {
		p.lines = append(p.lines, indent+p.paint(faint, "│ ")+strings.ReplaceAll(line, "\t", "    "))
	}
	for _, remark := range f.remarks() {
		p.prose(indent, plain, joinFilled(": ", remark.label, remark.text))
	}
}

func (p *page) tag(f finding) string {
	style := []string{bold, bold, yellow, red, red}[f.severity.rank()]
	return joinFilled("  ", p.paint(style, f.severity.label()), f.kind, p.paint(cyan, f.place()))
}

func (p *page) briefly(heading string, findings []finding) {
	if len(findings) == 0 {
		return
	}
	p.lines = append(p.lines, "", p.paint(bold, heading))
	shown, rest := first(findings, mostListed)
	for _, f := range shown {
		p.lines = append(p.lines, "  "+p.tag(f))
		p.prose("    ", plain, f.title)
		p.prose("    ", faint, text.Line(f.reason, longestReason))
	}
	if len(rest) > 0 {
		p.prose("  ", plain, leftOut(len(rest)))
	}
}

func (p *page) section(heading string, lines []string) {
	if len(lines) > 0 {
		p.lines = append(p.lines, "", p.paint(bold, heading))
		p.prose("  ", plain, strings.Join(lines, "\n"))
	}
}

// prose adds text, made printable and wrapped between words. Each of its lines keeps its own indentation.
func (p *page) prose(indent, style, s string) {
	for line := range strings.Lines(text.Printable(s)) {
		margin := indent + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		row, used := "", len(margin)
		for word := range strings.FieldsSeq(line) {
			width := utf8.RuneCountInString(word)
			if row != "" && used+width > p.Width {
				p.lines, row, used = append(p.lines, margin+p.paint(style, row)), "", len(margin)
			}
			row, used = joinFilled(" ", row, word), used+width+1
		}
		p.lines = append(p.lines, strings.TrimRight(margin+p.paint(style, row), " \t"))
	}
}
