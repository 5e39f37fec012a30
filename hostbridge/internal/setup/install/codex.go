package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/internal/face/httpapi"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/setup/edit"
	"odw-wasm/hostbridge/version"
)

const codexPluginFolder = "plugins/odw/"

// codexPlugin leaves what `codex plugin marketplace add` and `codex plugin add` would, so it needs no Codex to run.
func codexPlugin(j *job) error {
	config := filepath.Join(j.base, "config.toml")
	variables, err := j.codexVariables(config)
	if err != nil {
		return err
	}
	market, files, plugin := j.Home.Path("codex"), codex.Marketplace(j.Command, variables...), map[string][]byte{}
	for path, text := range files {
		if inside, ok := strings.CutPrefix(path, codexPluginFolder); ok {
			plugin[inside] = text
		}
	}
	cache := filepath.Join(j.base, "plugins", "cache", codex.MarketplaceName, serverName, version.Number)
	j.server = launchOf(peek(filepath.Join(cache, ".mcp.json"), edit.JSONC, "mcpServers", serverName))
	j.putEntry(entry{
		path: config, syntax: edit.TOML, keys: [][]string{{"marketplaces", codex.MarketplaceName}},
		fields: edit.Table{{Name: "source_type", Value: "local"}, {Name: "source", Value: market}}, field: "source",
	})
	before := j.putEntry(entry{
		path: config, syntax: edit.TOML, keys: [][]string{{"plugins", codex.PluginID}},
		fields: edit.Table{{Name: "enabled", Value: true}}, field: "enabled",
	})
	if before["enabled"] == false {
		j.note("You have switched the plugin off, and it stays off. To use it, set `enabled = true` for " + codex.PluginID + " in " + config + ".")
		if j.server != nil {
			j.server.Disabled = true
		}
	}
	j.putTree(cache, plugin)
	j.putTree(market, files)
	if j.report.Incomplete {
		j.note("If you added the plugin by hand, first run `codex plugin remove " + codex.PluginID + "`.")
	}
	if peek(config, edit.TOML, "mcp_servers", serverName) != nil {
		j.tell(Skip, config, "its own mcp_servers.odw takes the place of the plugin's server; rename that unless it starts odw-wasm")
	}
	return j.codexProfile()
}

// codexVariables names the variables that hold the keys of Codex's providers and of ours. Codex passes a server no others.
func (j *job) codexVariables(config string) (names []string, err error) {
	for _, provider := range peek(config, edit.TOML, "model_providers") {
		settings, _ := provider.(map[string]any)
		headers, _ := settings["env_http_headers"].(map[string]any)
		names = append(names, stringsOf(append(slices.Collect(maps.Values(headers)), settings["env_key"]))...)
	}
	// With nothing configured, a key would take Codex's place as the default model.
	if _, missing := os.Stat(j.Home.Config()); missing == nil {
		models, err := j.Catalog(j.ctx)
		if err != nil {
			return nil, err
		}
		if models.Configured() {
			names = append(names, models.SecretVariables()...)
		}
	}
	slices.Sort(names)
	return names, nil
}

// codexProfile adds the gateway's profile, and keeps one that was asked for before.
// Codex gets the token from `odw-wasm token`, so no file of its own holds it.
func (j *job) codexProfile() error {
	path := filepath.Join(j.base, "odw.config.toml")
	if !j.Gateway && (j.was == nil || j.was.Gateway == "") {
		return nil
	}
	models, err := j.Catalog(j.ctx)
	if err != nil {
		return err
	}
	port, err := httpapi.Port(models.Config)
	if err != nil || port == 0 {
		return cmp.Or(err, errors.New("the gateway is set to take any free port, and a profile needs a fixed one; run `odw-wasm config set daemon.port 7345`"))
	}
	profile, err := models.Profile(j.ctx, port)
	if err != nil {
		return err
	}
	if j.inspecting {
		profile.Model, _ = peek(path, edit.TOML)["model"].(string)
	}
	if profile.Model == "" {
		j.note("The gateway cannot be used yet: " + catalog.ErrNoRows.Error())
	}
	profile.TokenCommand = []string{j.Command, "token"}
	j.now.Gateway = fmt.Sprintf("http://127.0.0.1:%d", port)
	if j.putFile(path, profile.String()) {
		j.note("For other providers' models, keep `odw-wasm serve` running and start Codex with `codex -p odw`.")
	}
	return nil
}

// codexProject adds the plugin's server and hook one by one, since Codex installs plugins for the user only.
func codexProject(j *job) error {
	files := codex.Marketplace(j.Command)
	fields := tableOf(gjson.GetBytes(files[codexPluginFolder+".mcp.json"], "mcpServers."+serverName))
	j.putServer(servers{".codex/config.toml", edit.TOML, "mcp_servers"}, fields)
	j.putFile(place(".codex/hooks.json").in(j.base), string(files[codexPluginFolder+"hooks/hooks.json"]))
	j.note("Codex reads these only in a project that you have told it to trust.")
	return nil
}

func tableOf(object gjson.Result) (table edit.Table) {
	for name, member := range object.ForEach {
		value := member.Value()
		if list, ok := value.([]any); ok {
			value = stringsOf(list)
		} else if member.IsObject() {
			value = tableOf(member)
		}
		table = append(table, edit.Field{Name: name.Str, Value: value})
	}
	return table
}

// CodexHasTrusted reports whether Codex's config holds a decision on a hook whose key starts so.
func CodexHasTrusted(prefix string) bool {
	state := peek(filepath.Join(place(codexHome).in(""), "config.toml"), edit.TOML, "hooks", "state")
	return slices.ContainsFunc(slices.Collect(maps.Keys(state)), func(key string) bool { return strings.HasPrefix(key, prefix) })
}

const codexHome = "$CODEX_HOME|~/.codex"
