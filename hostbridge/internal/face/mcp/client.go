package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/sys/paths"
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

// findProjects returns the folders that the user has opened in the client, the likeliest project first.
// If the client names none, that is where it started the server, unless that is no project at all.
func (c *call) findProjects() (folders []string) {
	add := func(path string) {
		if real, err := service.ProjectDir(path); err == nil && path != "" {
			folders = append(folders, real)
		}
	}
	if c.client.chat != nil {
		add(c.client.chat.Project())
	}
	if c.client.hasRoots {
		ctx, stop := context.WithTimeout(c.waiting, 3*time.Second)
		defer stop()
		if listed, err := c.client.session.ListRoots(ctx, nil); err == nil { //nolint:staticcheck // Clients still offer roots.
			for _, root := range listed.Roots {
				add(paths.OfURI(root.URI))
			}
		}
	}
	if own, err := service.ProjectDir(""); folders == nil && err == nil && !paths.HoldsHome(own) {
		add(own)
	}
	return folders
}

// mayKnow says whether the client may know of a folder's runs. To have opened the home folder is not to have opened each project in it.
func (c *call) mayKnow(dir string) bool {
	return slices.ContainsFunc(c.Roots, func(root string) bool { return paths.Holds(root, dir) }) ||
		slices.ContainsFunc(c.projects(), func(project string) bool {
			return project == dir || !paths.HoldsHome(project) && paths.Holds(project, dir)
		})
}

// locate returns the real path of a cwd argument, and whether the user has opened or allowed that folder.
func (c *call) locate(cwd string) (dir string, known bool, err error) {
	projects := c.projects()
	if len(projects) == 0 && len(c.Roots) == 1 {
		projects = c.Roots
	}
	if !filepath.IsAbs(cwd) {
		if len(projects) == 0 {
			return "", false, errors.New("give cwd, the absolute path of the project; this client has not said where that is")
		}
		cwd = filepath.Join(projects[0], cwd)
	}
	if dir, err = service.ProjectDir(cwd); err != nil {
		return "", false, fmt.Errorf("cwd: %w", err)
	}
	return dir, slices.ContainsFunc(slices.Concat(projects, c.Roots), func(root string) bool { return paths.Holds(root, dir) }), nil
}
