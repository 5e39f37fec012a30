package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/hostbridge/version"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type object = map[string]any

// SARIF is the report as a SARIF 2.1.0 log. Its results are the confirmed findings. Unless those
// are all that a real run found, it says that the execution failed, so that no reader closes the alerts that it lacks.
func (r *Report) SARIF() string {
	// An alert is known by its rule too, so a rule for each severity would reopen it whenever a model rated it anew.
	rule := cmp.Or(text.Line(r.run.Name, 60), "workflow")
	root := repositoryOf(r.run.Dir)
	results := []object{}
	for i, fingerprint := range fingerprints(r.findings) {
		f := r.findings[i]
		results = append(results, object{
			"ruleId": rule, "ruleIndex": 0, "level": []string{"warning", "note", "warning", "error", "error"}[f.severity.rank()],
			"message": message(f.plainText()), "locations": []object{f.location(r.run.Dir, root)},
			// GitHub reads no fingerprint of another name.
			"partialFingerprints": object{"primaryLocationLineHash": fingerprint},
			"properties":          object{"severity": f.severity.label()},
		})
	}
	properties := object{"runId": r.run.ID, "status": display.Status(r.run), "tokens": r.run.Usage.Tokens(), "costUSD": r.run.Usage.CostUSD}
	if r.summary != "" {
		properties["summary"] = text.Printable(r.summary)
	}
	var log bytes.Buffer
	encoder := json.NewEncoder(&log)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{ // these are plain values
		"tool": object{"driver": object{"name": "odw-wasm", "version": version.Number, "rules": []object{{
			"id":               rule,
			"shortDescription": message("Finding of the " + rule + " workflow"),
			"fullDescription":  message("A fault that the agents of the " + rule + " workflow reported."),
			"help":             message("A model wrote this finding. Check its evidence against the code before you act on it."),
		}}}},
		"invocations": []object{r.invocation(root)}, "results": results, "properties": properties,
	}}})
	return log.String()
}

// invocation tells of all that is no alert: why the run fell short, what it could not verify and what it did not read.
func (r *Report) invocation(root string) object {
	faults := r.caveats()
	if r.run.Result != nil && !r.listed {
		faults = append(faults, "The result has no list of findings.")
	}
	notifications := []object{}
	for _, fault := range append(faults, r.causes()...) {
		notifications = append(notifications, object{"level": "error", "message": message(fault)})
	}
	for _, f := range r.unverified {
		notifications = append(notifications, object{"level": "warning", "message": message("Unverified: " + f.plainText()), "locations": []object{f.location(r.run.Dir, root)}})
	}
	asIs := func(s string) string { return s }
	for _, line := range r.coverage.lines(asIs, asIs) {
		notifications = append(notifications, object{"level": "note", "message": message("Not covered: " + line)})
	}
	return object{"executionSuccessful": r.run.Status == runs.Completed && faults == nil, "toolExecutionNotifications": notifications}
}

// plainText is a finding as plain text.
func (f finding) plainText() string {
	parts := []string{f.title}
	for _, remark := range f.remarks() {
		parts = append(parts, joinFilled(": ", remark.label, remark.text))
	}
	return strings.Join(append(parts, "Severity: "+joinFilled("; kind: ", f.severity.label(), f.kind)), "\n\n")
}

// message keeps text from being read as SARIF's placeholders, {0}, or its links, [text](target).
func message(plain string) object {
	if strings.Contains(plain, "](") {
		plain = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(plain)
	}
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}").Replace(plain)}
}

// location is relative to the repository's root. GitHub refuses a whole log for one result
// without a place, so a finding with no file is at the project's folder, and one with no line at the first.
func (f finding) location(project, root string) object {
	file := filepath.FromSlash(f.file)
	if !filepath.IsAbs(file) {
		file = filepath.Join(project, file)
	}
	artifact := object{"uri": "file:///" + escapePath(strings.TrimPrefix(filepath.ToSlash(file), "/"))}
	if name, inside := paths.Within(root, file); inside {
		artifact = object{"uri": escapePath(name), "uriBaseId": "%SRCROOT%"}
	}
	region := object{"startLine": max(f.line, 1)}
	if f.code() != nil && f.line > 0 {
		region["snippet"] = object{"text": clip(text.Printable(f.quote), longestProse)}
	}
	return object{"physicalLocation": object{"artifactLocation": artifact, "region": region}}
}

// escapePath escapes a colon too, which would otherwise end a scheme.
func escapePath(name string) string {
	return strings.NewReplacer("%2F", "/", ":", "%3A").Replace(url.PathEscape(name))
}

// repositoryOf returns the top of the git checkout that holds a project, or else the project.
func repositoryOf(project string) string {
	for dir, below := project, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return project
}

// fingerprints gives each finding an identity that holds from run to run. Findings that
// would share one are told apart by their order in the file.
func fingerprints(findings []finding) []string {
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(findings[a].line, findings[b].line) })
	prints, seen := make([]string, len(findings)), map[string]int{}
	for _, i := range order {
		key := findings[i].file + "\x00" + findings[i].anchor()
		seen[key]++
		digest := sha256.Sum256([]byte(key))
		prints[i] = fmt.Sprintf("%x:%d", digest[:8], seen[key])
	}
	return prints
}

// anchor is what stays the same about a finding: the first line of its code, since a model quotes
// more lines one day and fewer the next, or else the words of its title.
func (f finding) anchor() string {
	if code := f.code(); code != nil {
		return "code " + strings.Join(strings.Fields(code[0]), "")
	}
	words := strings.FieldsFunc(strings.ToLower(f.title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "title " + strings.Join(words, " ")
}
