// Package loop serves TCP with one event loop for each core, on Linux.
//
//	accept ─► idle ─ event ─► read ─► parse ─► Try ─ answered ─► send ─► idle
//	                   │                 │       ├─ needs its link ─► Fetch ─ calls back ─► Try …
//	                   ▼                 ▼       ▼
//	            queue of handshakes ─► a goroutine that may wait: TLS, fasthttp, a slow reader ─► read …
//
// Each loop has listeners of its own (SO_REUSEPORT) and an epoll instance, which Go's poller watches, so that other
// goroutines run between two turns. An idle connection holds no goroutine and no buffer.
//
// A connection that is not idle has one owner: the loop, the look-up that it waits for, or a goroutine. Only the owner
// reads, writes or closes it, and it serves all that has arrived before it makes the connection idle again. Meanwhile
// the loop only passes signals on. So no byte is lost, answers keep their order, and the loop never waits.
package loop

import "pipit/edge/internal/redirect"

// Handler is the part of redirect.Handler that never waits.
type Handler interface {
	Try(*redirect.Incoming) redirect.Outcome
	Fetch(request *redirect.Incoming, then func())
}
