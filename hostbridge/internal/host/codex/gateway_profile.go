package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/catalog"
)

// ErrNoModels is why there is no catalog for Codex, which does not start on an empty one.
var ErrNoModels = errors.New("there is no model to offer Codex; add a provider with `odw-wasm config set providers.NAME.baseUrl URL`, or set a key such as ANTHROPIC_API_KEY")

// Catalog returns the models as Codex reads them, or [ErrNoModels].
func Catalog(models *catalog.Gathered) ([]byte, error) {
	if models.JSON == nil {
		return nil, ErrNoModels
	}
	return models.JSON, nil
}

// GatewayProfile is a Codex profile that takes its models from the gateway.
type GatewayProfile struct {
	Port int
	// Model is the slug to start with. Empty leaves the choice to Codex.
	Model string
	// NoToken is for a gateway whose auth.mode is "none".
	NoToken bool
	// TokenCommand prints the token. Without one, Codex takes it from the environment.
	TokenCommand []string
}

// NewGatewayProfile returns the profile for a gateway on this port. It starts with the default model if the gateway serves it.
func NewGatewayProfile(ctx context.Context, c *catalog.Catalog, port int) (GatewayProfile, error) {
	profile := GatewayProfile{Port: port, NoToken: c.Config.Auth.Mode == "none"}
	served, err := c.Gather(ctx, catalog.Options{Servable: true, ListOnly: true})
	if err != nil || len(served.Models) == 0 {
		return profile, err
	}
	profile.Model = served.Models[0].Slug
	if route, err := c.Route(ctx, ""); err == nil && slices.ContainsFunc(served.Models, func(m abi.Model) bool { return m.Slug == route.Name }) {
		profile.Model = route.Name
	}
	return profile, nil
}

// String returns the profile as TOML, for $CODEX_HOME/odw.config.toml.
func (p GatewayProfile) String() string {
	var toml strings.Builder
	toml.WriteString("# Codex on the models of odw-wasm. With this as ~/.codex/odw.config.toml,\n# keep `odw-wasm serve` running, and start Codex with `codex -p odw`.\n")
	if p.Model != "" {
		// JSON's escapes are all TOML's too.
		quoted, _ := json.Marshal(p.Model)
		fmt.Fprintf(&toml, "model = %s\n", quoted)
	}
	fmt.Fprintf(&toml, `model_provider = "odw"
# Codex's web search runs at OpenAI, not at other providers.
web_search = "disabled"

[model_providers.odw]
name = "odw-wasm"
base_url = "http://127.0.0.1:%[1]d/v1"
model_catalog_url = "http://127.0.0.1:%[1]d/v1/catalog"
wire_api = "responses"
`, p.Port)
	if !p.NoToken && p.TokenCommand != nil {
		command, _ := json.Marshal(p.TokenCommand[0])
		args, _ := json.Marshal(p.TokenCommand[1:])
		fmt.Fprintf(&toml, "auth = { command = %s, args = %s }\n", command, args)
	} else if !p.NoToken {
		toml.WriteString("# Set this variable to the contents of daemon.token, beside odw-wasm's config.\nenv_key = \"ODW_DAEMON_TOKEN\"\n")
	}
	return toml.String()
}
