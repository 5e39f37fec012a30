// Package doctor tries each thing that a workflow needs, and names the fix for whatever does not work.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/setup/install"
	"odw-wasm/hostbridge/version"
	"odw-wasm/wasm"
)

// The statuses of a [Check]. A warning is something that workflows can run without.
const (
	OK      = "ok"
	Warning = "warning"
	Failed  = "failed"
	Skipped = "skipped"
)

// Check is one thing that was tried.
type Check struct {
	// Host is "" for odw-wasm itself. Project says that the project's files were tried, not the user's.
	Host    string `json:"host,omitempty"`
	Project bool   `json:"project,omitempty"`
	Name    string `json:"name"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// Examine checks odw-wasm itself, then each of the hosts, for the user and for the project in dir.
func Examine(ctx context.Context, module *wasm.Client, user install.Installer, dir string, hosts []install.Host) []Check {
	checks := itself(ctx, module, user)
	scopes := []install.Installer{user}
	if install.HasRecord(dir) {
		scopes = append(scopes, user)
		scopes[1].Project = dir
	}
	found := make([][]Check, len(hosts))
	var visits sync.WaitGroup
	for i, host := range hosts {
		visits.Go(func() {
			for _, scope := range scopes {
				v := &visit{ctx: ctx, host: host, scope: scope, dir: dir}
				v.run()
				found[i] = append(found[i], v.checks...)
			}
			if found[i] == nil {
				found[i] = []Check{{Host: host.Name, Name: "files", Status: Skipped, Detail: "not integrated"}}
			}
		})
	}
	visits.Wait()
	return append(checks, slices.Concat(found...)...)
}

func itself(ctx context.Context, module *wasm.Client, in install.Installer) []Check {
	found, err := module.DetectTrigger(ctx, abi.TriggerRequest{Prompt: "workflow: audit every endpoint"})
	if err == nil && !found.Triggered {
		err = errors.New("it did not see a plain trigger")
	}
	if err != nil {
		return []Check{{Name: "module", Status: Failed, Detail: err.Error(), Fix: "delete " + in.Home.ModuleCache() + "; if that does not help, install odw-wasm again"}}
	}
	checks := []Check{{Name: "module", Status: OK, Detail: "loads and answers; this is odw-wasm " + version.Number}}

	models, err := in.Catalog(ctx)
	if err != nil {
		return append(checks, Check{Name: "config", Status: Failed, Detail: err.Error(), Fix: "correct " + in.Home.Config() + ", or move it away to use the defaults"})
	}
	for _, warning := range models.Warnings {
		checks = append(checks, Check{Name: "config", Status: Warning, Detail: warning, Fix: "correct " + in.Home.Config()})
	}
	if _, err := os.Stat(in.Home.Config()); err != nil {
		checks = append(checks, Check{Name: "config", Status: OK, Detail: "there is no " + in.Home.Config() + ", so the defaults hold"})
	} else if len(models.Warnings) == 0 {
		checks = append(checks, Check{Name: "config", Status: OK, Detail: in.Home.Config() + " parses"})
	}
	return append(checks, model(ctx, module, models))
}

func model(ctx context.Context, module *wasm.Client, models *catalog.Catalog) Check {
	route, err := agent.NewModels(module, models, "", nil).Route(ctx, "")
	switch {
	case errors.Is(err, catalog.ErrNoModel):
		return Check{
			Name: "model", Status: Warning, Detail: "none is set up, so workflows run only in a host that lends its own",
			Fix: "set a key such as ANTHROPIC_API_KEY, or run `odw-wasm config set models.default PROVIDER/MODEL`",
		}
	case err != nil:
		return Check{Name: "model", Status: Failed, Detail: err.Error(), Fix: "mend that, or pick another from `odw-wasm models` with `odw-wasm config set models.default NAME`"}
	case len(route.Notes) > 0:
		return Check{Name: "model", Status: OK, Detail: strings.Join(route.Notes, "; ")}
	}
	return Check{Name: "model", Status: OK, Detail: route.Name + ": it is the config's models.default"}
}

// visit is the checks of one host in one scope.
type visit struct {
	ctx    context.Context
	host   install.Host
	scope  install.Installer
	dir    string
	checks []Check
}

func (v *visit) add(name, status, detail, fix string) {
	v.checks = append(v.checks, Check{v.host.Name, v.scope.Project != "", name, status, detail, fix})
}

// again is the fix for most things.
func (v *visit) again() string {
	if v.scope.Project != "" {
		return "run `odw-wasm integrate " + v.host.Name + " --project`"
	}
	return "run `odw-wasm integrate " + v.host.Name + "`"
}

func (v *visit) run() {
	state, err := v.scope.Inspect(v.ctx, v.host)
	if err != nil {
		v.add("files", Failed, err.Error(), "correct that, then "+v.again())
	}
	if state == nil {
		return
	}
	v.files(state)
	if state.Launch != nil {
		v.server(*state.Launch)
	}
	if state.Editor != "" {
		v.extension(state.Editor)
	}
	if v.host.Name == "codex" && state.Err == nil && (state.Launch == nil || !state.Launch.Disabled) {
		v.codexHook()
	}
	if state.Gateway != "" {
		v.gateway(state.Gateway)
	}
}

func (v *visit) files(state *install.State) {
	if state.Err != nil {
		v.add("files", Failed, state.Err.Error(), "correct that, then "+v.again())
		return
	}
	if state.Version != version.Number {
		v.add("files", Failed, fmt.Sprintf("they are from odw-wasm %s, and this is %s", state.Version, version.Number), v.again())
		return
	}
	inPlace := true
	for _, change := range state.Report.Changes {
		switch change.Action {
		case install.Keep, install.Run:
			continue
		case install.Skip:
			status := Warning
			if state.Report.Incomplete {
				status = Failed
			}
			v.add("files", status, change.Path+": "+change.Reason, "if you want ours instead, take yours away and "+v.again())
		case install.Create:
			v.add("files", Failed, change.Path+" is missing", v.again())
		default:
			v.add("files", Failed, change.Path+" is out of date", v.again())
		}
		inPlace = false
	}
	if inPlace {
		v.add("files", OK, "in place and up to date", "")
	}
}

func (v *visit) extension(editor string) {
	switch installed, err := install.ExtensionVersion(v.ctx, editor); {
	case err != nil:
		v.add("extension", Failed, err.Error(), "put the editor's `code` command on PATH, then "+v.again())
	case installed == "":
		v.add("extension", Failed, editor+" does not have it", v.again())
	case installed != version.Number:
		v.add("extension", Failed, fmt.Sprintf("%s has %s, and this is %s", editor, installed, version.Number), v.again())
	default:
		v.add("extension", OK, editor+" has "+installed, "")
	}
}
