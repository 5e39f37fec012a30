package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
)

// finding is an entry of a result's list. Any part but the title may be missing.
type finding struct {
	// file has forward slashes, and is relative to the project if it lies there.
	file     string
	line     int
	severity Severity

	title, kind, evidence, quote, fix, reason string
	// others are the fields that its workflow adds.
	others []field
}

func isFinding(value gjson.Result) bool {
	return value.IsObject() && value.Get("title").Type == gjson.String && (value.Get("file").Exists() || value.Get("severity").Exists())
}

func readFinding(value gjson.Result, project string) (f finding) {
	if !value.IsObject() {
		return finding{title: cmp.Or(text.Line(value.String(), longestTitle), untitled)}
	}
	prose := map[string]*string{"title": &f.title, "kind": &f.kind, "evidence": &f.evidence, "quote": &f.quote, "fix": &f.fix, "reason": &f.reason}
	for name, part := range value.ForEach {
		switch into := prose[name.Str]; {
		case strings.TrimSpace(part.String()) == "":
		case into != nil:
			*into = part.String()
		case name.Str == "file":
			f.file = inProject(project, part.String())
		case name.Str == "line":
			f.line = lineNumber(part.String())
		case name.Str == "severity":
			f.severity = Severity(strings.ToLower(text.Line(part.String(), 24)))
		default:
			f.others = append(f.others, field{name.Str, part})
		}
	}
	f.title, f.kind = cmp.Or(text.Line(f.title, longestTitle), untitled), text.Line(f.kind, 60)
	return f
}

const (
	untitled     = "(no title)"
	longestTitle = 300
	longestProse = 4000
	// A quote is cut at so many lines, and each of them at so many characters.
	mostQuotedLines   = 20
	longestQuotedLine = 240
)

func inProject(project, file string) string {
	if name, inside := paths.Within(project, file); inside && filepath.IsAbs(file) {
		return name
	}
	return filepath.ToSlash(filepath.Clean(file))
}

// lineNumber reads 12, "12", "L12" and "12-15" alike. Anything else is zero.
func lineNumber(written string) int {
	digits := strings.TrimLeft(strings.ToLower(written), "lines ")
	if end := strings.IndexFunc(digits, func(r rune) bool { return !unicode.IsDigit(r) }); end >= 0 {
		digits = digits[:end]
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(number)
}

// place is "file:line" as one printable line, or as much of it as is known.
func (f finding) place() string {
	if f.file == "" || f.line == 0 {
		return text.Line(f.file, longestTitle)
	}
	return fmt.Sprintf("%s:%d", text.Line(f.file, longestTitle), f.line)
}

// code is the quote as printable lines, without the indentation that they share.
func (f finding) code() (lines []string) {
	var shared string
	for line := range strings.Lines(text.Printable(f.quote)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if lines == nil {
			shared = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		for line != "" && !strings.HasPrefix(line, shared) {
			shared = shared[:len(shared)-1]
		}
		if lines != nil || line != "" {
			lines = append(lines, line)
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	if len(lines) > mostQuotedLines {
		lines = append(lines[:mostQuotedLines], "…")
	}
	for i, line := range lines {
		lines[i] = clip(strings.TrimPrefix(line, shared), longestQuotedLine)
	}
	return lines
}

// remark is a paragraph about a finding. Its evidence has no label.
type remark struct{ label, text string }

// remarks are all that is said of a finding below its title and code, as printable text.
func (f finding) remarks() (remarks []remark) {
	all := []remark{{"", f.evidence}, {"Reason", f.reason}, {"Fix", f.fix}}
	for _, other := range f.others {
		said := other.value.String()
		if list := other.value.Array(); other.value.IsArray() && !slices.ContainsFunc(list, func(item gjson.Result) bool { return item.Type == gjson.JSON }) {
			var items []string
			for _, item := range list {
				items = append(items, item.String())
			}
			said = strings.Join(items, "; ")
		}
		label := text.Line(other.name, 60)
		if label == "also" {
			label = "Also reported as"
		}
		all = append(all, remark{label, said})
	}
	for _, r := range all {
		if r.text != "" {
			remarks = append(remarks, remark{r.label, clip(strings.TrimSpace(text.Printable(r.text)), longestProse)})
		}
	}
	return remarks
}

// clip cuts text to at most width characters.
func clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return s
}
