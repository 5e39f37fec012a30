package mcp

import (
	"cmp"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/sys/text"
)

// roundsSince is the first revision in which a server makes no requests of its own.
const roundsSince = "2026-07-28"

// client is what one request says of its sender.
type client struct {
	session *sdk.ServerSession
	name    string
	// inRounds says that it takes requests only as the answer to one of its own.
	inRounds                       bool
	samples, samplesTools, elicits bool
	hasRoots                       bool
	// chat is nil for a client that tells nothing of its conversation.
	chat host.Chat
}

//nolint:staticcheck // Sampling and roots are deprecated, but clients offer them.
func clientOf(request *sdk.CallToolRequest) client {
	info := cmp.Or(request.ClientInfo(), &sdk.Implementation{})
	offers := cmp.Or(request.ClientCapabilities(), &sdk.ClientCapabilities{})
	c := client{
		session: request.Session, name: cmp.Or(text.Line(cmp.Or(info.Title, info.Name), 40), "the MCP client"),
		inRounds: request.ProtocolVersion() >= roundsSince,
		samples:  offers.Sampling != nil, samplesTools: offers.Sampling != nil && offers.Sampling.Tools != nil,
		elicits: offers.Elicitation != nil && (offers.Elicitation.Form != nil || offers.Elicitation.URL == nil),
	}
	c.hasRoots = offers.RootsV2 != nil && !c.inRounds
	c.chat = host.ChatOf(info.Name, request.Params.Meta)
	return c
}
