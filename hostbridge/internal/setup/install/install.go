// Package install adds odw-wasm to hosts and removes it again. It knows no particular host: each describes
// itself as a [Host], and plans anything unusual through a [Job].
//
// [Installer.Integrate] and [Installer.Uninstall] build a [Plan] in memory, and [Plan.Apply] writes all of it or none.
// A record, installed.json, lists each file, block and config entry that was written, so that only those are removed.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/sys/home"
	"odw-wasm/hostbridge/version"
)

// Program is odw-wasm's name on PATH.
const Program = "odw-wasm"

// Installer works in one scope: the user's files, or a project's.
type Installer struct {
	Hosts []Host
	// Skill is the SKILL.md that teaches a host's model to use the MCP tools.
	Skill string
	Home  home.Dir
	// Project is the real path of a project's folder, or "" for the user's scope.
	Project string
	// Command is how hosts start odw-wasm in the user's scope. A project's files name [Program].
	Command string
	// Gateway asks for the gateway's profile, in a host that can use one.
	Gateway bool
	// Catalog reads odw-wasm's own config. It is called only by the hosts that need it.
	Catalog func(context.Context) (*catalog.Catalog, error)
}

// Plan is a change that has been checked, and not yet made.
type Plan struct {
	Installer
	Reports []*Report
	// Inspecting says that the plan is only for [Installer.Inspect], so a host keeps its earlier choice of an editor or a model.
	Inspecting bool

	stage      stage
	record     *record
	recordFile *file
	// steps run once the files are in place.
	steps        []func(context.Context) error
	spareFolders []string
}

// Report is what a plan does for one host.
type Report struct {
	Host    string   `json:"host"`
	Title   string   `json:"title"`
	Changes []Change `json:"changes"`
	// Notes say what is left for the user to do.
	Notes []string `json:"notes,omitempty"`
	// Incomplete says that something was skipped without which the host cannot run a workflow.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Change is what happens to one file, or a command that is run.
type Change struct {
	Action string `json:"action"`
	Path   string `json:"path"`
	Reason string `json:"reason,omitempty"`
}

// The actions of a [Change].
const (
	Create = "create"
	Update = "update"
	Remove = "remove"
	Keep   = "keep"
	Skip   = "skip"
	Run    = "run"
)

// Lock keeps this user's other installers waiting until unlock is called. Its file is outside all that an uninstall restores.
func Lock() (unlock func() error, err error) {
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("odw-wasm-install-%d.lock", os.Getuid())))
	return lock.Close, lock.Lock()
}

func (in Installer) newPlan() (*Plan, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("hosts keep their configs in your home folder: %w", err)
	}
	p := &Plan{Installer: in, Reports: []*Report{}}
	path := in.Home.Path(recordName)
	if in.Project != "" {
		if in.Project == realPath(user) {
			return nil, errors.New("your home folder is no project; leave out --project, or run this in the project")
		}
		path, p.Command, p.stage.shared = projectRecord(in.Project), Program, true
		if !p.inScope(realPath(path)) {
			return nil, fmt.Errorf("%s %s", path, leavesProject)
		}
	}
	if p.recordFile, err = p.stage.open(path); err != nil {
		return nil, err
	}
	p.record, err = readRecord(p.recordFile)
	return p, err
}

const leavesProject = "leads out of the project's files"

// inScope keeps a cloned project's links and record away from all that is not that project's own.
func (p *Plan) inScope(real string) bool {
	return p.Project == "" || below(p.Project, real) && !slices.Contains(strings.Split(strings.ToLower(p.recorded(real)), "/"), ".git")
}

// Integrate plans to add odw-wasm to the named hosts, or to bring it up to date there.
// Its error names every file that stands in the way.
func (in Installer) Integrate(ctx context.Context, names ...string) (*Plan, error) {
	hosts, unknown := in.Select(names)
	p, err := in.newPlan()
	if err := cmp.Or(unknown, err); err != nil {
		return nil, err
	}
	var failures []error
	for _, host := range hosts {
		j, named := p.newJob(ctx, host), slices.Contains(names, host.Name)
		switch supported := j.Layout.Install != nil || j.Layout.Servers.File != ""; {
		case !supported && named:
			failures = append(failures, fmt.Errorf("%s has no config in a project; leave out --project", host.Title))
		case supported && (named || j.Previous != nil || host.present()):
			failures = append(failures, j.integrate())
		}
	}
	for _, host := range in.Hosts {
		if in.Gateway && host.UsesGateway && (in.Project != "" || !slices.ContainsFunc(p.Reports, func(r *Report) bool { return r.Host == host.Name })) {
			failures = append(failures, fmt.Errorf("--gateway is for %s, which keeps profiles for the user only: run `odw-wasm integrate %s --gateway`", host.Title, host.Name))
		}
	}
	return p, p.finish(failures)
}

