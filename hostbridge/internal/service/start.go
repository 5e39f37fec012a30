package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/paths"
	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/workflow/engine"
	"odw-wasm/hostbridge/internal/workflow/library"
	"odw-wasm/hostbridge/internal/workflow/script"
)

const (
	maxConcurrency                     = 4096
	defaultReplans, maxReplans         = 2, 5
	defaultReplanDepth, maxReplanDepth = 1, 2
)

// DefaultMaxAgents is the ceiling of a run that was given none.
const DefaultMaxAgents = 1000

// ErrNested refuses a run that an agent of another run asks for.
var ErrNested = errors.New("an agent of a workflow cannot start a workflow of its own")

// Nested says whether this process was started by an agent of a run.
func Nested() bool { return os.Getenv("ODW_DEPTH") != "" && os.Getenv("ODW_DEPTH") != "0" }

// Start checks a request and locks its run. On an error nothing has been spent
// or stored. Otherwise the caller must call the execution's Run.
func (s *Service) Start(ctx context.Context, request Request, frontend Frontend) (_ *Execution, err error) {
	if Nested() {
		return nil, ErrNested
	}
	if err := checkOptions(request.Options); err != nil {
		return nil, err
	}
	// A file's time lags the clock by a few milliseconds, so an edit is told from an older file only if the run began well before it.
	began := time.Now().UnixMilli()
	// Loading the module takes longest, so everything else happens beside it.
	config := sync.OnceValues(func() (*catalog.Catalog, error) { return s.Catalog(ctx) })
	go func() { _, _ = config() }()

	frontend.Yes, frontend.ConfirmAbove = frontend.Yes || request.Yes, cmp.Or(request.ConfirmAbove, frontend.ConfirmAbove)
	frontend.AgentCap, frontend.Watched = request.AgentCap, frontend.Watched || request.Watched
	job := engine.Job{Module: s.Module, Frontend: frontend.Frontend, Tools: tools.NewSet()}
	if job.Store, err = s.open(); err != nil {
		return nil, err
	}
	if request.Resume == "" {
		job.Run = &runs.Run{Status: runs.Running, Seed: rand.Uint32(), CreatedAt: began, Usage: runs.Usage{CostUSD: new(0.0)}}
		job.Run.Options.DryRun, job.Run.UpdatedAt = request.Options.DryRun, job.Run.CreatedAt
	} else {
		if job.Run, job.Journal, err = job.Store.Acquire(request.Resume); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				_ = job.Journal.Close()
			}
		}()
		if err := loadStored(&job, request); err != nil {
			return nil, err
		}
	}
	if request, err = s.applyTask(&job, request); err != nil {
		return nil, err
	}
	if err := s.applyRequest(&job, request); err != nil {
		return nil, err
	}
	if job.VM, err = script.NewVM(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			job.VM.Close()
		}
	}()
	models, err := config()
	if err != nil {
		return nil, err
	}
	retried, err := findRetried(&job, request.Retry)
	if err != nil {
		return nil, err
	}
	configure(&job, models)
	if err := chooseModel(ctx, &job, models, frontend.Model, request.switchesModel()); err != nil {
		return nil, err
	}
	if most := request.AgentCap; most > 0 && most < job.Run.Limits.MaxAgents {
		if job.Run.Options.MaxAgents > 0 {
			addNotes(&job, fmt.Sprintf("ODW_MAX_AGENTS holds the run to %d agents, whatever it asks for", most))
		}
		job.Run.Limits.MaxAgents, job.Run.Options.MaxAgents = most, most // as an option, it holds for a resume from elsewhere
	}
	if retried != nil {
		if err := engine.Order(job.Store, job.Run, job.Journal, retried, request.Retry.order()); err != nil {
			return nil, err
		}
	}
	texts := map[string]string{}
	if job.Policy.Limits != nil {
		encoded, _ := json.Marshal(job.Policy)
		texts[store.TextPolicy] = string(encoded)
	}
	if job.Journal == nil {
		texts[store.TextScript], texts[store.TextArgs] = job.Script.Source, job.Args
		if job.Plan != nil {
			plan, _ := json.Marshal(job.Plan)
			texts[store.TextPlan] = string(plan)
		}
		job.Journal, err = job.Store.Create(job.Run, texts)
	} else if len(texts) > 0 {
		err = job.Journal.Save(job.Run, texts).Wait()
	}
	if err != nil {
		return nil, err
	}
	return engine.New(job), nil
}

func checkOptions(options runs.Options) error {
	if options.MaxAgents < 0 || options.MaxTokens < 0 || !(options.MaxCostUSD >= 0) || math.IsInf(options.MaxCostUSD, 0) {
		return errors.New("the limits on agents, tokens and cost must be positive numbers")
	}
	if options.Concurrency < 0 || options.Concurrency > maxConcurrency {
		return fmt.Errorf("concurrency must be from 1 to %d", maxConcurrency)
	}
	if options.MaxReplans < 0 || options.MaxReplans > maxReplans || options.MaxReplanDepth < 0 || options.MaxReplanDepth > maxReplanDepth {
		return fmt.Errorf("a run may replan from 1 to %d times, to a depth from 1 to %d", maxReplans, maxReplanDepth)
	}
	for _, permission := range options.Allow {
		if !slices.Contains(policy.Permissions(), permission) {
			return fmt.Errorf("there is no permission %q; they are %s", permission, strings.Join(policy.Permissions(), ", "))
		}
	}
	return nil
}

