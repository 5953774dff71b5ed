package localserver

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the kernel's ephemeral range, so that no outgoing
// connection takes one while its server restarts.
const firstPort, portCount = 12000, 20000

var claims struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddress returns a loopback address whose TCP port is free. It holds the
// UDP port of the same number until the program ends, which keeps every other
// caller, in any process, from choosing it too.
func FreeAddress() (string, error) {
	claims.Lock()
	defer claims.Unlock()
	for range 1000 {
		address := "127.0.0.1:" + strconv.Itoa(firstPort+rand.IntN(portCount))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		claims.held = append(claims.held, claim)
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
