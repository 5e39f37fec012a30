package cli

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/internal/sys/text"
	"odw-wasm/wasm"
)

// app is what the commands share. Nothing in it does work until it is used.
type app struct {
	home   home.Dir
	module *wasm.Client
	runs   *service.Service
}

func (a *app) open() (err error) {
	if a.home, err = home.Find(); err != nil {
		return err
	}
	a.module = wasm.New(a.home.ModuleCache())
	a.runs = &service.Service{Home: a.home, Module: a.module}
	return nil
}

// jsonFlag adds --json to a command that prints data.
func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

// printedJSON keeps an error from adding a second object to a command's output.
var printedJSON bool

func printJSON(value any) error {
	printedJSON = true
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func warn(message string) {
	fmt.Fprintln(os.Stderr, "warning:", text.Printable(message))
}
