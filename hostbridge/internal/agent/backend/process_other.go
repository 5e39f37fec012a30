//go:build !linux && !darwin

package backend

// leadersBelow finds nothing. On Windows, every descendant stays in the agent's job object.
func leadersBelow(int) []int { return nil }
