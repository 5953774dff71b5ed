// Package relay is a TCP proxy on loopback that can be slow, silent or forgetful.
package relay

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"

	"pipit/shared/pace"
)

// Trouble is what a relay does to traffic. The zero value is none.
type Trouble struct {
	// Delay is added in each direction.
	Delay time.Duration
	// Cut holds all bytes and closes nothing, as a partition does. They arrive when it ends.
	Cut bool
	// LoseReply hangs up in place of passing on a reply that contains these bytes.
	LoseReply []byte
}

// Relay leads to one address.
type Relay struct {
	Address string

	target string
	mu     sync.Mutex
	now    Trouble
	change chan struct{}
	lost   int
}

// Start relays until ctx ends.
func Start(ctx context.Context, target string) (*Relay, error) {
	return StartAt(ctx, "127.0.0.1:0", target)
}

// StartAt is Start on a given address.
func StartAt(ctx context.Context, address, target string) (*Relay, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	r := &Relay{Address: listener.Addr().String(), target: target, change: make(chan struct{})}
	go func() {
		for ctx.Err() == nil {
			if client, err := listener.Accept(); err == nil {
				go r.serve(ctx, client)
			}
		}
	}()
	return r, nil
}

// Set replaces the trouble, on open connections too.
func (r *Relay) Set(trouble Trouble) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.change)
	r.now, r.change = trouble, make(chan struct{})
}

// Lost counts the replies that LoseReply has taken.
func (r *Relay) Lost() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}

// open waits until the relay is not cut.
func (r *Relay) open(ctx context.Context) (Trouble, bool) {
	for {
		r.mu.Lock()
		trouble, change := r.now, r.change
		r.mu.Unlock()
		if !trouble.Cut {
			return trouble, true
		}
		select {
		case <-change:
		case <-ctx.Done():
			return trouble, false
		}
	}
}

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	if _, ok := r.open(ctx); !ok {
		return
	}
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		_ = client.(*net.TCPConn).SetLinger(0) // a reset is the nearest to a refusal
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { r.copy(ctx, server, client, false); hangUp() }()
	r.copy(ctx, client, server, true)
}

// packet has no data at the end of a stream.
type packet struct {
	data []byte
	sent time.Time
}

// copy reads ahead of its writes, so that a delay does not also limit throughput.
func (r *Relay) copy(ctx context.Context, to, from net.Conn, replies bool) {
	packets := make(chan packet, 256)
	go func() {
		defer close(packets)
		for buffer, open := make([]byte, 32<<10), true; open; {
			n, _ := from.Read(buffer)
			select {
			case packets <- packet{bytes.Clone(buffer[:n]), time.Now()}:
				open = n > 0
			case <-ctx.Done():
				return
			}
		}
	}()
	for p := range packets {
		trouble, ok := r.open(ctx)
		if !ok || trouble.Delay > 0 && !pace.Wait(ctx, trouble.Delay-time.Since(p.sent)) {
			return
		}
		if replies && trouble.LoseReply != nil && bytes.Contains(p.data, trouble.LoseReply) {
			r.mu.Lock()
			r.lost++
			r.mu.Unlock()
			return
		}
		if _, err := to.Write(p.data); err != nil {
			return
		}
	}
}
