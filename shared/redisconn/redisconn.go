// Package redisconn is a Redis connection that a program can start without, and
// that never holds a caller for long.
package redisconn

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/breaker"
	"pipit/shared/pace"
)

const (
	callTimeout = 500 * time.Millisecond
	// maxCalls bounds callers in front of rueidis, whose full ring ignores contexts.
	maxCalls = 256
)

// ErrNotConnected is the answer until Run has connected. Run logs the cause, if there is one.
var ErrNotConnected = errors.New("redis: not connected yet")

var errBusy = errors.New("redis: too many calls in flight")

// Conn is safe for concurrent use.
type Conn struct {
	// Installation and CommonInUse decide the names of keys: see Prefixes. Set them before the first call.
	Installation func() int64
	CommonInUse  func() bool

	options rueidis.ClientOption
	client  atomic.Pointer[rueidis.Client]
	breaker *breaker.Breaker
	calls   chan struct{}
	tried   chan struct{} // closed by noteTry, once Run's first try to connect has ended
	noteTry func()
}

// New checks the URL. It does not connect: see Run.
func New(address string) (*Conn, error) {
	options, err := rueidis.ParseURL(address)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL may hold a password
		}
		return nil, err
	}
	options.DisableRetry = true
	options.AlwaysPipelining = true
	options.PipelineMultiplex = -1
	options.DisableCache = true // it needs CLIENT TRACKING and RESP3, which some managed servers lack
	options.Sentinel.TopologyRefreshInterval = 5 * time.Second
	options.ClusterOption.ShardsRefreshInterval = 5 * time.Second
	options.Dialer.Timeout = cmp.Or(options.Dialer.Timeout, time.Second)
	options.ConnWriteTimeout = cmp.Or(options.ConnWriteTimeout, 2*time.Second)
	c := &Conn{options: options, breaker: breaker.New("redis"), calls: make(chan struct{}, maxCalls)}
	c.tried = make(chan struct{})
	c.noteTry = sync.OnceFunc(func() { close(c.tried) })
	return c, nil
}

// Run connects as soon as Redis is up, and closes the connection when ctx ends.
func (c *Conn) Run(ctx context.Context) {
	trouble := pace.Trouble{What: "connecting to Redis"}
	for {
		client, err := rueidis.NewClient(c.options)
		trouble.Note(err)
		if err == nil {
			c.client.Store(&client)
		}
		c.noteTry()
		if err == nil {
			<-ctx.Done()
			client.Close()
			return
		}
		if !pace.Wait(ctx, 250*time.Millisecond) {
			return
		}
	}
}

// AwaitFirstTry gives Run a second to connect, so that a program's first requests do not go without a Redis that is up.
func (c *Conn) AwaitFirstTry() {
	select {
	case <-c.tried:
	case <-time.After(time.Second):
	}
}

// Up reports whether Redis is believed to answer.
func (c *Conn) Up() bool { return c.client.Load() != nil && !c.breaker.Open() }

// Do runs call with a deadline, behind the circuit breaker.
func (c *Conn) Do(ctx context.Context, call func(context.Context, rueidis.Client) error) error {
	client := c.client.Load()
	if client == nil {
		return ErrNotConnected
	}
	select {
	case c.calls <- struct{}{}:
		defer func() { <-c.calls }()
	default:
		return errBusy
	}
	var refusal error
	err := c.breaker.Do(func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err := call(ctx, *client)
		if _, answered := errors.AsType[*rueidis.RedisError](err); answered {
			refusal = err // a missing key, or a full Redis, which refuses writes and still serves reads
			return nil
		}
		return err
	})
	return cmp.Or(err, refusal)
}
