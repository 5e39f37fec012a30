package cli_test

import (
	"fmt"
	"testing"

	mock "odw-wasm/hostbridge/test/providertest"
)

// withAliases configures the models one/m, at an address, and two/n.
func (u user) withAliases(address, aliases string) {
	u.Configure(fmt.Sprintf(`{"providers": {
		"one": {"baseUrl": %q, "apiKey": %q, "models": ["m"], "liveModels": false},
		"two": {"baseUrl": %q, "apiKey": %[2]q, "models": ["n"], "liveModels": false}
	}, "models": {"default": "two/n", "aliases": {%[4]s}}}`, address, mock.Key, u.model.BaseURL("openai-chat"), aliases))
}

func TestARunKeepsTheModelThatEachNameHasAnsweredOn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	address := u.model.BaseURL("openai-chat")
	u.Write("names.js", `for (const [prompt, model] of [["a", "haiku"], ["b", "haiku"], ["c", "opus"], ["d", "haiku"]]) await agent(prompt, { model })`)
	u.withAliases(address, `"haiku": "one/m", "opus": "two/n"`)
	u.exits(4, "run names.js --max-agents 1")
	u.withAliases(address, `"haiku": "two/n", "opus": "one/m"`)
	u.says(4, "resume last --max-agents 3", "haiku is now two/n, but the run goes on with one/m")
	u.askedModels("m", "m", "m") // opus had not been used
	u.withAliases("http://localhost:0/v1", `"haiku": "one/m", "opus": "one/m"`)
	u.says(2, "resume last --max-agents 4", "its requests went to 127.0.0.1, and would now go to localhost")
	u.withAliases(address, `"haiku": "two/n"`)
	u.exits(0, "resume last --max-agents 4 --model default")
	u.askedModels("m", "m", "m", "n")
}
