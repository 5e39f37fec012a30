package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/abi"
)

// checkModels routes the names under models once the key at path has been edited, with no request and whatever
// the keys. It refuses a name that was just written and cannot work, and warns of any other that may not.
func (e Editor) checkModels(ctx context.Context, d document, admitted abi.Admitted, path []string) (warnings []string, err error) {
	if !slices.Contains([]string{"models", "providers", "combos", "customModels", "defaultProvider"}, path[0]) {
		return nil, nil
	}
	written := func(key string) bool { return strings.HasPrefix(key+".", strings.Join(path, ".")+".") }
	tiers := admitted.Config.Models
	names := abi.Ordered[string]{{Key: "models.default", Value: tiers.Default}, {Key: "models.planning", Value: tiers.Planning}, {Key: "models.fallback", Value: tiers.Fallback}}
	for _, alias := range tiers.Aliases {
		if key := "models.aliases." + alias.Key; written(key) {
			names = append(names, abi.Entry[string]{Key: key, Value: alias.Value})
		}
	}
	request := abi.RouteRequest{Config: []byte(quote(d.text)), Machine: &abi.Machine{Variables: admitted.Variables}}
	for _, name := range names {
		if request.Model = name.Value; name.Value == "" {
			continue
		}
		unlisted, err := e.routeWithoutLists(ctx, request)
		refusal, refused := errors.AsType[*abi.Error](err)
		switch {
		case err == nil, refused && unlisted && refusal.Code != abi.CodeUnknownModel:
		case !refused:
			return nil, err
		case unlisted && !strings.Contains(name.Value, "/"):
			warnings = append(warnings, fmt.Sprintf("%s: it works only if a provider's model list has that id (%s)", name.Key, refusal.Message))
		case refusal.Code == abi.CodeUnknownModel && written(name.Key):
			return nil, &abi.Error{Code: abi.CodeSchemaInvalid, Message: fmt.Sprintf("%s: %s: %s", abi.CodeSchemaInvalid, name.Key, refusal.Message)}
		default:
			warnings = append(warnings, name.Key+": "+refusal.Message)
		}
	}
	return warnings, nil
}

// routeWithoutLists routes a name as if the providers listed nothing, and reports whether their lists could change the answer.
func (e Editor) routeWithoutLists(ctx context.Context, request abi.RouteRequest) (unlisted bool, err error) {
	route, err := e.Module.RouteModel(ctx, request)
	if err != nil || len(route.Targets) > 0 {
		return false, err
	}
	request.Discovered = map[string]abi.Listing{}
	for _, source := range route.Sources {
		request.Discovered[source.Provider] = abi.Listing{Models: []abi.Discovered{}}
	}
	_, err = e.Module.RouteModel(ctx, request)
	return true, err
}
