// Package steer holds the prompts that direct a host's model to the MCP tools once its user asks for a workflow:
// [Text] for the prompt hook, and [Commands] for the slash commands that are installed.
package steer

import "odw-wasm/core/abi"

const follow = " No agent sees this chat, so give the whole task. If the tools are hidden, search for odw_run." +
	" While the run's status is running, call odw_result. Then report the result, and say so if it is not complete."

// Text says what to do for a trigger's mode.
func Text(mode string) string {
	const either = "Do not do the task yourself: call the odw_run tool, with the task as `prompt`"
	switch mode {
	case abi.ModeDeepResearch:
		return "The user asks for deep research. " + either + ", `mode` \"deep-research\" and `permissions` [\"web\"]." + follow
	case abi.ModeUltracode:
		return "The user asks for a thorough workflow, in which other agents check each finding. " +
			either + " and `mode` \"ultracode\", or with a `script` that you write after reading odw_guide." + follow
	}
	return "The user asks for a workflow. " + either + ", or with a `script` that you write after reading odw_guide." + follow
}

// Command is a slash command, for a host that keeps those as prompts.
type Command struct{ Name, Description, Prompt string }

// Commands returns /odw and /ultracode. arguments is the host's placeholder for what the user types, such as $ARGUMENTS.
func Commands(arguments string) []Command {
	task := "\n\nThe task: " + arguments + "\n"
	return []Command{
		{"odw", "Do a task as a workflow of many agents", Text(abi.ModeWorkflow) + task},
		{"ultracode", "Do a task as a thorough workflow, with each finding checked", Text(abi.ModeUltracode) + task},
	}
}
