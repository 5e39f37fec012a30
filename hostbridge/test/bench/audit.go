package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/providertest"
	"odw-wasm/scripts/pinned"
)

// audit runs the built-in audit as a whole job: on two real repositories with no flag, and on a very large one.
func audit(b *bench) error {
	wazero, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	if err != nil {
		return err
	}
	packages, err := pinned.NPM("audited", []string{"eslint@9.0.0"})
	if err != nil {
		return err
	}
	return errors.Join(
		b.auditRepository("wazero", strings.TrimSpace(string(wazero)), ".go"),
		b.auditRepository("ESLint", filepath.Join(packages, "node_modules", "eslint"), ".js"),
		b.auditHuge(),
	)
}

func (b *bench) auditRepository(name, source, ending string) error {
	mock := newAuditor()
	defer mock.Close()
	home, err := b.home(mock.auditorConfig())
	if err != nil {
		return err
	}
	project := filepath.Join(home, "project")
	if err := os.CopyFS(project, os.DirFS(source)); err != nil {
		return err
	}
	planted, err := plant(project, ending)
	if err != nil {
		return err
	}
	whole, err := timed(command(home, b.binary, "run", "audit", "--json"))
	if err != nil {
		return err
	}
	run := gjson.ParseBytes(whole.stdout)
	reported := 0
	for _, finding := range run.Get("result.findings").Array() {
		if place := fmt.Sprintf("%s:%d", finding.Get("file").Str, finding.Get("line").Int()); planted[place] {
			reported, planted[place] = reported+1, false
		}
	}
	work, cost := "Audit of "+name, run.Get("usage.costUSD").Num
	b.add(row{work: work + ", faults reported at their line", ours: float64(reported), against: "planted", theirs: float64(len(planted)), must: 1, more: true})
	b.add(row{work: work + ", true and distinct findings", ours: float64(reported), against: "all", theirs: run.Get("result.findings.#").Num, must: 1, more: true})
	b.add(row{work: work + ", cost", unit: "USD", ours: cost})
	b.add(row{work: work + ", time", unit: "ms", ours: whole.milliseconds})

	// It exits with 4, since it pauses.
	third, _ := command(home, b.binary, "run", "audit", "--json", "--max-cost", strconv.FormatFloat(cost/3, 'f', 2, 64)).Output()
	b.add(row{work: work + ", findings at a third of its cost", ours: gjson.GetBytes(third, "soFar.#").Num, must: 1, more: true})
	return nil
}

// plant puts a fault in one source file of 12, and a decoy in one of 24. It returns the faults' places.
func plant(project, ending string) (planted map[string]bool, err error) {
	planted, count := map[string]bool{}, 0
	return planted, fs.WalkDir(os.DirFS(project), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"testdata", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		} else if err != nil || filepath.Ext(name) != ending {
			return err
		}
		content, err := os.ReadFile(filepath.Join(project, name))
		if count++; err != nil || count%12 != 0 && count%24 != 6 || strings.Contains(string(content), "DO NOT EDIT") {
			return err
		}
		lines, call := strings.Split(string(content), "\n"), plantedDecoy
		at := len(lines) * (count%7 + 1) / 8
		if count%12 == 0 {
			call, planted[fmt.Sprintf("%s:%d", name, at+1)] = plantedFault, true
		}
		return os.WriteFile(filepath.Join(project, name), []byte(strings.Join(slices.Insert(lines, at, "\t"+call+")"), "\n")), 0o600)
	})
}

func (b *bench) auditHuge() error {
	first := sync.OnceValue(time.Now)
	mock := newModel(func(providertest.Request) providertest.Response {
		first()
		return providertest.Response{Text: `{"findings": []}`}
	})
	defer mock.Close()
	home, err := b.home(mock.config())
	if err != nil {
		return err
	}
	files := map[string]string{}
	for i := range 20_000 {
		files[fmt.Sprintf("src/d%d/f%d.js", i%200, i)] = repeat(128, fmt.Sprintf("export function handle#(request) {\n  return send(query(request.id, %d));\n}\n", i), "\n")
	}
	if err := writeProject(home, files); err != nil {
		return err
	}
	began := time.Now()
	whole, err := timed(command(home, b.binary, "run", "audit", "--max-agents", "100000", "--max-tokens", "10000000000"))
	if err != nil {
		return err
	}
	const work = "Audit of 20,000 files, 200 MB"
	b.add(row{work: work + ", first request", unit: "ms", ours: milliseconds(first().Sub(began)), must: 5000})
	b.add(row{work: work + ", memory", unit: "MB", ours: whole.megabytes, must: 500})
	b.add(row{work: work + ", time", unit: "ms", ours: whole.milliseconds})
	return nil
}