// loadStored loads what a run stored of itself.
func loadStored(job *engine.Job, request Request) (err error) {
	run := job.Run
	if request.Options.DryRun && !run.Options.DryRun {
		return fmt.Errorf("run %s is real, so it cannot go on as a rehearsal; rehearse its script as a new run", run.ID)
	}
	if job.History, err = job.Store.History(run, true); err != nil {
		return err
	}
	if job.Plan, err = storedPlan(job.Store, run); err != nil {
		return err
	}
	run.Unconfirmed = unconfirmed(run, job.Plan, job.History)
	if run.Options.PlanOnly && (request.Workflow != "" || request.Script != "") {
		return fmt.Errorf("run %s only plans, so it takes no script; start a run of that script", run.ID)
	}
	if job.Args, err = job.Store.Text(run, store.TextArgs); err != nil || request.Workflow != "" || request.Script != "" {
		return err
	}
	source, err := job.Store.Text(run, store.TextScript)
	if err != nil || source == "" {
		job.Script = placeholderScript()
		return err
	}
	if job.Script, err = script.Parse(cmp.Or(run.File, run.Name), source); err != nil {
		return err
	}
	if current, err := script.Load(run.File); err == nil && secret.Redact(current.Source) != secret.Redact(source) {
		job.Notes = append(job.Notes, runs.Reason{Text: run.File + " has changed, but the run goes on with its stored script", Remedy: runs.UseScript})
	}
	return nil
}

// applyRequest sets on the run what the request gives.
func (s *Service) applyRequest(job *engine.Job, request Request) (err error) {
	run, left := job.Run, job.Run.Dir
	if run.Dir, err = ProjectDir(cmp.Or(request.Dir, run.Dir)); err != nil {
		return err
	}
	proc.Distrust(run.Dir)
	if _, err := os.Stat(left); err == nil && left != run.Dir && len(run.Changes) > 0 {
		addNotes(job, "its changes in "+left+" stay there, and are not made again here; diff and undo reach them only after a resume in that folder")
	}
	if err := applyPolicy(job, request); err != nil {
		return err
	}
	job.Library, job.Args = s.Library(job.Policy), cmp.Or(request.Args, job.Args)
	if job.Script == nil {
		if job.Script, run.File, err = openScript(job.Library, request); err != nil {
			return err
		}
		run.Name = cmp.Or(job.Script.Meta.Name, library.Stem(job.Script.File))
		addNotes(job, job.Script.Warnings...)
	}
	was, now := run.Options, request.Options
	if request.AutoConcurrency {
		was.Concurrency = 0
	}
	if request.switchesModel() {
		was.Model, run.Model = "", nil
	}
	run.Options = runs.Options{
		Model: cmp.Or(now.Model, was.Model), Concurrency: cmp.Or(now.Concurrency, was.Concurrency), DryRun: was.DryRun, PlanOnly: was.PlanOnly,
		Allow: union(was.Allow, now.Allow), Fresh: now.Fresh || was.Fresh, Flex: cmp.Or(now.Flex, was.Flex),
		Limits: limitsOr(now.Limits, was.Limits),
	}
	return nil
}

// limitsOr fills in the limits that were not chosen.
func limitsOr(now, was runs.Limits) runs.Limits {
	return runs.Limits{
		MaxAgents: cmp.Or(now.MaxAgents, was.MaxAgents), MaxTokens: cmp.Or(now.MaxTokens, was.MaxTokens),
		MaxCostUSD: cmp.Or(now.MaxCostUSD, was.MaxCostUSD),
		MaxReplans: cmp.Or(now.MaxReplans, was.MaxReplans), MaxReplanDepth: cmp.Or(now.MaxReplanDepth, was.MaxReplanDepth),
	}
}

// openScript returns the request's script and, if it is in a file, where.
func openScript(saved library.Library, request Request) (loaded *script.Script, file string, err error) {
	if (request.Workflow == "") == (request.Script == "") {
		return nil, "", errors.New("give one of a prompt, a plan, a script and the name of a workflow")
	}
	if request.Script != "" {
		loaded, err = script.Parse("script", request.Script)
		return loaded, "", err
	}
	open := saved.Open
	if request.Saved {
		open = saved.Workflow
	}
	if loaded, err = open(request.Workflow); err != nil {
		return nil, "", err
	}
	if _, err := os.Stat(loaded.File); err == nil {
		file, _ = filepath.Abs(loaded.File)
	}
	return loaded, file, nil
}

// ProjectDir returns the real path of a project's folder; "" is this process's.
func ProjectDir(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = paths.Real(resolved)
	}
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("the project %s is not a folder", dir)
	}
	return resolved, nil
}

// configure applies the config.
func configure(job *engine.Job, models *catalog.Catalog) {
	options, defaults := job.Run.Options, models.Config.Budget
	job.Config, job.SecretVariables = models.Config, models.SecretVariables()
	addNotes(job, models.Warnings...)
	noteServers(job)
	job.Run.Limits = runs.Limits{
		MaxAgents: cmp.Or(options.MaxAgents, DefaultMaxAgents), MaxTokens: cmp.Or(options.MaxTokens, defaults.DefaultMaxTokens),
		MaxCostUSD: cmp.Or(options.MaxCostUSD, defaults.DefaultMaxCostUSD),
		MaxReplans: cmp.Or(options.MaxReplans, defaultReplans), MaxReplanDepth: cmp.Or(options.MaxReplanDepth, defaultReplanDepth),
	}
	if limits := &job.Run.Limits; options.MaxTokens == 0 && !models.Written.MaxTokens {
		limits.MaxTokens, limits.MaxUnpricedTokens = 0, limits.MaxTokens
	}
}

func addNotes(job *engine.Job, texts ...string) {
	for _, text := range texts {
		job.Notes = append(job.Notes, runs.Reason{Text: text})
	}
}
