package engine

import (
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools/command"
	"odw-wasm/hostbridge/internal/tools/mcp"
)

// prepareServers sets up the user's MCP servers, none of which starts before it is used.
func (e *Engine) prepareServers() {
	e.servers = mcp.NewPool(mcp.Config{
		Servers: e.job.Config.MCPServers, Project: e.job.Run.Dir, Started: e.noteProcess, Warn: e.warn,
		Env: func() []string { return command.NewRunner("", e.job.SecretVariables).Env },
		MayBeOwnWork: func(path string) bool {
			return !e.granted(policy.Unsandboxed) && e.record.MayHaveWritten(e.job.Run.Dir, path)
		},
	})
}

// describeServers lists the servers that the run could use, for the planner.
func (e *Engine) describeServers() (lines []string) {
	for _, server := range e.servers.Servers() {
		if e.permits(policy.MCP) {
			lines = append(lines, server.Describe())
		}
	}
	return lines
}

// selectServers returns the tools of servers that an agent with some options has.
func (s *specs) selectServers(o *options, denied []string) mcp.Selection {
	selection, unknown := s.engine.servers.Select(o.Tools, o.MCPServers, denied)
	for _, err := range unknown {
		s.warn(err.Error() + "; so its tools are not offered")
	}
	if !selection.Asked && !s.engine.permits(policy.MCP) {
		return mcp.Selection{}
	}
	return selection
}
