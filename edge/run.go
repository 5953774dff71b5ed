// Package edge answers redirects. It holds no database credentials and no code secret.
package edge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/edge/internal/follow"
	"pipit/edge/internal/uplink"
	"pipit/shared/cli"
	"pipit/shared/ops"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

const (
	// warmUpTimeout is how long a starting edge waits for a snapshot before it is ready without one.
	warmUpTimeout = 5 * time.Second
	handOverGrace = 5 * time.Second
)

// Run serves until ctx ends, and then hands over its clicks.
func Run(ctx context.Context, config Config) error {
	if err := config.check(); err != nil {
		return err
	}
	ops.CollectLess()
	host, _ := os.Hostname()
	config.DataDir, config.Name = cmp.Or(config.DataDir, defaultDataDir()), cmp.Or(config.Name, host)
	dir, err := claimDataDir(config.DataDir)
	if err != nil {
		return err
	}
	defer func() { dir.release() }()
	p, err := assemble(&config)
	if err != nil {
		return err
	}
	p.dataDir = dir
	public, err := p.listenPublic(ctx)
	if err != nil {
		return err
	}
	internal, err := ops.Listen(ctx, "--ops-listen", config.OpsListen)
	if err != nil {
		return err
	}

	// Requests that are still in flight at shutdown need the workers.
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	for _, work := range []func(context.Context){
		p.redis.Run, p.Feed.Run, p.Resolver.Run, p.Guard.Run, p.Clicks.Run, p.shipper.Run,
		p.Places.Run, p.watchNetworks, p.report, p.keepToBudget,
	} {
		workers.Go(func() { work(working) })
	}
	defer func() {
		stopWork()
		workers.Wait()
		p.handOver(context.WithoutCancel(ctx))
	}()
	// Before the first request, so that an edge that can reach control never serves from Redis unchecked.
	if err := p.Feed.Confirm(); err != nil {
		slog.Warn("control is not answering; serving what Redis has until it does", "error", err)
	}
	p.redis.AwaitFirstTry()
	workers.Go(func() { p.keepFilter(working) })
	workers.Go(func() { dir.watch(working, p.shipper.Spool) })

	servers, serving := errgroup.WithContext(working)
	serving, stopServing := context.WithCancel(serving)
	defer stopServing()
	context.AfterFunc(ctx, func() {
		p.stopping.Store(true)
		time.AfterFunc(config.Drain, stopServing)
	})
	servers.Go(func() error { return ops.Serve(serving, internal, p.opsRoutes()) })
	for _, serve := range public {
		servers.Go(func() error { return serve(serving) })
	}
	slog.Info("the edge is serving", "version", cli.Version(), "links", config.Listen, "ops", config.OpsListen)
	return servers.Wait()
}

// ready stays nil through outages, since cached links go on.
func (p *parts) ready(context.Context) error {
	switch {
	case p.stopping.Load():
		return errors.New("stopping")
	case p.Feed.Domains().Find("") == nil:
		return errors.New("has never reached control, so it knows no domain")
	case !p.warm.Load() || p.certificates != nil && !p.certificates.Settled():
		return errors.New("warming up")
	}
	return p.dataDir.unusable()
}

// keepFilter loads the first snapshot, warms the cache, and then replaces the filter before it fills.
func (p *parts) keepFilter(ctx context.Context) {
	trouble := pace.Trouble{What: "loading a snapshot"}
	keeping := pace.Trouble{What: "saving the snapshot"}
	defer func() { keeping.Note(p.Feed.Keep(true)) }()
	offline := !p.Feed.Joined() && p.Feed.Domains().Find("") != nil
	p.warm.Store(offline)
	for began, warmed := time.Now(), false; ; {
		err, rest := p.Feed.Refresh(ctx), time.Second
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, follow.ErrNoSnapshot) {
			trouble.Note(err)
		} else if !warmed {
			rest = 50 * time.Millisecond
		}
		if !warmed && p.Feed.Joined() && (err == nil || time.Since(began) > warmUpTimeout) {
			if err := p.Resolver.Warm(ctx); err != nil {
				slog.Warn("could not warm the cache", "error", err)
			}
			warmed = true
			p.warm.Store(true)
		}
		keeping.Note(p.Feed.Keep(false))
		pace.Wait(ctx, rest)
	}
}

func (p *parts) watchNetworks(ctx context.Context) {
	p.Networks.Watch(ctx, time.Second, (&pace.Trouble{What: "reading --asn-db"}).Note)
}

// report tells control of this edge every second. The feed's stream logs an outage.
func (p *parts) report(ctx context.Context) {
	for rest := 100 * time.Millisecond; pace.Wait(ctx, rest); rest = time.Second {
		_, _ = uplink.Post(ctx, p.Control, wire.PathStatus, &wire.EdgeStatus{
			ID: p.Feed.ID(), Name: p.config.Name, Version: cli.Version(), Cursor: p.Feed.Cursor(),
			Ready: p.ready(ctx) == nil, Redirects: p.handler.Redirects(), MemoryHits: p.Resolver.MemoryHits(),
			SpoolBytes: p.shipper.Spool.Bytes.Load(), DroppedClicks: p.Clicks.Dropped(),
			CutOver: p.handler.TakeCutOver(), Settings: wire.KnownSettings(),
			NoCountries: !p.Places.Loaded() && p.config.CountryHeader == "",
			Unknown:     p.handler.TakeUnknown(), UnlistedProxy: p.handler.UnlistedProxy(),
		})
	}
}

func (p *parts) handOver(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, handOverGrace)
	defer cancel()
	if err := p.shipper.Flush(ctx); err != nil {
		slog.Warn("clicks stay in the spool until the next start", "bytes", p.shipper.Spool.Bytes.Load(), "error", err)
	}
}
