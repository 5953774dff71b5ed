//go:build !linux

package driver

import (
	"time"

	"golang.org/x/sys/unix"
)

// poll spins through the last millisecond of a wait.
func poll(fds []unix.PollFd, wait time.Duration) (int, error) {
	return unix.Poll(fds, int(wait.Milliseconds()))
}

// spread does nothing, since loopback has only one address here.
func spread(int, int) error { return nil }
