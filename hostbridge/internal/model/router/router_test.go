package router_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/model/provider"
	"odw-wasm/hostbridge/internal/model/router"
)

// combo has the targets A, B and so on, with these weights.
func combo(strategy string, weights ...int) abi.Route {
	route := abi.Route{Name: "combo/x", Strategy: strategy}
	for i, weight := range weights {
		route.Targets = append(route.Targets, abi.Target{Model: string(rune('A' + i)), Weight: weight})
	}
	return route
}

// expect makes a request for each word of want, which spells the targets that it should try.
func expect(t *testing.T, r *router.Router, route abi.Route, failures map[string]error, want string) {
	t.Helper()
	got := ""
	for range strings.Fields(want) {
		err := r.Do(t.Context(), route, func(target abi.Target) error {
			got += target.Model
			return failures[target.Model]
		})
		if last := failures[got[len(got)-1:]]; !errors.Is(err, last) {
			t.Errorf("got %v, want the last target's %v", err, last)
		}
		got += " "
	}
	if got != want+" " {
		t.Errorf("tried %q, want %q", got, want)
	}
}

func TestRoundRobinIsSmoothAndWeighted(t *testing.T) {
	expect(t, router.New(), combo("round-robin", 5, 1, 1), nil, "A A B A C A A A A B")
	sticky := combo("round-robin", 1, 1)
	sticky.StickyLimit = 2
	expect(t, router.New(), sticky, nil, "A A B B A A")
}

func TestAFanOutSpreadsBeforeAnyReply(t *testing.T) {
	r, picked := router.New(), make(chan string, 30)
	var started, all sync.WaitGroup
	started.Add(30)
	for range 30 {
		all.Go(func() {
			_ = r.Do(t.Context(), combo("round-robin", 2, 1), func(target abi.Target) error {
				picked <- target.Model
				started.Done()
				started.Wait()
				return nil
			})
		})
	}
	all.Wait()
	counts := map[string]int{}
	for range 30 {
		counts[<-picked]++
	}
	if counts["A"] != 20 {
		t.Fatal(counts)
	}
}

func TestWhichFailuresHop(t *testing.T) {
	for want, kinds := range map[string][]provider.ErrorKind{
		"AB B": {provider.RateLimited, provider.Transient, provider.Stalled, provider.Quota, provider.Auth, provider.NotFound},
		"A A":  {provider.Overflow, provider.Invalid, provider.CutOff, provider.Refused, provider.Cancelled},
	} {
		for _, kind := range kinds {
			expect(t, router.New(), combo("failover", 1, 1), map[string]error{"A": &provider.Error{Kind: kind}}, want)
		}
	}
	expect(t, router.New(), combo("failover", 1, 1), map[string]error{"A": errors.New("no budget")}, "A A")
}

func TestCoolDowns(t *testing.T) {
	for asked, cools := range map[time.Duration]time.Duration{0: time.Minute, 5 * time.Second: 5 * time.Second, time.Hour: 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r, route := router.New(), combo("failover", 1, 1)
			expect(t, r, route, map[string]error{"A": &provider.Error{Kind: provider.RateLimited, RetryAfter: asked}}, "AB")
			time.Sleep(cools - time.Second)
			expect(t, r, route, nil, "B")
			time.Sleep(time.Second)
			expect(t, r, route, nil, "A")
		})
	}
}

func TestWhenAllAreCoolingTheSoonestIsTried(t *testing.T) {
	r, route := router.New(), combo("round-robin", 1, 1)
	failures := map[string]error{"A": &provider.Error{Kind: provider.Transient}, "B": &provider.Error{Kind: provider.RateLimited, RetryAfter: 30 * time.Second}}
	expect(t, r, route, failures, "AB")
	expect(t, r, route, nil, "B B")
}

func TestDefaultEffort(t *testing.T) {
	route, able := abi.Route{DefaultEffort: "high"}, abi.Target{Efforts: []string{"low", "high"}}
	if router.Effort(route, able, "") != "high" || router.Effort(route, able, "low") != "low" || router.Effort(route, abi.Target{}, "") != "" {
		t.Fatal("the default is only for a request with no effort, and a target that has the level")
	}
}
