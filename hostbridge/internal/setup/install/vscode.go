package install

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"odw-wasm/adapters/vscode"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/text"
)

const vsixName = "odw-wasm.vsix"

// editors are the programs that install extensions. The first that is found is used.
func editors() []string {
	programs := []string{"code", "code-insiders", "codium", "code-server"}
	if runtime.GOOS == "darwin" {
		programs = append(programs, "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code")
	}
	return programs
}

// vsCodeExtension has the editor install the extension, which takes the place of the MCP entry and the skill.
func vsCodeExtension(j *job) error {
	programs := editors()
	if j.was != nil && j.was.Editor != "" {
		programs = append([]string{j.was.Editor}, programs...)
	}
	editor := firstProgram(programs)
	if editor == "" || j.inspecting && j.was.Editor == "" {
		j.note("VS Code's `code` command is not on PATH, so it gets the MCP server. For the extension, add that command and run this again.")
		return nil
	}
	packed, err := vscode.VSIX(j.Command)
	if err != nil {
		return err
	}
	j.layout, j.server = layout{}, &Launch{Command: j.Command, Args: []string{"bridge"}, Bridge: true}
	if !j.putFile(j.Home.Path(vsixName), string(packed)) {
		j.report.Incomplete = true
		return nil
	}
	j.now.Editor, j.host.next = editor, "Reload its window and type in the chat: @odw workflow: …"
	// A bare file name passes through the batch file that `code` is on Windows, whatever the folder is called.
	args := []string{"--install-extension", vsixName, "--force"}
	j.tell(Run, filepath.Base(editor)+" "+strings.Join(args, " "), "")
	j.steps = append(j.steps, func(ctx context.Context) error {
		_, err := runEditor(ctx, editor, string(j.Home), args...)
		return err
	})
	return nil
}

func (j *job) removeExtension() {
	editor, args := firstProgram([]string{j.was.Editor}), []string{"--uninstall-extension", vscode.ID}
	if editor == "" {
		j.tell(Skip, j.was.Editor, "it is gone; if the editor is not, remove "+vscode.ID+" in its Extensions view")
		return
	}
	j.tell(Run, filepath.Base(editor)+" "+strings.Join(args, " "), "")
	j.steps = append(j.steps, func(ctx context.Context) error {
		installed, err := ExtensionVersion(ctx, editor)
		if installed != "" {
			_, err = runEditor(ctx, editor, "", args...)
		}
		return err
	})
}

// ExtensionVersion asks an editor which release of the extension it has. It is "" if there is none.
func ExtensionVersion(ctx context.Context, editor string) (string, error) {
	listed, err := runEditor(ctx, editor, "", "--list-extensions", "--show-versions")
	for extension := range strings.FieldsSeq(listed) {
		if release, ok := strings.CutPrefix(extension, vscode.ID+"@"); ok {
			return release, nil
		}
	}
	return "", err
}

func runEditor(ctx context.Context, editor, dir string, args ...string) (string, error) {
	ctx, stop := context.WithTimeout(ctx, 3*time.Minute)
	defer stop()
	var output bytes.Buffer
	command := exec.CommandContext(ctx, editor, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &output, &output
	if err := proc.Run(command); err != nil {
		return "", fmt.Errorf("`%s %s` failed (%w): %s", editor, strings.Join(args, " "), err, text.Line(output.String(), 500))
	}
	return output.String(), nil
}
