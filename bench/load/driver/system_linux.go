package driver

import (
	"time"

	"golang.org/x/sys/unix"
)

func poll(fds []unix.PollFd, wait time.Duration) (int, error) {
	return unix.Ppoll(fds, new(unix.NsecToTimespec(int64(wait))), nil)
}
