// Package driver sends HTTP requests and checks every answer; plain ones from one thread. Unlike wrk it
// knows which answer belongs to which request, and can hold a rate whatever the server does.
package driver

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Plan is a run. Its requests are sent in turn.
type Plan struct {
	Address string
	// Heads are the first lines of requests, and Tails the rest. Each list repeats by itself.
	Heads, Tails []string
	// Every answer must have the status and the Location, if those are given, that go with its head. Statuses repeats.
	Statuses  []int
	Locations []string

	Connections int
	// Rate, if set, makes the loop open: a request is due at its time, and is late from then on.
	Rate int
	// LeadIn is a time at the start whose requests are checked but not timed.
	LeadIn time.Duration
	// Reconnect opens a connection for each request, and closes it after the answer, as a browser does.
	Reconnect bool
	// TLS, if set, does the same with a secure connection. Such a loop is never open, and sends at least one request.
	TLS *Handshake
	// The run ends Length after that, or with Once when each head has been sent.
	Length time.Duration
	Once   bool
}

func (p *Plan) status(head int) int { return p.Statuses[head%len(p.Statuses)] }

// WireRange is reserved for benchmarks (RFC 2544). Secure plans may be aimed at it, as well as at loopback.
var WireRange = netip.MustParsePrefix("198.18.0.0/16")

// Result has the latency of each request, in no order.
type Result struct {
	Took      time.Duration
	Latencies []time.Duration
	// Delays are how late the driver itself woke up in an open loop, which the latencies include.
	Delays []time.Duration
	// Protocol is the one that secure connections spoke.
	Protocol string
}

// patience is no target, only an end to a hang.
const patience = 20 * time.Second

type connection struct {
	fd      int // or -1
	request int
	due     time.Duration
	answer  []byte
}

type run struct {
	Plan
	Result
	peer   unix.SockaddrInet4
	began  time.Time
	conns  []connection
	polled []unix.PollFd // of conns, by place; an idle one has no descriptor here
	idle   []int
	sent   int
	out    []byte
}

// Run carries a plan out. The first wrong answer ends it.
func Run(plan Plan) (Result, error) {
	peer, err := netip.ParseAddrPort(plan.Address)
	near := peer.Addr().IsLoopback() || plan.TLS != nil && WireRange.Contains(peer.Addr())
	if err != nil || !near || !peer.Addr().Is4() {
		return Result{}, fmt.Errorf("%q is no IPv4 address on loopback", plan.Address)
	}
	if plan.TLS != nil {
		return runSecure(plan)
	}
	r := &run{Plan: plan, peer: unix.SockaddrInet4{Port: int(peer.Port()), Addr: peer.Addr().As4()}}
	r.Latencies = slices.Repeat([]time.Duration{1}, 1<<20)[:0] // written, so that no page fault counts as latency
	r.Delays = slices.Clone(r.Latencies[:1<<18])[:0]
	for i := range plan.Connections {
		r.conns, r.polled = append(r.conns, connection{fd: -1, answer: make([]byte, 0, 16<<10)}), append(r.polled, unix.PollFd{Fd: -1, Events: unix.POLLIN})
		if r.idle = append(r.idle, i); !plan.Reconnect {
			err = errors.Join(err, r.dial(&r.conns[i]))
		}
	}
	for r.began = time.Now(); err == nil && (r.more() || len(r.idle) < len(r.conns)); {
		err = r.step()
	}
	r.Took = time.Since(r.began) - r.LeadIn
	for _, c := range r.conns {
		_ = unix.Close(c.fd)
	}
	return r.Result, err
}

func (r *run) more() bool {
	switch {
	case r.Once && r.sent == len(r.Heads):
		return false
	case r.Rate > 0:
		return r.nextDue() < r.LeadIn+r.Length
	}
	return time.Since(r.began) < r.LeadIn+r.Length
}

