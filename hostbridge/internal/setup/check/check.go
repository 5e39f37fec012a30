// Package check is what the doctor shares with each host's own checks: a [List] to add results to,
// and [Query] to ask a program that speaks JSON-RPC.
package check

// The statuses of a [Result]. A warning is something that workflows can run without.
const (
	OK      = "ok"
	Warning = "warning"
	Failed  = "failed"
	Skipped = "skipped"
)

// Result is the outcome of one check.
type Result struct {
	// Host is "" for odw-wasm itself. Project says that the project's files were checked, not the user's.
	Host    string `json:"host,omitempty"`
	Project bool   `json:"project,omitempty"`
	Name    string `json:"name"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// List collects the results for one host in one scope.
type List struct {
	// Host is the host's name, and Dir the current project.
	Host, Dir string
	// Project says that the project's files are being checked, not the user's.
	Project bool
	Results []Result
}

// Add adds a result. fix says what the user should do, and is "" if nothing is wrong.
func (l *List) Add(name, status, detail, fix string) {
	l.Results = append(l.Results, Result{l.Host, l.Project, name, status, detail, fix})
}

// Reinstall returns the usual fix: to integrate the host again.
func (l *List) Reinstall() string {
	if l.Project {
		return "run `odw-wasm integrate " + l.Host + " --project`"
	}
	return "run `odw-wasm integrate " + l.Host + "`"
}
