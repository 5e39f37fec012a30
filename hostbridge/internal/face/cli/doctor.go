package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/setup/check"
	"odw-wasm/hostbridge/internal/setup/doctor"
	"odw-wasm/hostbridge/internal/setup/install"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor [HOST...|all]", Short: "Try what a workflow needs, and name the fix for whatever fails", Args: cobra.ArbitraryArgs}
	takesHosts(command)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = []string{install.All}
		}
		user := host.Installer()
		hosts, err := user.Select(names)
		if err != nil {
			return err
		}
		dir, err := service.ProjectDir("")
		if err != nil {
			return err
		}
		ctx := command.Context()
		models := sync.OnceValues(func() (*catalog.Catalog, error) { return a.service.Catalog(ctx) })
		user.Home, user.Catalog = a.service.Home, func(context.Context) (*catalog.Catalog, error) { return models() }
		checks := doctor.Doctor{Module: a.service.Module, Installer: user, Dir: dir, BridgeProtocol: protocol.Version}.Examine(ctx, hosts)
		failed := slices.ContainsFunc(checks, func(c check.Result) bool { return c.Status == check.Failed })
		if *asJSON {
			err = printJSON(map[string]any{"ok": !failed, "checks": checks})
		} else {
			err = printChecks(checks)
		}
		if err == nil && failed {
			return &exitError{code: exitFailed}
		}
		return err
	}
	return command
}

func printChecks(checks []check.Result) error {
	const margin = "\n                      "
	var out strings.Builder
	var skipped []string
	heading := ""
	for _, result := range checks {
		if result.Status == check.Skipped {
			skipped = append(skipped, result.Host)
			continue
		}
		subject := result.Host
		if result.Host == "" {
			subject = install.Program
		} else if result.Project {
			subject += ", in this project"
		}
		if subject != heading {
			heading = subject
			fmt.Fprintln(&out, heading)
		}
		detail := result.Detail
		if result.Fix != "" {
			detail += "\nFix: " + result.Fix
		}
		fmt.Fprintf(&out, "  %-7s  %-9s  %s\n", result.Status, result.Name, strings.ReplaceAll(detail, "\n", margin))
	}
	if skipped != nil {
		fmt.Fprintln(&out, "Not integrated, so skipped:", strings.Join(skipped, ", "))
	}
	return printText(out.String())
}
