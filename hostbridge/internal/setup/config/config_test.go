package config_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/jsonc"

	"odw-wasm/hostbridge/internal/setup/config"
	"odw-wasm/hostbridge/test/hosttest"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func editor(t *testing.T, text string) config.Editor {
	return config.Editor{Module: hosttest.Module(), Path: file(t, text)}
}

func contents(e config.Editor) string {
	data, _ := os.ReadFile(e.Path)
	return string(data)
}

func get(t *testing.T, e config.Editor, key string) string {
	t.Helper()
	loaded, err := config.Load(t.Context(), e.Module, e.Path)
	if err != nil {
		t.Fatal(err)
	}
	value, err := loaded.Get(key)
	if err != nil {
		return err.Error()
	}
	return value.Raw
}

func TestEditsChangeOnlyWhatTheyMust(t *testing.T) {
	t.Parallel()
	const unset = ""
	for _, c := range []struct{ name, before, key, value, after string }{
		{"new file", "", "daemon.port", "1", "{\n  \"daemon\": {\n    \"port\": 1\n  }\n}\n"},
		{"only a comment", "// mine", "modelCacheTtlMs", "1", "// mine\n{\n  \"modelCacheTtlMs\": 1\n}\n"},
		{"replace", `/* a */ {"zeta": [1 ], "daemon": {"port" : 2 /* b */}} // c`, "daemon.port", "1", `/* a */ {"zeta": [1 ], "daemon": {"port" : 1 /* b */}} // c`},
		{"after a comment", "{\n\t\"zeta\": 1 // a, b\n}", "models.default", "vllm/b", "{\n\t\"zeta\": 1, // a, b\n\t\"models\": {\n\t\t\"default\": \"vllm/b\"\n\t}\n}"},
		{"BOM, CRLF, trailing comma", "\uFEFF{\r\n  \"zeta\": 1,\r\n}\r\n", "disabledModels", `["a","b"]`, "\uFEFF{\r\n  \"zeta\": 1,\r\n  \"disabledModels\": [\"a\", \"b\"],\r\n}\r\n"},
		{"one line", `{ "zeta": 1 }`, "models.aliases.v1.5", "vllm/b", `{ "zeta": 1, "models": {"aliases": {"v1.5": "vllm/b"}} }`},
		{"append", `{"safety": {"allow": ["web"]}}`, "safety.allow[1]", "git", `{"safety": {"allow": ["web", "git"]}}`},
		{"digits as text", `{"providers": {"llama.cpp": {"apiKey": "x"}}}`, "providers.llama.cpp.apiKey", "123", `{"providers": {"llama.cpp": {"apiKey": "123"}}}`},
		{"quoted name", `{"providers": {"vllm": {}}}`, `providers["a.b"].baseUrl`, "http://h?a&b", `{"providers": {"vllm": {}, "a.b": {"baseUrl": "http://h?a&b"}}}`},
		{"a cure", `{"daemon": {"port": "x"}}`, "daemon.port", "1", `{"daemon": {"port": 1}}`},
		{"unset a line", "{\n  \"a1\": 1, // a\n  \"budgte\": {}\n}", "budgte", unset, "{\n  \"a1\": 1 // a\n}"},
		{"unset an item", `{"safety": {"allow": ["web", "git"]}}`, "safety.allow[0]", unset, `{"safety": {"allow": ["git"]}}`},
		{"unset the first", `{"a1": 1, "b1": 2}`, "a1", unset, `{"b1": 2}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := editor(t, c.before)
			var err error
			if c.value == unset {
				_, err = e.Unset(t.Context(), c.key)
			} else {
				_, err = e.Set(t.Context(), c.key, c.value)
			}
			if err != nil || contents(e) != c.after {
				t.Errorf("%v\ngot  %q\nwant %q", err, contents(e), c.after)
			}
		})
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	t.Parallel()
	const good = `{"providers": {"vllm": {"models": []}}}`
	for _, c := range []struct{ before, key, value, want string }{
		{good, "providers.vllm.routedToolDiscovery", "eager", `schema_invalid: providers.vllm.routedToolDiscovery: must be one of "auto", "deferred", "direct"`},
		{good, "providers.vllm.modelRoutedToolDiscovery", `{" ": "direct"}`, "schema_invalid: providers.vllm.modelRoutedToolDiscovery: has a blank key"},
		{good, "providers.vllm.colour", "red", "schema_invalid: providers.vllm.colour: is not a setting"},
		{good, "colour.of.it", "red", "schema_invalid: colour: is not a setting"},
		{good, "models.default", "nope/x", "models.default: unknown model nope/x: no provider is named nope"},
		{good, "models", `{"aliases": {"haiku": "vlm/x"}}`, "models.aliases.haiku: unknown model vlm/x; did you mean vllm/x?"},
		{good, "models.fallback", "combo/none", "models.fallback: unknown model combo/none"},
		{`{"providers": {"vllm": {"models": ["big"], "liveModels": false}}}`, "models.planning", "vllm/bgi", "did you mean vllm/big?"},
		{good, "daemon.port", "70000", "from 0 to 65535"},
		{good, "providers.vllm.models.3", "m", "next index is 0"},
		{good, "daemon..port", "1", "is not a key"},
		{`{"providers": {"vllm": {"routedToolDiscovery": 1}}}`, "daemon.port", "1", "schema_invalid: providers.vllm.routedToolDiscovery"},
		{"{\n\"a\" 1}", "daemon.port", "1", "config.json:2: "},
	} {
		e := editor(t, c.before)
		if _, err := e.Set(t.Context(), c.key, c.value); err == nil || !strings.Contains(err.Error(), c.want) || contents(e) != c.before {
			t.Errorf("%s gives %v and %s", c.key, err, contents(e))
		}
	}
}

func TestAnEditSaysWhichModelsMayNotWork(t *testing.T) {
	t.Parallel()
	const before = `{"providers": {"p": {"baseUrl": "http://h", "models": ["org/m"]}}, "models": {"default": "p/m"}}`
	for _, c := range [][3]string{
		{"models.default", "org/m", ""},
		{"models.default", "sonnet", ""},
		{"models.default", "anthropic/m", ""},
		{"models.default", "ollama", ""},
		{"models.default", "qwen3:8b", "models.default: it works only if a provider's model list has that id"},
		{"providers.p.disabled", "true", "models.default: provider p is disabled"},
		{"providers.p", "", "no provider is named p"},
	} {
		e := editor(t, before)
		edit := func() ([]string, error) { return e.Set(t.Context(), c[0], c[1]) }
		if c[1] == "" {
			edit = func() ([]string, error) { return e.Unset(t.Context(), c[0]) }
		}
		if warnings, err := edit(); err != nil || (len(warnings) == 0) != (c[2] == "") || !strings.Contains(fmt.Sprint(warnings), c[2]) {
			t.Errorf("%s %s: %q, %v", c[0], c[1], warnings, err)
		}
	}
}

func TestACommentNeverSwallowsTheConfig(t *testing.T) {
	t.Parallel()
	if got := get(t, editor(t, "// mine\r{\"daemon\": {\"port\": 1}}\r"), "daemon.port"); got != "1" {
		t.Errorf("with CR line ends, the port is %s", got)
	}
	if _, err := config.Load(t.Context(), hosttest.Module(), file(t, `/* mine {"daemon": {"port": 1}}`)); err == nil {
		t.Error("an open comment gives the defaults")
	}
}

func TestRandomEditsKeepValuesAndComments(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		comments := 0
		gap := func() string {
			choice := []string{"", " ", "\n", "\r\n\t", "/* #, } */", " // #, \"\n"}[random.IntN(6)]
			comments += strings.Count(choice, "#")
			return choice
		}
		want := map[string]any{"k0": "m", "k1": "m"}
		e := editor(t, gap()+`{"models": {"aliases": {`+gap()+`"k0": "m"`+gap()+`,`+gap()+`"k1": "m"`+gap()+[]string{"", ","}[random.IntN(2)]+gap()+`}}}`+gap())
		for range 6 {
			before, name := contents(e), fmt.Sprint("k", random.IntN(4))
			var err error
			if want[name] != nil && random.IntN(3) > 0 {
				_, err = e.Unset(t.Context(), "models.aliases."+name)
				delete(want, name)
			} else {
				want[name] = `vllm/a"//b`
				_, err = e.Set(t.Context(), "models.aliases."+name, `vllm/a"//b`)
			}
			var got map[string]map[string]map[string]any
			_ = json.Unmarshal(jsonc.ToJSON([]byte(contents(e))), &got)
			if err != nil || !reflect.DeepEqual(got["models"]["aliases"], want) || strings.Count(contents(e), "#") != comments {
				t.Fatalf("%s of %q gives %q: %v", name, before, contents(e), err)
			}
		}
	}
}