func (r *run) nextDue() time.Duration {
	if r.Rate == 0 {
		return time.Since(r.began)
	}
	return time.Duration(r.sent) * time.Second / time.Duration(r.Rate)
}

func (r *run) step() error {
	wait := patience
	for len(r.idle) > 0 && r.more() {
		due := r.nextDue()
		if early := due - time.Since(r.began); early > 0 {
			wait = early
			break
		}
		if err := r.send(due); err != nil {
			return err
		}
	}
	if wait == patience && len(r.idle) == len(r.conns) {
		return nil
	}
	ready, err := poll(r.polled, wait)
	if wait != patience && len(r.Delays) < cap(r.Delays) {
		if late := time.Since(r.began) - r.nextDue(); late >= 0 {
			for range min(1+int(late*time.Duration(r.Rate)/time.Second), cap(r.Delays)-len(r.Delays)) { // each request that fell due meanwhile
				r.Delays, late = append(r.Delays, late), late-time.Second/time.Duration(r.Rate)
			}
		}
	}
	switch {
	case errors.Is(err, unix.EINTR):
		return nil
	case err == nil && ready == 0 && wait == patience:
		return errors.New("the server has stopped answering")
	}
	for i := 0; i < len(r.polled) && err == nil; i++ {
		if r.polled[i].Revents != 0 {
			err = r.receive(i)
		}
	}
	return err
}

func (r *run) dial(c *connection) (err error) {
	c.fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err == nil && r.Reconnect {
		err = spread(c.fd, r.sent)
	}
	if err != nil {
		return err
	}
	return unix.Connect(c.fd, &r.peer)
}

func (r *run) send(due time.Duration) error {
	i := r.idle[0]
	r.idle = r.idle[:copy(r.idle, r.idle[1:])]
	c := &r.conns[i]
	if c.fd < 0 {
		if err := r.dial(c); err != nil {
			return err
		}
	}
	c.request, c.due, c.answer = r.sent%len(r.Heads), due, c.answer[:0]
	r.polled[i].Fd = int32(c.fd)
	r.out = append(append(r.out[:0], r.Heads[c.request]...), r.Tails[r.sent%len(r.Tails)]...)
	r.sent++
	_, err := unix.Write(c.fd, r.out)
	return err
}

func (r *run) receive(i int) error {
	c := &r.conns[i]
	n, err := unix.Read(c.fd, c.answer[len(c.answer):cap(c.answer)])
	if n <= 0 {
		return errors.Join(fmt.Errorf("the server hung up after %q", c.answer), err)
	}
	c.answer = c.answer[:len(c.answer)+n]
	if whole, err := r.check(c); !whole || err != nil {
		return err
	}
	if c.due >= r.LeadIn {
		r.Latencies = append(r.Latencies, time.Since(r.began)-c.due)
	}
	if r.Reconnect {
		_ = unix.Close(c.fd)
		c.fd = -1
	}
	r.polled[i].Fd, r.idle = -1, append(r.idle, i)
	return nil
}

func (r *run) check(c *connection) (whole bool, err error) {
	head, body, ended := bytes.Cut(c.answer, []byte("\r\n\r\n"))
	if !ended {
		return false, nil
	}
	var status, length int
	var location []byte
	for line := range bytes.SplitSeq(head, []byte("\r\n")) {
		name, value, _ := bytes.Cut(line, []byte(" "))
		switch {
		case string(name) == "HTTP/1.1":
			status, _ = strconv.Atoi(string(value[:min(3, len(value))]))
		case bytes.EqualFold(name, []byte("Content-Length:")):
			length, _ = strconv.Atoi(string(value))
		case bytes.EqualFold(name, []byte("Location:")):
			location = value
		}
	}
	if len(body) < length {
		return false, nil
	}
	if status != r.status(c.request) || r.Locations != nil && string(location) != r.Locations[c.request] {
		return true, fmt.Errorf("%.80q got %.300q", r.Heads[c.request], c.answer)
	}
	return true, nil
}
