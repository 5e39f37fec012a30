package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/setup/install"
	"odw-wasm/hostbridge/internal/sys/paths"
)

func (a *app) integrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "integrate HOST...|all",
		Short:   "Add odw-wasm to an editor or an agent, or upgrade it there",
		Example: "  odw-wasm integrate all\n  odw-wasm integrate codex --gateway\n  odw-wasm integrate claude cursor --project --dry-run",
	}
	gateway := command.Flags().Bool("gateway", false, "also give Codex the profile that serves it other providers' models")
	const none = "No host was found on this machine. Name one, such as `odw-wasm integrate mcp`."
	return a.installCommand(command, none, func(ctx context.Context, in install.Installer, hosts []string) (plan *install.Plan, err error) {
		in.Gateway = *gateway
		if in.Project == "" {
			if in.Command, err = install.OwnCommand(); err != nil {
				return nil, err
			}
		} else if _, err := exec.LookPath(install.Program); err != nil {
			warn("a project's files start odw-wasm by its name, and it is not on your PATH")
		}
		return in.Integrate(ctx, hosts...)
	})
}

func (a *app) uninstallCommand() *cobra.Command {
	command := &cobra.Command{Use: "uninstall HOST...|all", Short: "Take out of a host what integrate put there"}
	const none = "Nothing to remove: odw-wasm was not integrated there."
	return a.installCommand(command, none, func(ctx context.Context, in install.Installer, hosts []string) (*install.Plan, error) {
		return in.Uninstall(ctx, hosts...)
	})
}

// takesHosts has a command's help and completion offer the hosts.
func takesHosts(command *cobra.Command) {
	names := host.Installer().Names()
	command.Long = command.Short + ".\n\nHosts: " + strings.Join(names, ", ") + "."
	command.ValidArgs = append(names, install.All)
}

// installCommand has a command make a plan, apply it and print it. It prints none if the plan has no host in it.
func (a *app) installCommand(command *cobra.Command, none string, makePlan func(context.Context, install.Installer, []string) (*install.Plan, error)) *cobra.Command {
	takesHosts(command)
	project := command.Flags().Bool("project", false, "work on the current folder's files, which a team can commit, and not on your own")
	dryRun, asJSON := command.Flags().Bool("dry-run", false, "print the diff and change nothing"), jsonFlag(command)
	command.Args = cobra.ArbitraryArgs
	command.RunE = func(command *cobra.Command, hosts []string) error {
		if len(hosts) == 0 {
			return fmt.Errorf("name a host: %s", strings.Join(command.ValidArgs, ", "))
		}
		dir, err := service.ProjectDir("")
		if err != nil {
			return err
		}
		in := host.Installer()
		in.Home, in.Catalog = a.service.Home, a.openModels
		if *project {
			in.Project = dir
		}
		unlock, err := install.Lock()
		if err != nil {
			return err
		}
		defer unlock() //nolint:errcheck // The lock ends with the process.
		plan, err := makePlan(command.Context(), in, hosts)
		if err != nil {
			return err
		}
		if !*dryRun {
			// An interrupt must not fall between two files.
			ctx, stop := untilSignalled(command)
			defer stop()
			if err := plan.Apply(ctx); err != nil {
				return &exitError{exitFailed, err}
			}
		} else if err := plan.Check(); err != nil {
			warn(err.Error())
		}
		if err := printInstall(plan, none, *dryRun, *asJSON); err != nil {
			return err
		}
		if slices.ContainsFunc(plan.Reports, func(r *install.Report) bool { return r.Incomplete }) {
			return &exitError{code: exitPartial}
		}
		return nil
	}
	return command
}

func printInstall(plan *install.Plan, none string, dryRun, asJSON bool) error {
	short := func(path string) string { return shortPath(path, plan.Project) }
	diff := ""
	if dryRun {
		diff = plan.Diff(short)
	}
	if asJSON {
		return printJSON(map[string]any{"dryRun": dryRun, "hosts": plan.Reports, "diff": diff})
	}
	var out strings.Builder
	for _, report := range plan.Reports {
		fmt.Fprintf(&out, "%s (%s)\n", report.Host, report.Title)
		for _, change := range report.Changes {
			fmt.Fprintln(&out, strings.TrimSuffix(fmt.Sprintf("  %-6s  %s: %s", change.Action, short(change.Path), change.Reason), ": "))
		}
		for _, note := range report.Notes {
			fmt.Fprintln(&out, " ", note)
		}
		if report.Incomplete {
			fmt.Fprintln(&out, "  It cannot run workflows without what was skipped.")
		}
	}
	if len(plan.Reports) == 0 {
		fmt.Fprintln(&out, none)
	}
	if dryRun {
		fmt.Fprintf(&out, "\n%sThis was a dry run, so nothing was changed.\n", diff)
	}
	return printText(out.String())
}

// shortPath returns a path relative to the project, if there is one, or else to the home folder.
func shortPath(path, project string) string {
	if name, inside := paths.Within(project, path); inside && project != "" {
		return filepath.FromSlash(name)
	}
	user, err := os.UserHomeDir()
	if name, inside := paths.Within(user, path); inside && err == nil {
		return filepath.Join("~", name)
	}
	return path
}
