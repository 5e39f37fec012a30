package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"odw-wasm/core/abi"
	"odw-wasm/wasm"
)

// ErrNoRows is why there is no catalog for Codex, which does not start on an empty one.
var ErrNoRows = errors.New("there is no model to offer Codex; add a provider with `odw-wasm config set providers.NAME.baseUrl URL`, or set a key such as ANTHROPIC_API_KEY")

// Options chooses what [Catalog.Gather] returns.
type Options struct {
	// Servable leaves out what the gateway cannot serve. A diagnostic says why.
	Servable bool
	// ListOnly leaves out Codex's rows, which is quicker.
	ListOnly bool
	// Explain names the one model to return, with the origin of each of its values.
	Explain string
}

// Gathered is the whole catalog. Callers share it and must not change it.
type Gathered struct {
	Models      []abi.Model
	Diagnostics []abi.Diagnostic
	// rows stay as the module wrote them: they are megabytes long, and only passed on.
	rows []byte
}

// CodexJSON returns {"models":[…]} as Codex reads it, or [ErrNoRows].
func (g *Gathered) CodexJSON() ([]byte, error) {
	if g.rows == nil {
		return nil, ErrNoRows
	}
	return g.rows, nil
}

// Gather returns every provider's models and the combos. It fetches the lists that are older than
// modelCacheTtlMs; a provider that fails keeps its last good list and gets a diagnostic.
// Until a list changes, the same value is returned with no work.
func (c *Catalog) Gather(ctx context.Context, options Options) (*Gathered, error) {
	request := abi.CatalogRequest{Config: c.text, Machine: c.machine(), Servable: options.Servable, ListOnly: options.ListOnly, Explain: options.Explain}
	wanted, err := c.sources.get(ctx, "", 0, func(ctx context.Context) (abi.Sources, error) { return c.module.ListSources(ctx, request) })
	if err != nil {
		return nil, err
	}
	if _, err := c.lists.all(ctx, wanted.Sources); err != nil {
		return nil, err
	}
	return c.gathered.get(ctx, fmt.Sprint(options), c.lists.generation.Load(), func(ctx context.Context) (*Gathered, error) {
		// The lists are read after their generation, so that a result is never older than it is filed.
		cached := slices.Clone(wanted.Sources)
		for i := range cached {
			cached[i].Needed = false
		}
		var err error
		if request.Discovered, err = c.lists.all(ctx, cached); err != nil {
			return nil, err
		}
		return c.build(ctx, request)
	})
}

func (c *Catalog) build(ctx context.Context, request abi.CatalogRequest) (*Gathered, error) {
	// This is abi.Catalog, with its rows left as JSON.
	type unread struct {
		Rows        json.RawMessage  `json:"models"`
		Models      []abi.Model      `json:"list"`
		Diagnostics []abi.Diagnostic `json:"diagnostics"`
	}
	built, err := wasm.Call[unread](ctx, c.module, "catalog_build", request)
	if err != nil {
		return nil, err
	}
	gathered := &Gathered{Models: built.Models, Diagnostics: built.Diagnostics}
	if string(built.Rows) != "[]" {
		gathered.rows = fmt.Appendf(nil, `{"models":%s}`, built.Rows)
	}
	return gathered, nil
}
