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
const firstPort, portCount = 12000, 10000

var claims struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddress returns a loopback address whose port is free for TCP and UDP. Until the program ends it holds a
// UDP port that stands for that one, which keeps every other caller, in any process, from choosing it too.
func FreeAddress() (string, error) {
	claims.Lock()
	defer claims.Unlock()
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		address := "127.0.0.1:" + strconv.Itoa(port)
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+strconv.Itoa(port+portCount))
		if err != nil {
			continue
		}
		claims.held = append(claims.held, claim)
		if isFree(address) {
			return address, nil
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}

func isFree(address string) bool {
	stream, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	defer stream.Close()
	packets, err := net.ListenPacket("udp", address)
	return err == nil && packets.Close() == nil
}
