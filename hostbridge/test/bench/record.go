package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// recording times what the record of changes adds to a command, and diff and undo, in a repository of 10,000 files.
func recording(b *bench) error {
	const commands, together, edits = 20, 64, 1000
	files := map[string]string{
		"commands.js": `for (let i = 0; i < args; i++) await tools.run_bash("echo done")`,
		"together.js": `await parallel(Array.from({ length: args }, (_, i) => () => tools.run_bash("echo " + i)))`,
		"edits.js":    `await parallel(Array.from({ length: args }, (_, i) => () => tools.edit_file("src/d" + i % 200 + "/f" + i + ".js", "first", "edited")))`,
	}
	for i := range 10_000 {
		files[fmt.Sprintf("src/d%d/f%d.js", i%200, i)] = "// first\n" + repeat(40, fmt.Sprintf("export const value# = %d;", i), "\n")
	}
	home, err := b.repository("{}", files)
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // or the commit counts as still being written
	run := func(script string, count int) func() (sample, error) {
		return b.odw(home, "run", script, "--args", fmt.Sprint(count), "--allow", "write,shell")
	}
	forgetful := func() (sample, error) {
		for _, name := range []string{"blob-sizes", "sandbox-trial", "secret-history"} {
			if err := os.RemoveAll(filepath.Join(home, ".odw-wasm", "cache", name)); err != nil {
				return sample{}, err
			}
		}
		return run("commands.js", 1)()
	}
	bare := func(program string, args ...string) job {
		return func() (sample, error) { return timed(command(home, filepath.Join(home, "bin", program), args...)) }
	}
	// The figures are differences between runs, which vary more than the runs do.
	medians, err := race(3*b.rounds, run("commands.js", 0), run("commands.js", 1), run("commands.js", 1+commands),
		bare("git", "status", "--short"), forgetful, bare("bash", "-c", "echo done"), run("together.js", together))
	if err != nil {
		return err
	}
	none, one, many, allowed := medians[0].milliseconds, medians[1].milliseconds, medians[2].milliseconds, 30+2*medians[3].milliseconds
	itself := medians[5].milliseconds
	const against = "30 ms + 2 × git status"
	b.add(row{work: "Added to a command in 10,000 files", unit: "ms", ours: (many-one)/commands - itself, against: against, theirs: allowed, must: 1, aim: 0.5})
	b.add(row{work: "To each of 64 that start together", unit: "ms", ours: (medians[6].milliseconds-none)/together - itself, against: against, theirs: allowed, must: 1, aim: 0.5})
	b.add(row{work: "To a run's first command there", unit: "ms", ours: one - none - itself, against: against, theirs: allowed, must: 1, aim: 0.5})
	b.add(row{work: "To the first ever, with nothing remembered", unit: "ms", ours: medians[4].milliseconds - none - itself, against: against, theirs: allowed})

	medians, err = race(b.rounds, run("edits.js", edits), b.odw(home, "diff", "last"), b.odw(home, "undo", "last"))
	for i := 0; i < 3 && err == nil; i++ {
		b.add(row{work: []string{"1,000 edits", "Their diff", "Their undo"}[i], unit: "ms", ours: medians[i].milliseconds})
	}
	return err
}
