package backend

import (
	"sync"
	"time"

	"odw-wasm/hostbridge/internal/sys/proc"
)

const strayInterval = 250 * time.Millisecond

// strays are the process groups that an agent starts beside its own, as some do for each command.
type strays struct {
	started func(pid int)

	mu      sync.Mutex
	leaders map[string]bool
}

// find records the groups that descendants of a process lead.
func (s *strays) find(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, leader := range leadersBelow(pid) {
		if identity := proc.Identify(leader); identity != "" && !s.leaders[identity] {
			s.leaders[identity] = true
			s.started(leader)
		}
	}
}

// follow keeps looking until stop is closed, so that a resume after a crash knows what to end.
func (s *strays) follow(pid int, stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(strayInterval):
			s.find(pid)
		}
	}
}

func (s *strays) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for identity := range s.leaders {
		proc.EndGroup(identity)
	}
}
