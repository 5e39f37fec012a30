package gateway

import (
	"cmp"
	"errors"
	"net/http"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/face/httpjson"
	"odw-wasm/hostbridge/internal/host/codex"
	"odw-wasm/hostbridge/internal/model/catalog"
)

// gather returns the models that the gateway can serve, and warns of the others.
func (g *gateway) gather(r *http.Request, listOnly bool) (*catalog.Gathered, error) {
	models, err := g.Catalog(r.Context())
	if err != nil {
		return nil, err
	}
	served, err := models.Gather(r.Context(), catalog.Options{Servable: true, ListOnly: listOnly})
	if err != nil {
		return nil, err
	}
	for _, diagnostic := range served.Diagnostics {
		g.warn(diagnostic.Message)
	}
	return served, nil
}

// models lists them as OpenAI's API does.
func (g *gateway) models(w http.ResponseWriter, r *http.Request) {
	served, err := g.gather(r, true)
	if err != nil {
		describe(err).write(w)
		return
	}
	list := make([]map[string]any, len(served.Models))
	for i, model := range served.Models {
		list[i] = map[string]any{"id": model.Slug, "object": "model", "created": 0, "owned_by": cmp.Or(model.Provider, model.Kind)}
	}
	httpjson.Write(w, http.StatusOK, map[string]any{"object": "list", "data": list})
}

// catalog lists them as Codex's model_catalog_url wants.
func (g *gateway) catalog(w http.ResponseWriter, r *http.Request) {
	served, err := g.gather(r, false)
	var rows []byte
	if err == nil {
		rows, err = codex.Catalog(served)
	}
	switch {
	case errors.Is(err, codex.ErrNoModels):
		httpjson.Fail(w, http.StatusNotFound, abi.CodeNoModel, err.Error())
	case err != nil:
		describe(err).write(w)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(rows)
	}
}
