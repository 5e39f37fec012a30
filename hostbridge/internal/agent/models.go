package agent

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/agent/backend"
	"odw-wasm/hostbridge/internal/agent/budget"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/provider/intext"
	"odw-wasm/hostbridge/internal/model/router"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/wasm"
)

// HostAdapter marks a target that the [HostModel] serves.
const HostAdapter = "host"

// HostModel is a model, or a way to run whole agents, that the host which started the run offers.
type HostModel struct {
	// Name is the model's or its host's, as the user knows it. Host is the host's, if Name is not.
	Name, Host string
	// ID tells it from the host's other models, if the host can say so ahead of a reply.
	ID string
	// One of these is set. The target's Model is what the script or the user named, or "" for the host's own.
	Model   provider.Model
	Backend backend.Backend
	// Identify, if set, returns the id of the model that answers for such a name, or "". Without an id, no answer is reused.
	Identify func(ctx context.Context, name string) string
	// Has, if set, says whether it answers to the id of a Claude model. If not, its own model stands in.
	Has func(id string) bool
	// Always uses it even where the user has configured a model.
	Always bool
	// Concurrency, if set, is how many agents of a run may use it at once.
	Concurrency int
}

// Describe returns it as a run's own model. chosen is the user's name for another of the host's, or "".
func (h *HostModel) Describe(chosen string) *runs.Model {
	return &runs.Model{Name: cmp.Or(chosen, h.Name), ID: cmp.Or(chosen, h.ID), Host: cmp.Or(h.Host, h.Name)}
}

// Models resolves a model's name to a route, and each target on it to a provider's client or a backend.
type Models struct {
	// Backends run whole agents, by the adapter that names each. Routing alone needs none.
	Backends map[string]backend.Backend
	// Kept has, for some names, the id that stands in their place. It is set before the first agent.
	Kept map[string]string

	catalog   *catalog.Catalog
	router    *router.Router
	client    *provider.Client
	hostModel *HostModel
	chosen    string
	usable    sync.Map // the names whose routes have been checked
	lanes     sync.Map // by the name of each route
	// textTools describes tools in the prompt, for models that refuse them. It uses no native format, which would leave them no way to call one.
	textTools provider.Model
}

// NewModels routes by the catalog, or to hostModel if that is not nil. chosen, if set, is the default model.
func NewModels(module *wasm.Client, models *catalog.Catalog, chosen string, hostModel *HostModel) *Models {
	client := provider.NewClient(module)
	return &Models{
		catalog: models.ForRun(chosen), router: router.New(), hostModel: hostModel, chosen: chosen,
		client: client, textTools: intext.Schema(module, intext.Tools(client)),
	}
}

// Route resolves a name; "" is the default model. It fails if no request could be sent.
func (m *Models) Route(ctx context.Context, name string) (abi.Route, error) {
	if m.hostModel != nil {
		return m.hostRoute(name), nil
	}
	name = cmp.Or(m.Kept[name], name)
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

// Describe returns a route as a run's own model. Its ID gives the route again, whatever becomes of aliases and defaults.
func Describe(route abi.Route) runs.Model {
	model := runs.Model{Name: route.Name, ID: route.Name}
	if route.Strategy == "" && len(route.Targets) > 0 {
		target := route.Targets[0]
		model.ID = strings.TrimSuffix(target.Provider+"/"+target.Model, "/")
		if address, err := url.Parse(target.BaseURL); err == nil {
			model.Server = address.Hostname()
		}
	}
	return model
}

func (m *Models) hostRoute(name string) abi.Route {
	var notes []string
	if abi.IsTier(name) || abi.TierOf(name) != "" && name != m.chosen && m.hostModel.Has != nil && !m.hostModel.Has(name) {
		notes, name = []string{name + " runs on " + m.hostModel.Name + "'s own model"}, ""
	}
	if slices.Contains([]string{"", "default", "planning", "fallback"}, name) {
		name = m.chosen
	}
	slug := cmp.Or(name, m.hostModel.Name)
	return abi.Route{Name: slug, Notes: notes, Targets: []abi.Target{{Provider: m.hostModel.Name, Model: name, Slug: slug, Adapter: HostAdapter}}}
}

func (m *Models) fallback(ctx context.Context) (abi.Route, bool, error) {
	if m.hostModel != nil {
		return abi.Route{}, false, nil
	}
	return m.catalog.Fallback(ctx)
}

// backend returns the one that runs a target's whole loop, or nil if ours does.
func (m *Models) backend(target abi.Target) backend.Backend {
	if target.Adapter == HostAdapter {
		return m.hostModel.Backend
	}
	return m.Backends[target.Adapter]
}

// model returns what completes a request to a target.
func (m *Models) model(target abi.Target, request *provider.Request) provider.Model {
	switch {
	case target.Adapter == HostAdapter:
		return m.hostModel.Model
	case len(request.Tools) == 0 || !m.client.RefusesTools(target):
		return m.client
	case request.NoToolCalls:
		return intext.Tools(m.client)
	}
	return m.textTools
}

// AssumesPrices says whether the dollar ceiling counts what is billed at an unknown price. It does once
// the config states one, even if a run is given another.
func (m *Models) AssumesPrices() bool {
	return m != nil && m.catalog.Written.MaxCostUSD && m.catalog.Config.Budget.DefaultMaxCostUSD > 0
}

// CheckPrice fails if the user chose a limit on cost alone, and it cannot hold the target. It gives
// a note if one on tokens holds the target instead, or if its price is assumed.
func (m *Models) CheckPrice(target abi.Target, chosen runs.Limits) (note string, err error) {
	runner := m.backend(target)
	switch {
	case target.Price != nil || runner != nil && runner.Traits().ReportsCost:
		return "", nil
	case m.AssumesPrices() && isBilled(target):
		return fmt.Sprintf("no price is known for %s, so the cost ceiling counts it at an assumed $%g and $%g for a million tokens in and out; "+
			"set its price under modelPrices in the config", target.Slug, budget.AssumedPrice.Input, budget.AssumedPrice.Output), nil
	case chosen.MaxCostUSD == 0:
		return "", nil
	}
	unknown := fmt.Sprintf("no price is known for %s, so the cost ceiling cannot hold it", target.Slug)
	if chosen.MaxTokens == 0 {
		return "", runs.Reason{Text: unknown + "; set its price under modelPrices in the config", Remedy: runs.AddCeiling, Ceiling: runs.TokenCeiling}
	}
	return unknown + "; only the token ceiling does", nil
}

// isBilled takes a target to be billed if requests to it may carry a key, in a header or in its address.
func isBilled(target abi.Target) bool {
	return provider.HasWire(target.Adapter) && (target.APIKey != "" || target.APIKeyCommand != nil || len(target.Headers) > 0 || strings.ContainsAny(target.BaseURL, "@?"))
}
