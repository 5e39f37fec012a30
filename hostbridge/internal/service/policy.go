package service

import (
	"encoding/json"
	"errors"
	"slices"

	"odw-wasm/hostbridge/internal/host"
	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/workflow/engine"
)

// applyPolicy gives a job its run's stored limits, updated with the request's. They hold wherever the run is resumed.
func applyPolicy(job *engine.Job, request Request) (err error) {
	if request.Resume != "" {
		if job.Policy, err = storedPolicy(job.Store, job.Run); err != nil {
			return err
		}
	}
	// A host replaces only its own limit, and what is granted in it stays within that.
	if request.Limit != nil {
		job.Policy = job.Policy.With(*request.Limit)
	} else if job.Policy.Limits != nil {
		job.Policy.Lifted = union(job.Policy.Lifted, request.Options.Allow)
	}
	job.Policy.Project = job.Run.Dir
	for _, limit := range job.Policy.Limits {
		if request.Limit != nil && limit.Host == request.Limit.Host || limit.Source == "" {
			continue
		}
		note := "the run is still held to " + limit.Source + " that it came from, except for what the user allows on a resume"
		if limit.Files != nil {
			note += "; only a resume from " + limit.Host + " changes the rules on files"
		}
		job.Notes = append(job.Notes, runs.Reason{Text: note})
	}
	return nil
}

func storedPolicy(db *store.Store, run *runs.Run) (stored policy.Policy, err error) {
	text, err := db.Text(run, store.TextPolicy)
	if err != nil || text != "" {
		return stored, errors.Join(err, json.Unmarshal([]byte(text), &stored))
	}
	if text, err = db.Text(run, store.TextBounds); err != nil || text == "" {
		return stored, err
	}
	return host.PolicyOfFormat1([]byte(text))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