// Uninstall plans to take out of the named hosts what is still as odw-wasm wrote it.
func (in Installer) Uninstall(ctx context.Context, names ...string) (*Plan, error) {
	hosts, unknown := in.Select(names)
	p, err := in.newPlan()
	if err := cmp.Or(unknown, err); err != nil {
		return nil, err
	}
	var failures []error
	for _, was := range slices.Clone(p.record.Installations) {
		if i := slices.IndexFunc(hosts, func(h Host) bool { return h.Name == was.Host }); i >= 0 {
			j := p.newJob(ctx, hosts[i])
			j.Previous, j.Current = was, was
			failures = append(failures, j.uninstall())
		}
	}
	return p, p.finish(failures)
}

func (p *Plan) finish(failures []error) error {
	if err := errors.Join(failures...); err != nil {
		return unchanged(err)
	}
	p.spareFolders = p.stageRecord()
	// The record is written last, so that it never claims what is not there.
	p.stage.files = append(p.stage.files[1:], p.recordFile)
	return nil
}

// Diff shows the plan's changes to files, each under the name that label gives its path.
func (p *Plan) Diff(label func(path string) string) string {
	var diff strings.Builder
	for _, f := range p.stage.files {
		if f.changed() && f != p.recordFile {
			diff.WriteString(f.unified(label(f.path)))
		}
	}
	return diff.String()
}

// Check finds the files that the plan could not write.
func (p *Plan) Check() error { return p.stage.check() }

// Apply makes all of the plan's changes, or none.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.Check(); err != nil {
		return unchanged(err)
	}
	err := p.stage.commit(func() (err error) {
		for _, step := range p.steps {
			err = errors.Join(err, step(ctx))
		}
		return err
	})
	if err == nil {
		removeEmpty(p.spareFolders)
	}
	return err
}

// Job plans the changes for one host. Its methods write nothing, and keep their errors for the end of the plan.
type Job struct {
	*Plan
	Context context.Context
	Layout  Layout
	// Dir is the base of the layout's relative paths.
	Dir string
	// Previous is the installation in the record, or nil. Current replaces it.
	Previous, Current *Installation
	Report            *Report
	// Launch is how the host starts odw-wasm, according to its files before the plan is applied.
	Launch *Launch
	// NextStep starts as the host's.
	NextStep string

	host Host
	// wanted are the claims that the installation needs. It gives up any other.
	wanted   []*claim
	failures []error
}

func (p *Plan) newJob(ctx context.Context, host Host) *Job {
	j := &Job{Plan: p, Context: ctx, host: host, Layout: host.Project, Dir: p.Project}
	j.NextStep = cmp.Or(host.NextStep, "Start it anew and type: workflow: …")
	j.Current = &Installation{Host: host.Name, Version: version.Number, Command: p.Command}
	if p.Project == "" {
		j.Layout, j.Dir = host.User, host.Dir.In("")
		j.Current.Dir = j.Dir
	}
	j.Previous = p.record.installation(j.Current.id())
	j.Report = &Report{Host: host.Name, Title: host.Title, Changes: []Change{}}
	return j
}

func (j *Job) integrate() error {
	j.Reports = append(j.Reports, j.Report)
	if j.Layout.Install != nil {
		j.fail(j.Layout.Install(j))
	}
	j.addLayout()
	j.releaseUnwanted()
	if j.Previous == nil {
		j.record.Installations = append(j.record.Installations, j.Current)
	} else {
		j.record.Installations[slices.Index(j.record.Installations, j.Previous)] = j.Current
	}
	if !j.Report.Incomplete {
		j.Note(j.NextStep)
	}
	return errors.Join(j.failures...)
}

func (j *Job) uninstall() error {
	j.Reports = append(j.Reports, j.Report)
	if j.Layout.Uninstall != nil {
		j.Layout.Uninstall(j)
	}
	j.releaseUnwanted()
	j.record.Installations = slices.DeleteFunc(j.record.Installations, func(i *Installation) bool { return i == j.Previous })
	return errors.Join(j.failures...)
}

// fail keeps an error for later, so that one run names every bad file. It reports whether there was one.
func (j *Job) fail(err error) bool {
	if err != nil && !slices.ContainsFunc(j.failures, func(known error) bool { return known.Error() == err.Error() }) {
		j.failures = append(j.failures, err)
	}
	return err != nil
}

// RunAfter adds a step that runs once the files are written, and is reported as command. If it fails, they are restored.
func (j *Job) RunAfter(command string, step func(context.Context) error) {
	j.AddChange(Run, command, "")
	j.steps = append(j.steps, step)
}

// Note tells the user of something that is left for them to do.
func (j *Job) Note(text string) { j.Report.Notes = append(j.Report.Notes, text) }

// AddChange adds a change to the report, which has one line for a file unless there are reasons to give.
func (j *Job) AddChange(action, path, reason string) {
	changes := j.Report.Changes
	i := slices.IndexFunc(changes, func(c Change) bool { return c.Path == path && c.Reason == "" && reason == "" })
	if i < 0 {
		j.Report.Changes = append(changes, Change{action, path, reason})
	} else if action != Keep {
		changes[i].Action = action
	}
}
