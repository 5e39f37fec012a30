package install_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"modernc.org/quickjs"
)

// author writes configs in all the ways that people do.
type author struct {
	*rand.Rand
	json5 bool
}

func (a author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a author) gap() string {
	return a.pick("", "", " ", "\n", "\n  ", "\n\t", "\n\n    ", " // a note, with } and \"\n", " /* { , */ ", "/*\n * é\n */")
}

func (a author) value(depth int) string {
	switch kind := a.IntN(6); {
	case kind == 0 && depth < 3:
		return a.object(depth + 1)
	case kind == 1 && depth < 3:
		return "[" + a.gap() + a.value(depth+1) + a.pick("", ",") + a.gap() + "]"
	case kind == 2 && a.json5:
		return a.pick(`'it\'s "so"'`, "0xFF", "+.5", "5.", "Infinity", "'a\\\nb'")
	}
	return a.pick("1.0", "12345678901234567890", "-0", "1E+2", "true", "null", `"// no comment"`, `"\u00e9\"}"`, `"C:\\odw"`, `"日本"`)
}

// object may hold the objects along key, and never the entry odw at its end.
func (a author) object(depth int, key ...string) string {
	var members []string
	add := func(name, value string) {
		spelled := `"` + name + `"`
		if a.json5 && name != "10" {
			spelled = a.pick(spelled, name, "'"+name+"'")
		}
		members = append(members, a.gap()+spelled+a.pick("", " ")+":"+a.gap()+value+a.gap())
	}
	for _, name := range []string{"theme", "10", "odw2"}[:a.IntN(4)] {
		add(name, a.value(depth))
	}
	if len(key) > 0 && a.IntN(4) > 0 {
		add(key[0], a.object(depth+1, key[1:]...))
	}
	if len(members) == 0 {
		return "{" + a.gap() + "}"
	}
	a.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, ",") + a.pick("", "", ","+a.gap()) + "}"
}

func (a author) json(key ...string) string {
	if a.IntN(10) == 0 {
		return a.gap()
	}
	return a.gap() + a.object(0, key...) + a.gap()
}

func (a author) toml(tables ...string) string {
	top := a.pick("", "# [plugins.x]\n", "n = 1_000 # so\nf = 1.0\n", "text = '''\n[mcp_servers.odw]\n'''\n")
	var rest string
	for _, name := range tables {
		switch a.IntN(5) {
		case 0:
			top += name + a.pick(" = {}\n", "={ }\n", " = { a = { b = 1 } } # inline\n", ".a.b = 0x10\n")
		case 1, 2:
			rest += a.pick("", "\n", "\n# next\n") + fmt.Sprintf(a.pick("[%s.a]", `[ "%s" . 'odw2' ]`, "[%s]"), name) + "\n  b = [\n 1, # one\n]\n"
		}
	}
	return top + rest + a.pick("", "\n", "\n\n\n", "[[last]]\n", "# the end\n")
}

func (a author) markdown() string {
	return a.pick("", "\n", "# Rules\n", "caf\xe9\n") + a.pick("", "<!-- BEGIN other -->\nso\n", "Use `<!-- odw-wasm:begin -->`.\n") + a.pick("", "\n", " \n\n")
}

// saved gives a text the line ends and the mark of some editor.
func (a author) saved(text string) string {
	if a.IntN(3) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	return a.pick("", "", "\uFEFF") + strings.Replace(text, "\n", a.pick("\n", "\r\n"), []int{-1, -1, 2}[a.IntN(3)])
}

// meaning reads a config with a parser that is not the installer's. A JavaScript engine reads every kind of JSON.
func meaning(m *machine, path string) map[string]any {
	text, value := strings.TrimPrefix(m.read(path), "\uFEFF"), map[string]any{}
	if strings.HasSuffix(path, ".toml") {
		m.check(toml.Unmarshal([]byte(text), &value))
		return value
	}
	vm, err := quickjs.NewVM()
	m.check(err)
	defer vm.Close()
	plain, err := vm.Eval("JSON.stringify([\n"+text+"\n][0] ?? {})", quickjs.EvalGlobal)
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", path, err, text)
	}
	m.check(json.Unmarshal([]byte(plain.(string)), &value))
	return value
}

