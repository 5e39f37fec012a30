package files

import "sync"

// shares collects a list from goroutines that each add to their own part of it.
type shares[T any] struct {
	mutex sync.Mutex
	parts []*[]T
}

func (s *shares[T]) new() *[]T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.parts = append(s.parts, new([]T))
	return s.parts[len(s.parts)-1]
}

// all joins the parts, once every goroutine has finished. The list is never nil.
func (s *shares[T]) all() []T {
	list := []T{}
	for _, part := range s.parts {
		list = append(list, *part...)
	}
	return list
}
