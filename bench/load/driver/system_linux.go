package driver

import (
	"time"

	"golang.org/x/sys/unix"
)

func poll(fds []unix.PollFd, wait time.Duration) (int, error) {
	return unix.Ppoll(fds, new(unix.NsecToTimespec(int64(wait))), nil)
}

// spread gives the nth connection one of 65,536 addresses on loopback. Visitors come from many,
// and one address would run out of ports, since the side that closes must hold each for a while.
func spread(fd, n int) error {
	if err := unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1); err != nil {
		return err
	}
	return unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 1, byte(n >> 8), byte(n)}})
}
