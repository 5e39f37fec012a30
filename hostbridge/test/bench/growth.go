package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// slack is how much faster than its input a cost may grow before it misses its aim.
const slack = 1.3

// job is one timed piece of work.
type job = func() (sample, error)

// sizes are a small and a large input, counted in some noun.
type sizes struct {
	small, large int
	noun         string
}

func (s sizes) name(size int) string { return humanize.Comma(int64(size)) + " " + s.noun }

func (s sizes) row(work, unit string, small, large float64) row {
	return row{work: work + ", " + s.name(s.large), unit: unit, ours: large, against: s.name(s.small), theirs: small, aim: slack * float64(s.large) / float64(s.small)}
}

// cost is the time that the rows of these suites show.
func (b *bench) cost(s sample) float64 {
	if b.cpu {
		return s.cpu
	}
	return s.milliseconds
}

// step is a job with the name of its row.
type step struct {
	work string
	job  job
}

// each adds a row for each step.
func (b *bench) each(steps ...step) error {
	for _, step := range steps {
		medians, err := race(b.rounds, step.job)
		if err != nil {
			return fmt.Errorf("%s: %w", step.work, err)
		}
		b.add(row{work: step.work, unit: "ms", ours: b.cost(medians[0])})
	}
	return nil
}

// grow prepares the same steps at both sizes, and adds a row for each with the ratio of its times.
func (b *bench) grow(s sizes, prepare func(size int) ([]step, error)) error {
	small, err := prepare(s.small)
	if err != nil {
		return err
	}
	large, err := prepare(s.large)
	if err != nil {
		return err
	}
	for i, step := range small {
		medians, err := race(b.rounds, step.job, large[i].job)
		if err != nil {
			return fmt.Errorf("%s: %w", step.work, err)
		}
		b.add(s.row(step.work, "ms", b.cost(medians[0]), b.cost(medians[1])))
	}
	return nil
}

// odw is a command of the binary, which must succeed.
func (b *bench) odw(home string, args ...string) job {
	return func() (sample, error) { return timed(command(home, b.binary, args...)) }
}

// fed is the same with standard input.
func (b *bench) fed(home, input string, args ...string) job {
	return func() (sample, error) {
		cmd := command(home, b.binary, args...)
		cmd.Stdin = strings.NewReader(input)
		return timed(cmd)
	}
}

// writeProject writes files, by name, into a scratch home's project.
func writeProject(home string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(home, "project", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// repeat joins copies of a text, each with its number in place of every #.
func repeat(count int, text, separator string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "#", strconv.Itoa(i))
	}
	return strings.Join(copies, separator)
}

// prose is a pasted text of so many kilobytes, in which words that can trigger a workflow abound.
func prose(kilobytes int) string {
	words := strings.Fields("the a workflow run fails when I use `go test` in src/main.go, and \"ultracode\" isn't naïve. Why? 日本語 deep research of it")
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // It is meant to repeat.
	var text strings.Builder
	for text.Len() < kilobytes*1000 {
		text.WriteString(words[random.IntN(len(words))] + string("       \n"[random.IntN(8)]))
	}
	return text.String()
}

// form is a schema of so many fields, and a value that fits it. Each title makes another schema.
func form(fields int, title string) (schema, value string) {
	const field = `"f#":{"type":"object","required":["level"],"properties":{"level":{"enum":["low","high"]},"line":{"type":["integer","null"],"minimum":1},` +
		`"tags":{"type":"array","items":{"type":"string","maxLength":40}}}}`
	return fmt.Sprintf(`{"title":%q,"type":"object","properties":{%s},"required":[%s]}`, title, repeat(fields, field, ","), repeat(fields, `"f#"`, ",")),
		"{" + repeat(fields, `"f#":{"level":"low","line":1#,"tags":["auth","input #"]}`, ",") + "}"
}

// listing is a provider's list of so many models, as a large router gives it.
func listing(models int) string {
	return `{"data":[` + repeat(models, `{"id":"maker-#/model-#","name":"Model #","description":"`+strings.Repeat("A model for many tasks. ", 20)+`",`+
		`"context_length":128000,"architecture":{"input_modalities":["text","image"]},"pricing":{"prompt":"0.000001","completion":"0.000004"},`+
		`"top_provider":{"max_completion_tokens":16000},"supported_parameters":["tools","reasoning","temperature"]}`, ",") + "]}"
}

// crowded is a config that names so many models, ten to a provider, and a combo for each provider.
func crowded(models int) string {
	provider := `  // Provider #
  "p#": { "adapter": "openai-chat", "baseUrl": "http://127.0.0.1:0/#/v1", "liveModels": false,
    "models": [` + repeat(10, `"model-#"`, ", ") + `],
    "modelContextWindows": {` + repeat(10, `"model-#": 12800#`, ", ") + `} }`
	combo := `  "c#": { "strategy": "failover", "targets": [{ "provider": "p#", "model": "model-1" }, { "provider": "p0", "model": "model-2" }] }`
	return fmt.Sprintf("{\n\"providers\": {\n%s\n},\n\"combos\": {\n%s\n},\n\"models\": { \"default\": \"combo/c1\" }\n}\n", repeat(models/10, provider, ",\n"), repeat(models/10, combo, ",\n"))
}
