package codex

import (
	"encoding/json"
	"io"
)

// HookEvent is the event on which Codex runs `odw-wasm hook`.
const HookEvent = "UserPromptSubmit"

// ReadHookPrompt returns the user's prompt from a hook's input. It is "" for another event, or for a sub-agent's prompt.
func ReadHookPrompt(input io.Reader) (string, error) {
	var event struct {
		Name      string `json:"hook_event_name"`
		Prompt    string `json:"prompt"`
		AgentID   string `json:"agent_id"`
		AgentType string `json:"agent_type"`
	}
	if err := json.NewDecoder(input).Decode(&event); err != nil || event.Name != HookEvent || event.AgentID != "" || event.AgentType != "" {
		return "", err
	}
	return event.Prompt, nil
}

// HookOutput returns the JSON value that adds text to the model's context. Codex ignores it if it has any other key.
func HookOutput(text string) any {
	return map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": HookEvent, "additionalContext": text}}
}
