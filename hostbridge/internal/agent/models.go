package agent

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/provider/intext"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/wasm"
)

// HostAdapter marks a target that the [HostModel] serves.
const HostAdapter = "host"

// HostModel is a model, or a way to run whole agents, that belongs to the program that started the run.
type HostModel struct {
	// Name is how the user knows it, such as "OpenCode".
	Name string
	// One of these is set. The target's Model is what the script or the user named, or "" for the host's own.
	Model   provider.Model
	Backend backend.Backend
	// Always uses it even where the user has configured a model.
	Always bool
}

// Models finds who answers for a model name, and the backend that reaches them.
type Models struct {
	// Backends run whole agents, by the adapter that names each. Routing alone needs none.
	Backends map[string]backend.Backend

	catalog *catalog.Catalog
	router  *router.Router
	client  *provider.Client
	host    *HostModel
	chosen  string
	usable  sync.Map // the names whose routes have been checked
	// inWords is for the models that refuse tools. It uses no native format, which would leave them no way to call one.
	inWords provider.Model
}

// NewModels routes by the catalog, or to host, which may be nil. chosen is the user's --model.
func NewModels(module *wasm.Client, models *catalog.Catalog, chosen string, host *HostModel) *Models {
	if host != nil && !host.Always && (chosen != "" || models.Configured()) {
		host = nil
	}
	client := provider.NewClient(module)
	return &Models{
		catalog: models.WithDefault(chosen), router: router.New(), host: host, chosen: chosen,
		client: client, inWords: intext.Schema(module, intext.Tools(client)),
	}
}

// Route resolves a name; "" is the default model. It fails if no request could be sent.
func (m *Models) Route(ctx context.Context, name string) (abi.Route, error) {
	if m.host != nil {
		return m.hostRoute(name), nil
	}
	route, err := m.catalog.Route(ctx, name)
	if _, known := m.usable.Load(name); err != nil || known {
		return route, err
	}
	for _, target := range route.Targets {
		if err = nil; provider.HasWire(target.Adapter) {
			err = m.client.Check(target)
		}
		if err == nil {
			m.usable.Store(name, true)
			break
		}
	}
	return route, err
}

func (m *Models) hostRoute(name string) abi.Route {
	var notes []string
	if slices.Contains([]string{"haiku", "sonnet", "opus"}, name) {
		notes, name = []string{name + " runs on " + m.host.Name + "'s own model"}, ""
	}
	if slices.Contains([]string{"", "default", "planning", "fallback"}, name) {
		name = m.chosen
	}
	slug := cmp.Or(name, m.host.Name)
	return abi.Route{Name: slug, Notes: notes, Targets: []abi.Target{{Provider: m.host.Name, Model: name, Slug: slug, Adapter: HostAdapter}}}
}

func (m *Models) fallback(ctx context.Context) (abi.Route, bool, error) {
	if m.host != nil {
		return abi.Route{}, false, nil
	}
	return m.catalog.Fallback(ctx)
}

// backend returns the one that runs a target's whole loop, or nil if ours does.
func (m *Models) backend(target abi.Target) backend.Backend {
	if target.Adapter == HostAdapter {
		return m.host.Backend
	}
	return m.Backends[target.Adapter]
}

// model returns what completes a request to a target.
func (m *Models) model(target abi.Target, request *provider.Request) provider.Model {
	switch {
	case target.Adapter == HostAdapter:
		return m.host.Model
	case len(request.Tools) == 0 || !m.client.RefusesTools(target):
		return m.client
	case request.NoToolCalls:
		return intext.Tools(m.client)
	}
	return m.inWords
}
