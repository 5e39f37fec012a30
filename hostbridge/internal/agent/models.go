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

// LentAdapter marks a target that the [Lent] backend serves.
const LentAdapter = "host"

// Lent is a model, or a way to run whole agents, that belongs to the program that started the run.
type Lent struct {
	// Name is how the user knows it, such as "OpenCode".
	Name string
	// One of these is set. The target's Model is what the script or the user named, or "" for the host's own.
	Model  provider.Model
	Runner backend.Runner
	// Always uses it even where the user has configured a model.
	Always bool
}

// Models finds who answers for a model name, and the backend that reaches them.
type Models struct {
	catalog *catalog.Catalog
	router  *router.Router
	client  *provider.Client
	cli     backend.Runner
	lent    *Lent
	chosen  string
	usable  sync.Map // the names whose routes have been checked
	// inWords is for the models that refuse tools. It uses no native format, which would leave them no way to call one.
	inWords provider.Model
}

// NewModels routes by the catalog, or to lent, which may be nil. chosen is the user's --model.
func NewModels(module *wasm.Client, models *catalog.Catalog, chosen string, lent *Lent) *Models {
	if lent != nil && !lent.Always && (chosen != "" || models.Configured()) {
		lent = nil
	}
	client := provider.NewClient(module)
	return &Models{
		catalog: models.WithDefault(chosen), router: router.New(), lent: lent, chosen: chosen,
		client: client, inWords: intext.Schema(module, intext.Tools(client)), cli: backend.NewCLI(module),
	}
}

// Route resolves a name; "" is the default model. It fails if no request could be sent.
func (m *Models) Route(ctx context.Context, name string) (abi.Route, error) {
	if m.lent != nil {
		return m.lentRoute(name), nil
	}
	route, err := m.catalog.Route(ctx, name)
	if _, known := m.usable.Load(name); err != nil || known {
		return route, err
	}
	for _, target := range route.Targets {
		if err = nil; !backend.IsAgent(target.Adapter) {
			err = m.client.Check(target)
		}
		if err == nil {
			m.usable.Store(name, true)
			break
		}
	}
	return route, err
}

func (m *Models) lentRoute(name string) abi.Route {
	var notes []string
	if slices.Contains([]string{"haiku", "sonnet", "opus"}, name) {
		notes, name = []string{name + " runs on " + m.lent.Name + "'s own model"}, ""
	}
	if slices.Contains([]string{"", "default", "planning", "fallback"}, name) {
		name = m.chosen
	}
	slug := cmp.Or(name, m.lent.Name)
	return abi.Route{Name: slug, Notes: notes, Targets: []abi.Target{{Provider: m.lent.Name, Model: name, Slug: slug, Adapter: LentAdapter}}}
}

func (m *Models) fallback(ctx context.Context) (abi.Route, bool, error) {
	if m.lent != nil {
		return abi.Route{}, false, nil
	}
	return m.catalog.Fallback(ctx)
}

// runner returns the backend that runs a target's whole loop, or nil if ours does.
func (m *Models) runner(target abi.Target) backend.Runner {
	switch {
	case target.Adapter == LentAdapter:
		return m.lent.Runner
	case backend.IsAgent(target.Adapter):
		return m.cli
	}
	return nil
}

// model returns what completes a request to a target.
func (m *Models) model(target abi.Target, request *provider.Request) provider.Model {
	switch {
	case target.Adapter == LentAdapter:
		return m.lent.Model
	case len(request.Tools) == 0 || !m.client.RefusesTools(target):
		return m.client
	case request.NoToolCalls:
		return intext.Tools(m.client)
	}
	return m.inWords
}
