package service

import (
	"fmt"

	"odw-wasm/hostbridge/internal/store"
)

// Last stands for the id of a project's newest run.
const Last = "last"

// Resolve returns an id as it is, or the one that [Last] stands for in a project; "" is this process's folder.
func (s *Service) Resolve(id, project string) (string, error) {
	if id != Last {
		return id, nil
	}
	dir, err := ProjectDir(project)
	if err != nil {
		return "", err
	}
	newest, err := s.List(dir, 0, 1)
	if err != nil {
		return "", err
	}
	if len(newest) == 0 {
		return "", fmt.Errorf("%w in the project %s, so none is the last", store.ErrNotFound, dir)
	}
	return newest[0].ID, nil
}
