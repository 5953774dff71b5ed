// Package front runs fasthttp with the limits, timeouts and shutdown that it lacks by default.
package front

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/shared/ops"
)

// Limits holds the flags of the public listener.
type Limits struct {
	MaxConnections int           `default:"50000" help:"Open connections at most. Each takes about 48 KiB."`
	RequestTimeout time.Duration `default:"15s" help:"Time from a request's first byte to the end of its answer."`
	IdleTimeout    time.Duration `default:"75s" help:"Time that a connection may wait for its next request."`
}

// Validate names the flags that are out of range.
func (l Limits) Validate() error {
	if l.MaxConnections < 1 {
		return errors.New("--max-connections: must be 1 or more")
	}
	if min(l.RequestTimeout, l.IdleTimeout) < tick {
		return errors.New("--request-timeout and --idle-timeout: must be 1s or more")
	}
	return nil
}

func (l *Limits) requestTicks() int64 { return int64(l.RequestTimeout / tick) }
func (l *Limits) idleTicks() int64    { return int64(l.IdleTimeout / tick) }

const (
	maxBodyBytes  = 16 << 10
	shutdownGrace = 10 * time.Second
)

// Serve answers requests until ctx ends, and then gives those in flight ten
// seconds. The handler's connection is a *Conn. It keeps the number of connections in open.
func Serve(ctx context.Context, inner net.Listener, limits Limits, handler fasthttp.RequestHandler, open *atomic.Int64) error {
	l := &listener{Listener: inner, limits: limits, open: open}
	l.trouble.What = "accepting a connection"
	server := &fasthttp.Server{
		Handler: handler, ErrorHandler: refuse, Logger: debugLog{},
		Concurrency: connectionLimit(limits.MaxConnections), ReadBufferSize: ops.MaxHeaderBytes, MaxRequestBodySize: maxBodyBytes,
		LazyRequestTime: true, NoDefaultServerHeader: true, NoDefaultContentType: true, DisablePreParseMultipartForm: true,
		SecureErrorLogMessage: true, CloseOnShutdown: true,
	}
	go l.sweep(ctx)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.ShutdownWithContext(grace) != nil {
		l.closeOverdue(math.MaxInt64)
	}
	_ = l.Close() // if Serve had not begun
	return nil
}

func refuse(ctx *fasthttp.RequestCtx, err error) {
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		ctx.Error("The request's line and headers are larger than the limit of 32 KiB.\n", fasthttp.StatusRequestHeaderFieldsTooLarge)
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		ctx.Error("The request's body is larger than the limit of 16 KiB.\n", fasthttp.StatusRequestEntityTooLarge)
	} else {
		ctx.Error("The request is not valid HTTP.\n", fasthttp.StatusBadRequest)
	}
	ctx.SetContentType("text/plain; charset=utf-8")
}

// debugLog keeps visitors' malformed requests out of the ordinary log.
type debugLog struct{}

func (debugLog) Printf(format string, args ...any) { slog.Debug(fmt.Sprintf(format, args...)) }
