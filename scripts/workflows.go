package main

import (
	"os"
	"path/filepath"
	"strings"
)

// checkWorkflows type-checks the built-in workflows and the guide's example against the authoring types.
// A workflow is a function's body, so each is checked as a copy inside one, line for line.
func checkWorkflows() error {
	const dir = ".cache/workflows"
	const config = `{
  "compilerOptions": {"target": "es2024", "lib": ["es2024"], "types": [], "checkJs": true, "strict": true, "noEmit": true},
  "include": ["*.js", "../../hostbridge/internal/workflow/planner/workflow.d.ts"]
}`
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS("hostbridge/internal/workflow/library/builtin")); err != nil {
		return err
	}
	files, _ := filepath.Glob(dir + "/*.js") // the pattern is well formed
	copies := map[string]string{"hostbridge/internal/workflow/planner/guide.md": dir + "/guide.js"}
	for _, file := range files {
		copies[file] = file
	}
	for from, to := range copies {
		content, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		source := string(content)
		if filepath.Ext(from) == ".md" {
			_, source, _ = strings.Cut(source, "```js")
			source, _, _ = strings.Cut(source, "```")
		}
		source = "export default async function () { " + strings.Replace(source, "export const meta", "const meta", 1) + "}\n"
		if err := os.WriteFile(to, []byte(source), 0o644); err != nil {
			return err
		}
	}
	if err := os.WriteFile(dir+"/tsconfig.json", []byte(config), 0o644); err != nil {
		return err
	}
	return nodeTool("tsc", "--project", dir).Run()
}
