// Package httpapi is the HTTP server of `odw-wasm serve`. It authenticates each request, and serves the
// API, the dashboard and the gateway. [Listen] enters it, and api.routes lists the routes.
package httpapi

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"odw-wasm/hostbridge/internal/face/gateway"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/setup/config"
)

// Requests in flight get this long to finish when the server stops.
const shutdownGrace = 3 * time.Second

// Options say where a server listens and what it serves from.
type Options struct {
	*service.Service
	// Host is the name or address to listen on.
	Host string
	// Port is nil for the configured one. Port 0 is any that is free.
	Port *int
	// Warn is told what the user should know. Several goroutines may call it.
	Warn func(string)
}

// Server is listening, and answers once Serve is called.
type Server struct {
	// URL has the port that the server really got, and no path.
	URL string

	listener net.Listener
	handler  http.Handler
	stop     context.CancelFunc
}

// TakenError says that the address could not be had, most often because something else listens there.
type TakenError struct {
	Address *net.TCPAddr
	cause   error
}

func (e *TakenError) Error() string {
	return e.cause.Error() + "; choose another address with --port or --host"
}

// Listen reads the config and the token, and takes the port.
func Listen(ctx context.Context, options Options) (*Server, error) {
	live := &liveConfig{Options: options}
	models, err := live.catalog(ctx)
	if err != nil {
		return nil, err
	}
	if options.Port == nil {
		port, err := config.Port(models.Config)
		if err != nil {
			return nil, err
		}
		options.Port = &port
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(options.Host, strconv.Itoa(*options.Port)))
	if err != nil {
		return nil, fmt.Errorf("--host: %w", err)
	}
	front, err := newGuard(options, models.Config.Auth, address.IP.IsLoopback())
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, &TakenError{Address: address, cause: err}
	}
	stopping, stop := context.WithCancel(context.WithoutCancel(ctx))
	front.sessions.port = listener.Addr().(*net.TCPAddr).Port
	mount(front, options, &api{service: options.Service, catalog: live.catalog, initialConfig: models.Config, stopping: stopping, started: time.Now()})
	return &Server{URL: "http://" + listener.Addr().String(), listener: listener, handler: front, stop: stop}, nil
}

// mount gives each kind of caller its routes.
func mount(front *guard, options Options, a *api) {
	front.public = http.NewServeMux()
	front.public.HandleFunc("GET /health", answer(a.health))
	front.public.HandleFunc("POST /session", answer(front.sessions.open))
	mountPage(front.public)

	program := a.routes(false)
	program.HandleFunc("POST /workflows/plan", a.limited(&a.mutations, answer(a.plan)))
	program.HandleFunc("POST /workflows/exec", a.limited(&a.mutations, answer(a.exec)))
	program.HandleFunc("GET /ws/{id}", a.limited(&a.upgrades, a.onRun(a.socket)))
	program.Handle("/v1/", gateway.New(gateway.Options{
		Catalog: a.catalog, Module: options.Module, Client: provider.NewClient(options.Module), Router: router.New(), Warn: options.Warn,
	}))
	front.person, front.program = a.routes(true), program
}

// Address returns where the server listens.
func (s *Server) Address() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 256 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends what has not finished
	return server.Close()
}