func TestEditsAtOnceAllLastAndKeepTheLink(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege on Windows")
	}
	target := editor(t, "{}")
	link := config.Editor{Module: target.Module, Path: filepath.Join(t.TempDir(), "config.json")}
	if err := os.Symlink(target.Path, link.Path); err != nil || os.Chmod(target.Path, 0o640) != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() { _, _ = link.Set(t.Context(), fmt.Sprint("models.aliases.k", i), "vllm/b") })
	}
	group.Wait()
	if info, _ := os.Stat(target.Path); strings.Count(contents(target), "vllm/b") != 12 || info.Mode().Perm() != 0o640 {
		t.Errorf("%v %s", info.Mode(), contents(target))
	}
}

func TestGetGivesWhatIsInForceWithoutSecrets(t *testing.T) {
	t.Parallel()
	e := editor(t, `{"mine": {"a": 1}, "providers": {"q": {"baseUrl": "http://h", "apiKey": "$KEY", "disabled": false},
		"p": {"baseUrl": "http://u:s3cr3t@h/v1?key=s3cr3t&v=1", "apiKey": "s3cr3t", "headers": {"x": "s3cr3t"}},
		"r": {"baseUrl": "https://s3cr3t@h/v1?code=s3cr3t&sig=s3cr3t&password=s3cr3t"},
		"c": {"command": ["ask", "--api-key", "s3cr3t", "--token=s3cr3t", "MY_KEY=s3cr3t", "--max-tokens", "9"]}},
		"safety": {"web": {"searchHeaders": {"x": "s3cr3t"}}}}`)
	for key, want := range map[string]string{
		"daemon.port": "7345", "mine.a": "1", "providers.q.apiKey": `"$KEY"`, "providers.q.disabled": "false", "models.default": "models.default is not set",
		"providers.p.apiKey": `"<hidden>"`, "providers.p.baseUrl": `"http://u:xxxxx@h/v1?key=<hidden>&v=1"`,
		"providers.c.command": `["ask","--api-key","<hidden>","--token=<hidden>","MY_KEY=<hidden>","--max-tokens","9"]`, "providers.c.command[2]": `"<hidden>"`,
	} {
		if got := get(t, e, key); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
	if all := get(t, e, ""); strings.Contains(all, "s3cr3t") || !json.Valid([]byte(all)) {
		t.Error(all)
	}
}

func TestImport(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, foreign, left string
		values              map[string]string
	}{{
		name: "ODW-JS",
		foreign: `{"daemon": {"port": 1, "maxConcurrency": 8, "logLevel": "info"}, "apiKeys": {"anthropic": "s3cr3t", "openai": "", "mine": "s3cr3t"},
			"baseURLs": {"mine": "http://theirs", "openai": "http://proxy/v1"}, "models": {"default": "openai:m"},
			"budget": {"defaultMaxTokens": "5000", "alertAtPercent": "x"}, "safety": {"requireApprovalFor": [], "allowTestCommands": ["npm test"]}}`,
		left: "daemon.logLevel safety.requireApprovalFor providers.mine daemon.port budget.alertAtPercent",
		values: map[string]string{
			"providers.openai": `{"adapter":"openai-chat","baseUrl":"http://proxy/v1","apiKey":"$OPENAI_API_KEY"}`, "providers.anthropic": `{"apiKey":"<hidden>"}`,
			"providers.mine": `{"baseUrl":"http://ours"}`, "daemon.port": "2", "daemon.maxConcurrency": "8", "budget.defaultMaxTokens": "5000",
			"safety": `{"allowTestCommands":["npm test"],"web":{}}`, "models.default": `"openai:m"`,
		},
	}, {
		name:    "a model of a provider that was left out",
		foreign: `{"baseURLs": {"openai": "proxy:8080"}, "models": {"default": "openai:m", "fallback": "mine:m"}}`,
		left:    "providers.openai models.default",
		values:  map[string]string{"models": `{"fallback":"mine:m"}`},
	}, {
		name: "opencodex",
		foreign: `{"port": 1, "defaultProvider": "openai", "providers": {
				"openai": {"adapter": "openai-responses", "baseUrl": "http://h", "authMode": "forward"}, "odd": {"adapter": "odd", "baseUrl": "http://h"},
				"p": {"adapter": "azure-openai", "baseUrl": "http://h", "allowPrivateNetwork": true, "noVisionModels": [], "routedToolDiscovery": 1, "models": ["m"]}},
			"combos": {"a": {"targets": [{"provider": "openai", "model": "m"}]}, "b": {"alias": null, "targets": [{"provider": "p", "model": "m"}]}},
			"customModels": [{"provider": "odd", "modelId": "n"}, {"provider": "p", "modelId": "n", "addedAt": "x"}]}`,
		left: "providers.openai providers.p.noVisionModels port customModels.1.addedAt providers.odd providers.p.routedToolDiscovery defaultProvider combos.a customModels.0",
		values: map[string]string{
			"providers.p": `{"adapter":"azure","baseUrl":"http://h","models":["m"]}`, "combos": `{"b":{"targets":[{"provider":"p","model":"m"}]}}`,
			"customModels": `[{"provider":"p","modelId":"n"}]`,
		},
	}} {
		t.Run(c.name, func(t *testing.T) {
			const ours = `/* mine */ {"providers": {"mine": {"baseUrl": "http://ours"}}, "daemon": {"port": 2}}`
			e, foreign := editor(t, ours), file(t, c.foreign)
			rehearsed, err := e.Import(t.Context(), foreign, true)
			if err != nil || contents(e) != ours {
				t.Fatalf("a dry run gives %s: %v", contents(e), err)
			}
			got, _ := e.Import(t.Context(), foreign, false)
			var left []string
			for _, item := range got.Left {
				left = append(left, item.Key)
			}
			if strings.Join(left, " ") != c.left || !reflect.DeepEqual(got, rehearsed) || strings.Contains(fmt.Sprint(got), "s3cr3t") {
				t.Errorf("got %+v", got)
			}
			for key, want := range c.values {
				if value := get(t, e, key); value != want {
					t.Errorf("%s is %s, want %s", key, value, want)
				}
			}
			once := contents(e)
			if again, err := e.Import(t.Context(), foreign, false); err != nil || len(again.Carried) > 0 || contents(e) != once || !strings.HasPrefix(once, "/* mine */") {
				t.Errorf("a second import gives %+v, %v and %s", again, err, contents(e))
			}
		})
	}
	if _, err := editor(t, "").Import(t.Context(), file(t, `{"name": "a-package"}`), false); err == nil {
		t.Error("any JSON file is taken for a config")
	}
}
