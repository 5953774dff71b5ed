package loop

import "pipit/edge/internal/front"

// maxComputing is how many handshakes of a loop may compute at once. In a rush the rest wait in line, unread, so each
// that begins is finished promptly, and redirects on open connections get their turn in between. One that waits for
// its client does not count, so slow clients cannot hold the line up.
const maxComputing = 2

func (l *loop) startHandshakes() {
	if len(l.handshakes) == 0 {
		return
	}
	l.hasQueue.Store(true) // before the count is read, so that no end of a handshake is missed
	for len(l.handshakes) > 0 && l.computing.Load() < maxComputing {
		c := l.handshakes[0]
		l.handshakes[0], l.handshakes = nil, l.handshakes[1:]
		if !c.closeIfAbandoned() {
			c.computing = true
			l.computing.Add(1)
			l.lend(newExchange(c))
		}
	}
	l.hasQueue.Store(len(l.handshakes) > 0)
}

// closeIfAbandoned spares the work for a client in line that has left, or has waited too long.
func (c *conn) closeIfAbandoned() bool {
	if !c.hungUp.Load() && !c.expired.Load() {
		return false
	}
	c.close()
	return true
}

func (c *conn) endComputing() {
	if !c.computing {
		return
	}
	c.computing = false
	c.loop.computing.Add(-1)
	if c.loop.hasQueue.Load() {
		c.loop.wake()
	}
}

// handshake reports whether the caller still owns the connection.
func (x *exchange) handshake() bool {
	c := x.conn
	c.tls = c.loop.NewTLS(socket{c})
	err := c.tls.Handshake()
	passing := front.AsPassing(err)
	if err != nil && passing == nil {
		_ = c.send(0) // the alert that says why
		x.close()
		return false
	}
	if err == nil && !front.WantsHTTP2(c.tls) {
		c.endComputing()
		c.mayWait = false
		return true
	}
	if c.leaveLoop() != nil {
		x.close()
		return false
	}
	x.free()
	if passing != nil {
		go passing.Relay()
	} else {
		c.loop.ServeHTTP2(c.tls)
	}
	return false
}
