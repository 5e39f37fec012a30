package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/test/providertest"
)

// outage counts the agents that a run loses when its provider answers only HTTP 529 for a minute. It runs once, whatever the rounds.
func outage(b *bench) error {
	const agents, before, length = 200, 50, time.Minute
	var answered, refused atomic.Int64
	var noticed atomic.Pointer[time.Duration]
	ends := sync.OnceValue(func() time.Time { return time.Now().Add(length) })
	answer := verdicts(40)
	mock := newModel(func(request providertest.Request) providertest.Response {
		if answered.Load() >= before {
			late := time.Since(ends())
			if late < 0 {
				refused.Add(1)
				return providertest.Response{Status: 529, Body: "Overloaded"}
			}
			noticed.CompareAndSwap(nil, &late)
		}
		answered.Add(1)
		return answer(request)
	})
	defer mock.Close()
	home, err := b.home(mock.config())
	if err != nil {
		return err
	}
	// A run that loses agents exits with an error, and still prints its counts.
	output, err := b.fanOutCommand(home, fanOut{agents: agents, promptSize: 100}).Output()
	done := gjson.GetBytes(output, "agents.done")
	if !done.Exists() {
		return fmt.Errorf("the run printed no counts: %w", err)
	}
	b.add(row{work: "Agents lost to a 60 s outage", unit: "of 200", ours: agents - done.Num, none: true})
	b.add(row{work: "Requests during it", unit: "requests", ours: float64(refused.Load())})
	if late := noticed.Load(); late != nil {
		b.add(row{work: "From its end to the next request", unit: "ms", ours: milliseconds(*late), aim: 3000})
	}
	return nil
}
