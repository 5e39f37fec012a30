package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"odw-wasm/hostbridge/internal/setup/config"
	"odw-wasm/hostbridge/internal/sys/text"
)

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "config",
		Short: "Read, change or import the config",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.configGetCommand(), a.configSetCommand(), a.configUnsetCommand(), a.configPathCommand(), a.configImportCommand())
	return command
}

func (a *app) configEditor() config.Editor {
	return config.Editor{Module: a.module, Path: a.home.Config()}
}

// warnOf prints the warnings of a load or an edit, if that succeeded.
func warnOf(warnings []string, err error) error {
	if err == nil {
		warn(warnings...)
	}
	return err
}

func (a *app) configGetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "get [KEY]",
		Short:   "Print a setting in force, or all of them. API keys stay hidden",
		Example: "  odw-wasm config get budget.defaultMaxCostUSD",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := config.Load(command.Context(), a.module, a.home.Config())
		if err := warnOf(file.Warnings, err); err != nil {
			return err
		}
		value, err := file.Get(strings.Join(args, ""))
		switch {
		case err != nil:
			return err
		case *asJSON:
			_, err = fmt.Println(value.Raw)
		case value.Type == gjson.String:
			_, err = fmt.Println(text.Printable(value.Str))
		default:
			_, err = fmt.Print(text.Printable(string(pretty.Pretty([]byte(value.Raw)))))
		}
		return err
	}
	return command
}

func (a *app) configSetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change one setting. VALUE is JSON or plain text",
		Example: `  odw-wasm config set providers.local.baseUrl http://127.0.0.1:8080/v1
  odw-wasm config set providers.work '{"baseUrl": "https://llm.example.com/v1", "apiKey": "$WORK_KEY"}'
  odw-wasm config set models.default local/qwen3
  odw-wasm config set safety.allowTestCommands '["go test ./..."]'`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return warnOf(a.configEditor().Set(command.Context(), args[0], args[1]))
		},
	}
	// A value may start with a dash.
	command.Flags().SetInterspersed(false)
	return command
}

func (a *app) configUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unset KEY",
		Short: "Remove one setting, so that its default holds",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return warnOf(a.configEditor().Unset(command.Context(), args[0]))
		},
	}
}

func (a *app) configPathCommand() *cobra.Command {
	command := &cobra.Command{Use: "path", Short: "Print where the config file is", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return printJSON(map[string]string{"path": a.home.Config()})
		}
		return printLines(a.home.Config())
	}
	return command
}

func (a *app) configImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "import FILE",
		Short:   "Add the settings of an ODW-JS or opencodex config, and list those that do not carry over",
		Example: "  odw-wasm config import ~/.odw/config.json\n  odw-wasm config import ~/.opencodex/config.json",
		Args:    cobra.ExactArgs(1),
	}
	asJSON, dryRun := jsonFlag(command), command.Flags().Bool("dry-run", false, "say what would happen, and change nothing")
	command.RunE = func(command *cobra.Command, args []string) error {
		imported, err := a.configEditor().Import(command.Context(), args[0], *dryRun)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(imported)
		}
		var report strings.Builder
		switch {
		case len(imported.Carried) == 0:
			fmt.Fprintf(&report, "Nothing new for %s.\n", a.home.Config())
		case *dryRun:
			fmt.Fprintf(&report, "Would add to %s:\n", a.home.Config())
		default:
			fmt.Fprintf(&report, "Added to %s:\n", a.home.Config())
		}
		for _, key := range imported.Carried {
			fmt.Fprintf(&report, "  %s\n", key)
		}
		if len(imported.Left) > 0 {
			report.WriteString("Not carried over:\n")
		}
		for _, left := range imported.Left {
			fmt.Fprintf(&report, "  %s: %s\n", left.Key, left.Reason)
		}
		_, err = os.Stdout.WriteString(text.Printable(report.String()))
		return err
	}
	return command
}
