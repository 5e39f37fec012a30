package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"odw-wasm/hostbridge/bundles"
	"odw-wasm/scripts/pinned"
)

// These are what ODW-JS (commit 972bb98) took to be imported and set up inside
// OpenCode 1.19.5 on two cores, in milliseconds. It is not on npm, so it is not timed again.
const recordedPeerStart, recordedPeerCPU = 44, 30

// stopwatch is a plugin that does with ours what OpenCode does, and times it. Whole starts
// of OpenCode differ from each other by far more than any plugin takes.
const stopwatch = `import { writeFileSync } from "node:fs";
export default { id: "stopwatch", async server(input) {
  const times = {};
  async function time(name, work) {
    const [began, used] = [performance.now(), process.cpuUsage()];
    await work();
    const { user, system } = process.cpuUsage(used);
    Object.assign(times, { [name]: performance.now() - began, [name + " CPU"]: (user + system) / 1000 });
  }
  let hooks;
  const prompt = () => hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text: "why does the release workflow fail?" }] });
  await time("start", async () => {
    hooks = await (await import("../timed/odw-wasm.js")).default.server(input);
    await hooks.config({});
  });
  await time("first", prompt);
  await time("later", prompt);
  writeFileSync("times.json", JSON.stringify(times));
  return {};
} };`

func openCode(b *bench) error {
	program, err := pinned.Host("opencode")
	if err != nil {
		return err
	}
	home, err := b.openCodeHome()
	if err != nil {
		return err
	}
	times, report := map[string][]float64{}, filepath.Join(home, "project", "times.json")
	for round := -1; round < b.rounds; round++ {
		host := command(home, program, "debug", "config")
		for _, feature := range []string{"MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS"} {
			host.Env = append(host.Env, "OPENCODE_DISABLE_"+feature+"=1")
		}
		if _, err := timed(host); err != nil {
			return err
		}
		var once map[string]float64
		written, err := os.ReadFile(report)
		if err := errors.Join(err, json.Unmarshal(written, &once), os.Remove(report)); err != nil {
			return fmt.Errorf("the plugin did not load: %w", err)
		}
		for name, took := range once {
			if round >= 0 {
				times[name] = append(times[name], took)
			}
		}
	}
	b.add(row{work: "added to OpenCode's start", unit: "ms", ours: median(times["start"]), against: "ODW-JS (recorded)", theirs: recordedPeerStart, must: 1.0 / 3, aim: 0.1})
	b.add(row{work: "the same, in CPU time", unit: "ms", ours: median(times["start CPU"]), against: "ODW-JS (recorded)", theirs: recordedPeerCPU})
	b.add(row{work: "added to OpenCode's first prompt", unit: "ms", ours: median(times["first"])})
	b.add(row{work: "the same, in CPU time", unit: "ms", ours: median(times["first CPU"])})
	b.add(row{work: "added to a later prompt", unit: "ms", ours: median(times["later"])})
	return nil
}

func (b *bench) openCodeHome() (string, error) {
	home, err := b.home("")
	if err != nil {
		return "", err
	}
	plugin, err := bundles.OpenCode(b.binary)
	files := map[string][]byte{
		"plugins/stopwatch.js": []byte(stopwatch),
		// With these, OpenCode asks no registry for its plugin package.
		"node_modules/.keep": nil,
		"package-lock.json":  []byte(`{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`),
	}
	for name, content := range plugin {
		files["timed/"+name] = content
	}
	for name, content := range files {
		path := filepath.Join(home, ".config", "opencode", name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	}
	return home, err
}
