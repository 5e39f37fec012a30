package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"odw-wasm/hostbridge/test/providertest"
)

const meta = `export const meta = { name: "bench", description: "A benchmark" };` + "\n"

// commands times the commands that read no run and no catalog.
func commands(b *bench) error {
	mock := newModel(func(providertest.Request) providertest.Response {
		return providertest.Response{Text: "```js\n" + meta + "return workflow('audit')\n```"}
	})
	defer mock.Close()
	home, err := b.home(mock.config())
	if err != nil {
		return err
	}
	var steps []step
	for _, line := range []string{
		"--version", "--help", "completion bash", "guide", "workflows", "config path", "token", "trigger workflow: audit src", "check audit", "run demo --dry-run", "doctor",
	} {
		steps = append(steps, step{line, b.odw(home, strings.Fields(line)...)})
	}
	integrate, uninstall := b.odw(home, "integrate", "cursor"), b.odw(home, "uninstall", "cursor")
	return errors.Join(
		b.each(append(steps, step{"integrate cursor", after(uninstall, integrate)}, step{"uninstall cursor", after(integrate, uninstall)})...),
		b.grow(sizes{100, 1000, "KB"}, func(size int) ([]step, error) {
			event, _ := json.Marshal(map[string]string{"hook_event_name": "UserPromptSubmit", "prompt": prose(size)})
			request, _ := json.Marshal(map[string]string{"prompt": prose(size)})
			return []step{{"hook", b.fed(home, string(event), "hook")}, {"call trigger_detect", b.fed(home, string(request), "call", "trigger_detect")}}, nil
		}),
		b.grow(sizes{490, 4900, "lines"}, func(size int) ([]step, error) {
			name := fmt.Sprintf("script-%d.js", size)
			script := meta + repeat(size, "const a# = await agent(`Review part # of ${args}`, { label: 'part #', schema: { ok: 'boolean' } });", "\n")
			return []step{{"check", b.odw(home, "check", name)}}, writeProject(home, map[string]string{name: script})
		}),
		b.grow(sizes{100, 1000, "fields"}, func(size int) ([]step, error) {
			name := fmt.Sprintf("schema-%d.json", size)
			schema, value := form(size, "form")
			return []step{
				{"schema convert", b.fed(home, schema, "schema", "convert", "--target", "openai-strict")},
				{"schema validate", b.fed(home, value, "schema", "validate", name)},
			}, writeProject(home, map[string]string{name: schema})
		}),
		b.bridge(),
		b.planning(mock),
	)
}

// planning times the plan of an audit, which is mostly its rehearsals, in a project with as many saved workflows as files.
func (b *bench) planning(mock *model) error {
	size, homes := sizes{20, 200, "files"}, map[int]string{}
	err := b.grow(size, func(count int) ([]step, error) {
		home, err := b.home(mock.config())
		if err != nil {
			return nil, err
		}
		homes[count] = home
		files := map[string]string{}
		for i := range count {
			files[fmt.Sprintf("part%d/file%d.js", i%30, i)] = repeat(200, "const value# = compute(input, 'text');", "\n")
			files[fmt.Sprintf(".odw/workflows/saved-%d.js", i)] = strings.Replace(meta, "bench", fmt.Sprint("saved-", i), 1) + repeat(50, "await agent('Step #');", "\n")
		}
		return []step{{"plan", b.odw(home, "plan", "audit it")}, {"workflows", b.odw(home, "workflows")}}, writeProject(home, files)
	})
	if err != nil {
		return err
	}
	tools, api, err := b.bothServers(homes[size.small])
	if err != nil {
		return err
	}
	task := object{"prompt": "audit it"}
	return b.each(tools.tool("odw_plan", task), step{"POST /workflows/plan", api.job(func() ([]byte, error) { return api.ask("/workflows/plan", task) })})
}

// after runs one job untimed before another.
func after(before, timed job) job {
	return func() (sample, error) {
		if _, err := before(); err != nil {
			return sample{}, err
		}
		return timed()
	}
}

// catalog times a provider that lists many models, and a config that names as many.
func catalog(b *bench) error {
	models := sizes{200, 2000, "models"}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(strings.Split(r.URL.Path, "/")[1])
		_, _ = w.Write([]byte(listing(size)))
	}))
	defer provider.Close()
	forget := func() (sample, error) { return sample{}, os.RemoveAll(filepath.Join(b.scratch, "cache", "models")) }
	return errors.Join(
		b.grow(models, func(size int) ([]step, error) {
			home, err := b.home(fmt.Sprintf(`{"providers": {"mock": {"adapter": "openai-chat", "baseUrl": "%s/%d"}}, "models": {"default": "mock/maker-7/model-7"}}`, provider.URL, size))
			if err != nil {
				return nil, err
			}
			s, err := b.serve(home, b.binary)
			return []step{
				{"models, fetching the list", after(forget, b.odw(home, "models"))},
				{"models", b.odw(home, "models")},
				{"models --default", b.odw(home, "models", "--default")},
				{"catalog", b.odw(home, "catalog")},
				s.get("/models"), s.get("/v1/models"), s.get("/v1/catalog"),
			}, err
		}),
		b.grow(models, func(size int) ([]step, error) {
			home, err := b.home(crowded(size))
			if err != nil {
				return nil, err
			}
			empty, err := b.home("")
			if err != nil {
				return nil, err
			}
			return []step{
				{"config get", b.odw(home, "config", "get", "models.default")},
				{"config set", after(b.odw(home, "config", "set", "daemon.port", "7001"), b.odw(home, "config", "set", "daemon.port", "7000"))},
				{"config import --dry-run", b.odw(empty, "config", "import", "other.json", "--dry-run")},
				{"models --default from the config", b.odw(home, "models", "--default")},
				{"catalog from the config", b.odw(home, "catalog")},
			}, writeProject(empty, map[string]string{"other.json": crowded(size)})
		}),
	)
}
