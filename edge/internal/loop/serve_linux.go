package loop

import (
	"context"
	"net"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"pipit/edge/internal/front"
	"pipit/shared/pace"
)

// tick is the unit of timeouts. A store for each request and a sweep for each tick cost far less than a deadline.
const tick = time.Second

// group is what an edge's loops have in common.
type group struct {
	*front.Server
	handler Handler
	http1   *fasthttp.Server
	loops   []*loop

	requestTicks, idleTicks int64
	clock                   atomic.Int64 // in ticks
	stopping                atomic.Bool
	ended                   chan struct{}
}

// Serve takes the listeners over and serves until ctx ends. Then it lets requests in flight finish. secure may be nil.
func Serve(ctx context.Context, server *front.Server, handler Handler, plain, secure net.Listener) error {
	g, err := newGroup(server, handler, plain, secure)
	if err != nil {
		return err
	}
	go func() {
		for pace.Wait(ctx, tick) {
			g.advance(1)
		}
	}()
	return g.run(ctx)
}

func newGroup(server *front.Server, handler Handler, plain, secure net.Listener) (*group, error) {
	g := &group{
		Server: server, handler: handler, ended: make(chan struct{}),
		requestTicks: int64(server.RequestTimeout / tick), idleTicks: int64(server.IdleTimeout / tick),
	}
	g.http1 = g.newHTTP1()
	for lane := range min(runtime.GOMAXPROCS(0), runtime.NumCPU()) {
		l, err := newLoop(g, uint32(lane))
		if err != nil {
			return nil, err
		}
		g.loops = append(g.loops, l)
	}
	if err := g.listen(plain, false); err != nil || secure == nil {
		return g, err
	}
	return g, g.listen(secure, true)
}

func (g *group) run(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)
	for _, l := range g.loops {
		running.Go(l.run)
	}
	defer close(g.ended)
	context.AfterFunc(ctx, g.stop)
	return running.Wait()
}

// advance moves the clock, and has each loop sweep its connections.
func (g *group) advance(ticks int64) {
	g.clock.Add(ticks)
	for _, l := range g.loops {
		l.wake()
	}
}

// stop has the loops look often for what is left, since each ends when it has no connection.
func (g *group) stop() {
	g.stopping.Store(true)
	began, ticks := time.Now(), int64(0)
	for {
		passed := int64(time.Since(began) / tick)
		g.advance(passed - ticks)
		ticks = passed
		select {
		case <-g.ended:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
