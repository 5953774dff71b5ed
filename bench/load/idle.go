package load

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"time"

	"pipit/bench/load/driver"
)

// Crowd is many connections that stay open.
type Crowd []net.Conn

// Gather opens n connections.
func Gather(address string, n int) (crowd Crowd, err error) {
	for range n {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			crowd.Close()
			return nil, err
		}
		crowd = append(crowd, conn)
	}
	return crowd, nil
}

// Visit sends one of a plan's visits down each connection, one after another.
func (c Crowd) Visit(plan driver.Plan) error {
	reader := bufio.NewReader(nil)
	for n, conn := range c {
		i := n % len(plan.Heads)
		_ = conn.SetDeadline(time.Now().Add(20 * time.Second)) // a closed connection fails the write too
		if _, err := fmt.Fprint(conn, plan.Heads[i]+plan.Tails[n%len(plan.Tails)]); err != nil {
			return err
		}
		reader.Reset(conn)
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			return fmt.Errorf("connection %d: %w", n+1, err)
		}
		_ = response.Body.Close()
		if response.Header.Get("Location") != plan.Locations[i] {
			return fmt.Errorf("%q got %s", plan.Heads[i], response.Status)
		}
	}
	return nil
}

// Close ends every connection.
func (c Crowd) Close() {
	for _, conn := range c {
		_ = conn.Close()
	}
}
