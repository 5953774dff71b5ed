package control

import (
	"context"
	"math"
	"syscall"
	"time"

	"pipit/control/internal/feed"
	"pipit/control/internal/postgres"
	"pipit/shared/ops"
)

// exposeMetrics adds the series of the parts that register none themselves. The rules in deploy/prometheus use them.
func (p *parts) exposeMetrics() {
	p.registry.MustRegister(p.DB.QueryTimes())
	m := ops.Metrics{Registerer: p.registry}
	m.Amount("pipit_database_connections_busy", "Connections to Postgres that are in use.",
		func() int64 { return int64(p.DB.Stat().AcquiredConns()) })
	m.Gauge("pipit_database_size_bytes", "What the database takes on disk, without its WAL.", p.databaseBytes)
	m.Gauge("pipit_database_disk_used_ratio", "How full the database's disk is, if that is known.", p.diskUsed)
	m.Flag("pipit_backup_overdue", "1 while a daily backup is due and has failed.",
		func() bool { return p.config.Backups != nil && p.config.Backups.Overdue.Load() })
	m.Amount("pipit_id_supply", "Code IDs that this instance has leased and not used.", p.segments.Supply)
	m.Count("pipit_id_lease_failures_total", "Leases of code IDs that failed.", p.segments.Failures.Load)
	m.Amount("pipit_feed_position", "How far this instance has read the change feed.",
		func() int64 { return p.hub.Cursor().Position })
	m.Gauge("pipit_feed_lag_seconds",
		"Age of the oldest change that a connected edge had not applied at its last report.",
		func() float64 { return orNaN(context.Background(), time.Second, p.feedLag) })
	m.Gauge("pipit_background_migrations_pending", "Background migrations that have not finished.",
		func() float64 { return orNaN(context.Background(), time.Second, p.DB.PendingMigrations) })
	if p.config.Role == "all" { // an ingest instance never connects
		m.Flag("pipit_redis_up", "1 while Redis answers.", p.redis.Up)
	}
	if replica := p.DB.Replica; replica != nil {
		m.Flag("pipit_replica_keeps_up", "1 while the replica is at most a moment behind.", replica.KeepsUp)
		const reads = "Batches of misses, and lists and stats, that the replica took."
		m.Count("pipit_replica_reads_total", reads, replica.Lookups.Load, "kind", "lookup")
		m.Count("pipit_replica_reads_total", reads, replica.Queries.Load, "kind", "query")
	}
}

// orNaN reads a gauge from the database. It is NaN while that is away.
func orNaN[N int | int64 | float64](
	ctx context.Context, timeout time.Duration, read func(context.Context) (N, error),
) float64 {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	value, err := read(ctx)
	if err != nil {
		return math.NaN()
	}
	return float64(value)
}

func (p *parts) feedLag(ctx context.Context) (seconds float64, err error) {
	edges, err := feed.Edges(ctx, p.DB)
	for _, e := range edges {
		if e.Connected {
			seconds = max(seconds, e.LagMS/1000)
		}
	}
	return seconds, err
}

func (p *parts) databaseBytes() float64 {
	return orNaN(postgres.As(context.Background(), postgres.Chores), 2*time.Second, p.DB.Size)
}

// diskUsed is the part of the database's disk that is taken, or NaN if that is not known.
func (p *parts) diskUsed() float64 {
	var disk syscall.Statfs_t
	if dir := p.config.DatabaseDir; dir != "" && syscall.Statfs(dir, &disk) == nil {
		used := float64(disk.Blocks - disk.Bfree)
		return used / (used + float64(disk.Bavail)) // as df has it, without what is kept for root
	}
	if p.config.DatabaseDisk == 0 {
		return math.NaN()
	}
	return p.databaseBytes() / float64(p.config.DatabaseDisk)
}
