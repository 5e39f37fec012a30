package bridge

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"odw-wasm/hostbridge/internal/face/bridge/protocol"
	"odw-wasm/hostbridge/internal/host/opencode"
	"odw-wasm/hostbridge/internal/model/catalog"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/service"
	"odw-wasm/hostbridge/internal/service/display"
	"odw-wasm/hostbridge/internal/workflow/library"
)

func (s *server) plan(x *exchange, asked protocol.RunRequest) (protocol.Report, error) {
	asked.Options.PlanOnly = true
	return s.run(x, asked)
}

func (s *server) run(x *exchange, asked protocol.RunRequest) (report protocol.Report, err error) {
	request, err := s.request(asked)
	if err != nil {
		return report, err
	}
	var host service.Frontend
	if asked.ByModel {
		if err := s.vetModel(x, request); err != nil {
			return report, err
		}
	}
	if name := asked.Workflow; !filepath.IsAbs(name) && library.IsPath(name) {
		request.Workflow = filepath.Join(asked.Dir, name)
	}
	if host.Model, err = s.lent(x, asked.Lend); err != nil {
		return report, err
	}
	if lend := asked.Lend; lend != nil && lend.OpenCode != nil {
		if request.Limit, err = s.limitOf(lend.OpenCode, request); err != nil {
			return report, err
		}
	}
	progress := &reporter{exchange: x}
	host.Events, host.Ask, host.Watched = progress.note, x.approve, true
	started, err := s.runs.Start(x.ctx, request, host)
	if err != nil && asked.ByModel {
		return report, display.EditorTool.Error(err)
	} else if err != nil {
		return report, display.Window.Error(err)
	}
	defer context.AfterFunc(x.ctx, func() {
		cause, status := context.Cause(x.ctx), runs.Interrupted
		if errors.Is(cause, errCancelled) {
			status = runs.Cancelled
		}
		started.Abort(status, runs.ReasonOf(cause))
	})()
	defer progress.watch(started.Snapshot)()
	run := started.Run(context.Background())
	if run.Result == nil {
		db, _ := s.runs.Store() // the run has used it
		_ = db.LoadResult(run)  // its report matters more than its checkpoints
	}
	return reportOn(run, 0)
}

func (s *server) request(asked protocol.RunRequest) (request service.Request, err error) {
	request = service.Request{
		Resume: asked.Resume, Workflow: asked.Workflow, Script: asked.Script, Args: string(asked.Args),
		Dir: asked.Dir, Options: asked.Options, Yes: asked.Yes,
		Prompt: asked.Prompt, Mode: asked.Mode, Plan: asked.Plan,
	}
	if asked.Dir == "" && asked.Resume == "" {
		return request, errors.New("a run needs cwd, the project's folder")
	}
	for _, id := range []*string{&request.Resume, &request.Plan} {
		if *id, err = s.resolve(*id, asked.Dir); err != nil {
			return request, err
		}
	}
	if asked.TypedArgs != "" {
		if request.Args, err = service.ParseArgs(asked.TypedArgs); err != nil {
			return request, err
		}
	}
	err = request.Bound(asked.ByModel)
	return request, err
}

// limitOf returns a session's limit on the project that a request is for.
func (s *server) limitOf(rights *opencode.Rights, request service.Request) (*policy.Limit, error) {
	if request.Dir == "" {
		was, err := s.own(request.Resume, "")
		if err != nil {
			return nil, err
		}
		request.Dir = was.Dir
	}
	project, err := service.ProjectDir(request.Dir)
	return new(rights.Limit(project)), err
}

// vetModel keeps for a person what only a person may decide.
func (s *server) vetModel(x *exchange, request service.Request) error {
	if request.Yes || len(request.Options.Allow) > 0 {
		return errors.New("only a person can confirm a run or grant it a permission")
	}
	was, err := s.confine(request)
	if err != nil || was == nil && request.Options.Limits == (runs.Limits{}) {
		return err
	}
	models, err := catalog.Open(x.ctx, s.runs.Module, s.runs.Home)
	if err != nil {
		return err
	}
	request.Options.Concurrency = 0 // it is the editor's setting, since no tool takes one
	var whats []string
	for _, wish := range service.Wishes(request, was, false, models.Config) {
		whats = append(whats, wish.What)
	}
	if whats == nil {
		return nil
	}
	wished := strings.Join(whats, ", and to ")
	if answer, _ := x.approve(x.ctx, runs.Question{Action: "Allow the workflow to " + wished + "?"}); answer != runs.Once && answer != runs.Always {
		return errors.New("nothing was started: the user did not agree to let it " + wished)
	}
	return nil
}

// confine keeps a request to its project's own scripts and runs. It returns the run to resume, if there is one.
func (s *server) confine(request service.Request) (was *runs.Run, err error) {
	if id := cmp.Or(request.Resume, request.Plan); id != "" {
		if was, err = s.own(id, request.Dir); err != nil {
			return nil, err
		}
		request.Dir = cmp.Or(request.Dir, was.Dir)
	}
	project, err := service.ProjectDir(request.Dir)
	if err != nil {
		return nil, err
	}
	if library.IsPath(request.Workflow) {
		_, err = library.Library{Project: project, Home: s.runs.Home}.AtPath(request.Workflow, "")
	}
	if request.Resume == "" {
		return nil, err
	}
	return was, err
}

func (x *exchange) approve(ctx context.Context, question runs.Question) (runs.Answer, error) {
	return callBack(ctx, x, protocol.Approve, *approvalOf(question), nil, 0)
}
