package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"odw-wasm/hostbridge/internal/face/httpapi"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard, the HTTP API, and the gateway that lets Codex use any model",
		Args:  cobra.NoArgs,
	}
	host := command.Flags().String("host", "127.0.0.1", "the address to listen on")
	port := command.Flags().Uint16("port", 0, "the port, or 0 for any free one (default: ODW_DAEMON_PORT, else daemon.port, else 7345)")
	open := command.Flags().Bool("open", false, "print a one-time link to the dashboard and open it; a server that is already running is used")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		options := httpapi.Options{Home: a.home, Module: a.module, Runs: a.runs, Host: *host, Warn: warn}
		if command.Flags().Changed("port") {
			options.Port = new(int(*port))
		}
		listening, err := httpapi.Listen(ctx, options)
		if taken, ok := errors.AsType[*httpapi.TakenError](err); ok && *open && httpapi.Running(ctx, taken.Address) {
			return a.openDashboard(taken.Address)
		} else if err != nil {
			return err
		}
		fmt.Println("Listening on", listening.URL)
		if *open {
			go func() {
				if err := a.openDashboard(listening.Address()); err != nil {
					warn(err.Error())
				}
			}()
		} else {
			fmt.Fprintf(os.Stderr, "For the dashboard, run: odw-wasm serve --open --port %d\n", listening.Address().Port)
		}
		return listening.Serve(ctx)
	}
	return command
}

func (a *app) openDashboard(address *net.TCPAddr) error {
	link, err := httpapi.Link(a.home, address)
	if err != nil {
		return fmt.Errorf("make a link to the dashboard: %w", err)
	}
	fmt.Printf("Dashboard: %s\n", link)
	fmt.Fprintf(os.Stderr, "The link works once, within %d minutes.\n", int(httpapi.LinkLife.Minutes()))
	// An opener that starts the browser itself returns only when that is closed.
	failed := make(chan error, 1)
	browser.Stdout = os.Stderr
	go func() { failed <- browser.OpenURL(link) }()
	select {
	case err := <-failed:
		if err != nil {
			warn("no browser could be started, so open the link yourself")
		}
	case <-time.After(3 * time.Second):
	}
	return nil
}
