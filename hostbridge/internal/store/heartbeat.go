package store

import (
	"os"
	"time"
)

// A frozen process, such as one suspended with Ctrl-Z, still holds its lock. So a live one keeps touching the lock's file.
const (
	heartbeatEvery = 2 * time.Second
	silentAfter    = 5 * heartbeatEvery
)

// touch is a heartbeat. If it fails, the run only looks silent.
func touch(lock string) bool {
	now := time.Now()
	return os.Chtimes(lock, now, now) == nil
}

// beat shows that this process is alive, until the journal is closed.
func (j *Journal) beat() {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if since := silentSince(j.lock.Path()); touch(j.lock.Path()) && since != 0 {
				j.silence.Add(time.Now().UnixMilli() - since)
			}
		case <-j.stopped:
			return
		}
	}
}

// TakeSilence returns for how many milliseconds this process has been found frozen since the last call.
func (j *Journal) TakeSilence() int64 { return j.silence.Swap(0) }

// silentSince returns the time of a lock's last heartbeat in milliseconds, or 0 unless the next is long overdue.
func silentSince(lock string) int64 {
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > silentAfter {
		return info.ModTime().UnixMilli()
	}
	return 0
}
