package control

import (
	"context"
	"errors"
	"time"

	"pipit/control/internal/analytics/pgstore"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/chores"
	"pipit/control/internal/postgres"
	"pipit/control/internal/serving"
	"pipit/shared/pace"
)

// workers lists what runs beside the requests. Each returns when its context ends.
func (p *parts) workers() []func(context.Context) {
	all := []func(context.Context){p.Places.Run, p.watchNetworks}
	for _, outbox := range p.outboxes {
		all = append(all, p.outboxWorkers(outbox)...)
	}
	if p.config.Role == "ingest" {
		return all
	}
	chore := func(name string, period time.Duration, step chores.Step) {
		all = append(all, func(ctx context.Context) { chores.Run(ctx, p.DB, name, period, step) })
	}
	all = append(all, p.redis.Run, p.Safety.Run, p.Webhooks.Run,
		func(ctx context.Context) { pace.Every(ctx, serving.RepairEvery, "repairing Redis", p.repair) },
		func(ctx context.Context) { pace.Every(ctx, time.Second, "reading the edges' reports", p.refreshFleet) })

	chore("making a snapshot", time.Second, chores.Whole(p.snapshots.Refresh))
	chore("cutting the feed", min(time.Minute, p.config.FeedRetention), chores.Whole(p.cutFeed))
	chore("trimming webhook deliveries", time.Minute, chores.Whole(p.Webhooks.Trim))
	chore("tending webhooks' secrets", time.Minute, chores.Whole(p.Webhooks.TendSecrets))
	chore("forgetting uploads", time.Minute, chores.Whole(p.uploads.Forget))
	chore("forgetting attempts", time.Minute, chores.Whole(p.Serving.ForgetAttempts))
	chore("campaign jobs", 250*time.Millisecond, chores.Whole(p.Campaigns.Work))
	chore("following destinations", time.Second, chores.Whole(p.Health.Follow))
	chore("checking destinations", time.Second, chores.Whole(p.Health.Check))
	chore("rescanning links", time.Second, func(ctx context.Context, cursor string) (string, error) {
		return p.Review.Rescan(ctx, p.config.RescanEvery, cursor)
	})
	if p.Safety.AsksGoogle() {
		chore("asking Google about links", p.config.RescanEvery, p.Review.Recheck)
	}
	if p.certificates != nil {
		all = append(all, p.followCertificates)
		chore("obtaining certificates", time.Second, chores.Whole(p.certificates.Work))
		chore("watching the DNS of failing domains", time.Minute, chores.Whole(p.certificates.WatchDNS))
		chore("forgetting certificates", time.Hour, chores.Whole(p.certificates.Forget))
	}
	chore("marking bursts of clicks", 2*time.Second, chores.Whole(p.Clicks.MarkBursts))
	chore("forgetting recent visits", time.Minute, chores.Whole(p.Clicks.ForgetVisits))
	chore("keeping clicks", 10*time.Minute, chores.Whole(p.Clicks.Maintain))
	if p.config.Analytics.ClickHouseURL == "" {
		chore("rolling clicks up by filter", pgstore.DigestEvery, chores.Whole(pgstore.New(p.DB).Digest))
	}
	chore("counting funnels", time.Second, chores.Whole(p.Recipients.CountFunnels))
	chore("merging the word index", time.Minute, chores.Whole(p.Links.MergeWords))
	backfills := p.Links.Backfills()
	chore("background migrations", 2*time.Second, chores.Whole(func(ctx context.Context) error {
		return p.DB.MigrateInBackground(ctx, backfills)
	}))
	chore("keeping hot links in Redis", time.Hour, chores.Whole(p.Serving.Warm))
	chore("tidying", 10*time.Minute, chores.Whole(func(ctx context.Context) error {
		return errors.Join(p.Links.ForgetKeys(ctx), feed.ForgetEdges(ctx, p.DB),
			p.Domains.TrimSent(ctx), p.Members.DeleteExpired(ctx), p.Receipts.Forget(ctx))
	}))
	p.retentionChores(chore)
	for i, work := range all {
		all[i] = using(postgres.Chores, work)
	}
	return append(all, using(postgres.Edges, p.hub.Run), using(postgres.Writes, p.Links.Run),
		using(postgres.Writes, p.Serving.Run), using(postgres.Writes, p.Conversions.Run),
		using(postgres.Writes, func(ctx context.Context) { p.uploads.Run(ctx, p.planUpload) }))
}

func using(share postgres.Share, work func(context.Context)) func(context.Context) {
	return func(ctx context.Context) { work(postgres.As(ctx, share)) }
}

func (p *parts) repair(ctx context.Context) error {
	if !p.redis.Up() { // which the connection logs
		return nil
	}
	return p.Serving.Repair(ctx)
}

func (p *parts) watchNetworks(ctx context.Context) {
	p.Clicks.Networks.Watch(ctx, time.Second, (&pace.Trouble{What: "reading --asn-db"}).Note)
}

func (p *parts) takeBackups(ctx context.Context) {
	if daily := p.config.Backups; daily != nil && daily.Dir != "" {
		daily.DB, daily.Installation = p.DB, p.Installation
		daily.Run(postgres.As(ctx, postgres.Chores))
	}
}
