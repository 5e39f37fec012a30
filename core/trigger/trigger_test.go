package trigger_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"odw-wasm/core/abi"
	"odw-wasm/core/trigger"
)

type labelled struct {
	abi.TriggerRequest
	abi.Trigger
}

func prompts(t testing.TB) (all []labelled) {
	files, _ := filepath.Glob("testdata/*.jsonl")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var c labelled
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		t.Fatal("no prompts in testdata")
	}
	return all
}

func detect(t testing.TB, prompt, origin string) abi.Trigger {
	t.Helper()
	got, err := trigger.Detect(abi.TriggerRequest{Prompt: prompt, Origin: origin})
	if err != nil {
		t.Fatal(err)
	}
	if got.Triggered && !abi.MayTrigger(prompt) {
		t.Errorf("%q fires, but abi.MayTrigger lacks its keyword", prompt)
	}
	return got
}

func TestLabelledPrompts(t *testing.T) {
	for _, c := range prompts(t) {
		got := detect(t, c.Prompt, c.Origin)
		if got.Triggered != c.Triggered || got.Mode != c.Mode || c.Task != "" && got.Task != c.Task {
			t.Errorf("%q: got %+v, want %+v", c.Prompt, got, c.Trigger)
		}
	}
}

func TestHowAPromptIsSavedDoesNotMatter(t *testing.T) {
	for _, c := range prompts(t) {
		want := detect(t, c.Prompt, c.Origin)
		saved := "\ufeff" + strings.ReplaceAll(c.Prompt+"\n", "\n", "\r\n")
		if got := detect(t, saved, c.Origin); got.Mode != want.Mode || strings.ReplaceAll(got.Task, "\r", "") != strings.ReplaceAll(want.Task, "\r", "") {
			t.Errorf("%q: got %+v, want %+v", saved, got, want)
		}
	}
}

func TestARequestThatIsOnlyPassedOnStaysQuiet(t *testing.T) {
	for _, c := range prompts(t) {
		if detect(t, c.Prompt, abi.OriginAgent).Triggered {
			t.Errorf("%q fired for an agent", c.Prompt)
		}
		for _, passedOn := range []string{
			"Explain this\n````\n" + c.Prompt + "\n````",
			"> " + strings.ReplaceAll(c.Prompt, "\n", "\n> ") + "\n\nIs this clear?",
			"Shorten <pasted>" + c.Prompt + "</pasted>",
		} {
			if detect(t, passedOn, abi.OriginUser).Triggered {
				t.Errorf("%q fired", passedOn)
			}
		}
	}
}

func TestDistantTextStillCounts(t *testing.T) {
	far := strings.Repeat("The importer drops rows, and it isn't clear why. ", 200)
	for prompt, want := range map[string]bool{
		far + "Use ultracode.":                                 true,
		"Use ultracode. " + far + "No, don't use ultracode.":   false,
		"He wrote \"" + far + "Use ultracode.\"":               false,
		"He wrote:\n" + far + "Use ultracode.":                 false,
		"Task:\n" + far + "Use ultracode.":                     true,
		"He wrote :\r\n\r\n" + far + "\r\nUse ultracode.":      false,
		"He wrote:\n" + far + "\n\nUse ultracode.":             true,
		"What is this?\n\n```\n" + far + "\n```\nultracode":    false,
		"Fix `this` now\n\n```\n" + far + "\n```\nultracode":   true,
		far + "He wrote 'so. " + far + "Use ultracode.'":       false,
		"彼は「" + far + "Use ultracode.」":                        false,
		"See\n```\n" + far + "\nUse ultracode.\n```":           false,
		"See\n```\n" + far + "\n```\n" + far + "Use ultracode": true,
		far + "\n\n## Usage\n\nUse ultracode.\n\n" + far:       false,
		far + "\n\n## Usage\n\n" + far + "Use ultracode.":      true,
		far + "\n\nUse ultracode.\n\n## Usage\n\n" + far:       true,
	} {
		if got := detect(t, prompt, "").Triggered; got != want {
			t.Errorf("%q: got %v", strings.ReplaceAll(prompt, far, "…"), got)
		}
	}
}

func TestALongTextAboutWorkflowsAsksOnlyAtItsEnds(t *testing.T) {
	about := strings.Repeat("The checkout workflow has one more step. ", 500)
	for prompt, want := range map[string]bool{
		"Use ultracode. " + about:                                                true,
		about + "Use ultracode.":                                                 true,
		about + "Use ultracode. " + about:                                        false,
		"Use ultracode. " + about + "No, don't use ultracode.":                   false,
		"Use ultracode. " + about + "No, don't use ultracode. " + about:          false,
		"Use ultracode. " + about + "No need to run a workflow. " + about:        false,
		"Use ultracode. " + about + "He wrote \"don't use ultracode\". " + about: true,
		about + "He wrote \"" + about + "Use ultracode.\"":                       false,
	} {
		if got := detect(t, prompt, "").Triggered; got != want {
			t.Errorf("%q: got %v", strings.ReplaceAll(prompt, about, "…"), got)
		}
	}
}

func TestBadRequests(t *testing.T) {
	for code, in := range map[string]abi.TriggerRequest{
		abi.CodeBadRequest: {Prompt: "workflow: x", Origin: "Agent"},
		abi.CodeTooLarge:   {Prompt: strings.Repeat("x", abi.MaxTextBytes+1)},
	} {
		_, err := trigger.Detect(in)
		if failure, ok := errors.AsType[*abi.Error](err); !ok || failure.Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func FuzzDetect(f *testing.F) {
	for _, c := range prompts(f) {
		f.Add(c.Prompt)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Text more than 2,000 bytes before a keyword is skimmed. The second prompt has that border
		// in the middle of the text, and the third repeats it until the bound on words is passed.
		gap := strings.Repeat(".", max(2000-len(text)/2, 0))
		for _, prompt := range []string{text, text + gap + " Use ultracode.", strings.Repeat(text, 20000/(len(text)+1)) + " Use ultracode. " + text} {
			got := detect(t, prompt, "")
			if got.Triggered != (got.Task != "") || got.Triggered != (got.Mode != "") {
				t.Fatalf("inconsistent answer %+v", got)
			}
			if len(got.Task) > len(prompt) || utf8.ValidString(prompt) && !utf8.ValidString(got.Task) {
				t.Fatalf("%q is not a part of the prompt", got.Task)
			}
		}
	})
}
