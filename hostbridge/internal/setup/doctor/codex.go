package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"odw-wasm/adapters/codex"
	"odw-wasm/hostbridge/internal/setup/install"
	"odw-wasm/hostbridge/version"
)

// codexHook asks Codex, since only it knows the hash that its trust depends on.
func (v *visit) codexHook() {
	const (
		trust   = "start Codex, type /hooks, and trust the odw hook"
		without = `, so only the model decides whether "workflow:" starts a run`
	)
	prefix := codex.PluginID + ":"
	if v.scope.Project != "" {
		prefix = filepath.Join(v.scope.Project, ".codex", "hooks.json")
	}
	var hook gjson.Result
	err := talk(v.ctx, v.dir, nil, []string{"codex", "app-server"}, func(p peer) error {
		if _, err := p.call("initialize", object{"clientInfo": clientInfo()}); err != nil {
			return err
		}
		p.send(object{"method": "initialized"})
		listed, err := p.call("hooks/list", object{"cwds": []string{v.dir}})
		for _, found := range listed.Get("data.0.hooks").Array() {
			if strings.HasPrefix(found.Get("key").Str, prefix) && strings.HasSuffix(found.Get("command").Str, " hook") {
				hook = found
			}
		}
		return err
	})
	switch status := hook.Get("trustStatus").Str; {
	case errors.Is(err, exec.ErrNotFound) && install.CodexHasTrusted(prefix):
		v.add("hook", Warning, "it was trusted once, but codex is not on PATH to say whether that still holds", "look at /hooks in Codex")
	case errors.Is(err, exec.ErrNotFound):
		v.add("hook", Warning, "it is not trusted"+without, trust)
	case err != nil:
		v.add("hook", Failed, "Codex could not be asked: "+err.Error(), "start `codex` to see what it lacks, or update it")
	case !hook.Exists() && v.scope.Project != "":
		v.add("hook", Warning, "Codex does not load it"+without, "start Codex here and trust the project; then type /hooks and trust the odw hook")
	case !hook.Exists():
		v.add("hook", Failed, "Codex does not load the plugin's hook", "see that features.plugins and features.hooks are not false in Codex's config.toml, then "+v.again())
	case !hook.Get("enabled").Bool():
		v.add("hook", Warning, "it is switched off"+without, "start Codex, type /hooks, and switch it on")
	case status == "modified":
		v.add("hook", Warning, "it has changed since you trusted it"+without, trust)
	case status == "untrusted":
		v.add("hook", Warning, "it is not trusted"+without, trust)
	default:
		v.add("hook", OK, "Codex loads it, and it is "+status, "")
	}
}

func (v *visit) gateway(address string) {
	ctx, stop := context.WithTimeout(v.ctx, patience)
	defer stop()
	var health []byte
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/health", nil)
	if err == nil {
		var response *http.Response
		if response, err = http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			health, err = io.ReadAll(io.LimitReader(response.Body, 4<<10))
		}
	}
	switch release := gjson.GetBytes(health, "version").Str; {
	case err != nil:
		v.add("gateway", Warning, "nothing answers at "+address+", which `codex -p odw` needs", "run `odw-wasm serve`")
	case release == "":
		v.add("gateway", Failed, "another program answers at "+address, "run `odw-wasm config set daemon.port PORT` with a free port, then "+v.again())
	case release != version.Number:
		v.add("gateway", Failed, fmt.Sprintf("%s is version %s, and this is %s", address, release, version.Number), "stop it and run `odw-wasm serve`")
	default:
		v.add("gateway", OK, address+" answers", "")
	}
}