// graft copies the value at a key from one config to another, and reports whether there was one.
func graft(to, from map[string]any, key []string) bool {
	inner, found := from[key[0]].(map[string]any)
	if len(key) == 1 {
		to[key[0]] = inner
		return found
	}
	if to[key[0]] == nil {
		to[key[0]] = map[string]any{}
	}
	return graft(to[key[0]].(map[string]any), inner, key[1:])
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		part = strings.TrimPrefix(part, whole[i:i+1])
	}
	return part == ""
}

func TestGeneratedConfigsComeBackByteForByte(t *testing.T) {
	type config struct {
		host, path string
		// keys are where our entries go.
		keys [][]string
	}
	scopes := map[string][]config{
		"": {
			{"claude", "~/.claude.json", [][]string{{"mcpServers", "odw"}}},
			{"gemini", "~/.gemini/settings.json", [][]string{{"mcpServers", "odw"}}},
			{"zed", "~/.config/zed/settings.json", [][]string{{"context_servers", "odw"}}},
			{"openclaw", "~/.openclaw/openclaw.json", [][]string{{"mcp", "servers", "odw"}}},
			{"codex", "~/.codex/config.toml", [][]string{{"marketplaces", "odw-wasm"}, {"plugins", "odw@odw-wasm"}}},
		},
		" --project": {
			{"mcp", "AGENTS.md", nil},
			{"claude", ".mcp.json", [][]string{{"mcpServers", "odw"}}},
			{"vscode", ".vscode/mcp.json", [][]string{{"servers", "odw"}}},
			{"zcode", ".zcode/config.json", [][]string{{"mcp", "servers", "odw"}}},
			{"codex", ".codex/config.toml", [][]string{{"mcp_servers", "odw"}}},
		},
	}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m, a := newMachine(t), author{Rand: rand.New(rand.NewPCG(seed, 0))}
			scope := a.pick("", " --project")
			var hosts []string
			texts, meanings := map[string]string{}, map[string]map[string]any{}
			for _, c := range scopes[scope] {
				var text string
				switch a.json5 = c.host == "openclaw"; {
				case c.keys == nil:
					text = a.markdown()
				case c.host == "codex":
					text = a.toml("marketplaces", "plugins", "mcp_servers")
				default:
					text = a.json(c.keys[0][:len(c.keys[0])-1]...)
				}
				if a.IntN(4) == 0 {
					m.write("dotfiles/"+c.host, "")
					m.link(c.path, m.path("dotfiles/"+c.host))
				}
				hosts, texts[c.path] = append(hosts, c.host), a.saved(text)
				m.write(c.path, texts[c.path])
				m.check(os.Chmod(m.path(c.path), []fs.FileMode{0o600, 0o640, 0o664, 0o755}[a.IntN(4)]))
				if c.keys != nil {
					meanings[c.path] = meaning(m, c.path)
				}
			}
			before := m.snapshot()
			m.run("integrate "+strings.Join(hosts, " ")+scope, 0)
			for _, c := range scopes[scope] {
				if now := m.read(c.path); !isSubsequence(texts[c.path], now) || !strings.Contains(now, "odw-wasm") {
					t.Fatalf("%q became %q", texts[c.path], now)
				}
				if c.keys == nil {
					continue
				}
				want, got := meanings[c.path], meaning(m, c.path)
				if slices.ContainsFunc(c.keys, func(key []string) bool { return !graft(want, got, key) }) || !reflect.DeepEqual(want, got) {
					t.Fatalf("%s should mean\n%v\nand is\n%s", c.path, want, m.read(c.path))
				}
			}
			a.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
			m.run("uninstall "+strings.Join(hosts[:2], " ")+scope, 0)
			m.run("uninstall all"+scope, 0)
			m.isBackTo(before)
		})
	}
}
