package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/setup/doctor"
	"odw-wasm/hostbridge/internal/setup/install"
	"odw-wasm/hostbridge/internal/sys/text"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor [HOST...|all]", Short: "Try what a workflow needs, and name the fix for whatever fails", Args: cobra.ArbitraryArgs}
	takesHosts(command)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = []string{install.All}
		}
		hosts, err := install.Select(names)
		if err != nil {
			return err
		}
		dir, err := service.ProjectDir("")
		if err != nil {
			return err
		}
		ctx := command.Context()
		models := sync.OnceValues(func() (*catalog.Catalog, error) { return catalog.Open(ctx, a.module, a.home) })
		user := install.Installer{Home: a.home, Catalog: func(context.Context) (*catalog.Catalog, error) { return models() }}
		checks := doctor.Examine(ctx, a.module, user, dir, hosts)
		failed := slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Failed })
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

func printChecks(checks []doctor.Check) error {
	const margin = "\n                      "
	var out strings.Builder
	var skipped []string
	heading := ""
	for _, check := range checks {
		if check.Status == doctor.Skipped {
			skipped = append(skipped, check.Host)
			continue
		}
		subject := check.Host
		if check.Host == "" {
			subject = install.Program
		} else if check.Project {
			subject += ", in this project"
		}
		if subject != heading {
			heading = subject
			fmt.Fprintln(&out, heading)
		}
		detail := check.Detail
		if check.Fix != "" {
			detail += "\nFix: " + check.Fix
		}
		fmt.Fprintf(&out, "  %-7s  %-9s  %s\n", check.Status, check.Name, strings.ReplaceAll(detail, "\n", margin))
	}
	if skipped != nil {
		fmt.Fprintln(&out, "Not integrated, so skipped:", strings.Join(skipped, ", "))
	}
	_, err := fmt.Print(text.Printable(out.String()))
	return err
}
