package faults

import (
	"errors"
	"time"

	"pipit/bench/faults/rig"
	"pipit/bench/stack"
)

func storeFaults() []Fault {
	standby := rig.Shape{Standby: true}
	return []Fault{
		{Name: "redis-flushed", inject: flushRedis},
		{Name: "redis-full", inject: fillRedis},
		{Name: "redis-old-dump", inject: reviveOldRedis},
		{Name: "redis-misses-writes", inject: starveRedis},
		{Name: "redis-sentinel", Shape: rig.Shape{Sentinel: true}, inject: failRedisOver},
		{Name: "postgres-restart", inject: restartPostgres},
		{Name: "postgres-sync-failover", Shape: standby, inject: failOverInSync(rig.Kill)},
		{Name: "postgres-frozen-failover", Shape: standby, inject: failOverInSync(rig.Freeze)},
		{Name: "postgres-async-failover", Shape: standby, inject: failOverBehind},
		{Name: "postgres-restore", Shape: rig.Shape{Backup: true}, inject: restore},
		{Name: "postgres-restore-cold", Shape: rig.Shape{Backup: true}, inject: restoreCold},
		{Name: "pgbouncer", Shape: rig.Shape{PgBouncer: true}, inject: bounce},
	}
}

func flushRedis(t *trial) {
	for range 5 {
		t.must(t.TellRedis(t.ctx, "FLUSHALL"))
		t.hold(0)
	}
}

// fillRedis has it refuse writes while it goes on serving old values.
func fillRedis(t *trial) {
	t.must(t.TellRedis(t.ctx, "CONFIG", "SET", "maxmemory-policy", "noeviction"))
	t.must(t.TellRedis(t.ctx, "CONFIG", "SET", "maxmemory", "1"))
	t.hold(2 * brief)
	t.must(t.TellRedis(t.ctx, "CONFIG", "SET", "maxmemory", "1gb"))
}

func reviveOldRedis(t *trial) {
	t.must(t.TellRedis(t.ctx, "SAVE"))
	t.must(t.load.Turns(t.ctx, 6))
	// Control would repair it within a second; this lets the edges meet the old values.
	defer disturb(t.Between("control", "redis"), cut)()
	rig.Kill(t.Redis)
	t.start(t.Redis)
	t.hold(2 * brief)
}

func starveRedis(t *trial) {
	defer disturb(t.Between("control", "redis"), cut)()
	t.hold(2 * brief)
}

// failRedisOver leaves the master dead, so that recovery includes the election.
func failRedisOver(t *trial) {
	rig.Kill(t.Redis)
	began := time.Now()
	// The gauges alone could pass before anything has noticed the loss.
	hits := func(edge *stack.Edge) float64 {
		return t.metric(&edge.Part, "pipit_edge_lookups_total", `tier="redis"`, `result="hit"`)
	}
	t.must(t.load.Turns(t.ctx, 2))
	for _, edge := range t.Edges {
		before := hits(edge)
		t.await("the edge reads new links from the new master", func() error {
			if hits(edge) == before {
				return errors.New("it does not")
			}
			return nil
		})
	}
	t.result.Recovery = time.Since(began)
}

func restartPostgres(t *trial) {
	t.Postgres.Stop()
	t.start(t.Postgres)
}

// failOverInSync never brings the old primary back. A frozen one closes no connection, like a host that has lost power.
func failOverInSync(lose func(*stack.Part)) func(*trial) {
	return func(t *trial) {
		t.must(t.Synchronise(t.ctx))
		t.must(t.load.Turns(t.ctx, 4))
		lose(t.Postgres)
		t.must(t.Promote(t.ctx))
		t.recover()
		if t.SQL(t.ctx, `SELECT NOT EXISTS (SELECT FROM feed_past_epochs)`) != nil {
			t.violate("P1", "a failover that lost nothing started a new epoch")
		}
		// A chore that still waits on the old primary would never make it.
		t.must(t.SQL(t.ctx, `DELETE FROM snapshots`))
		t.awaitSQL("background work goes on", `SELECT EXISTS (SELECT FROM snapshots)`)
	}
}

func (t *trial) awaitSQL(what, condition string) {
	t.await(what, func() error { return t.SQL(t.ctx, condition) })
}

func failOverBehind(t *trial) {
	end := t.rewinding()
	t.awaitSQL("the standby has all that came before", `SELECT bool_and(flush_lsn >= pg_current_wal_flush_lsn()) IS TRUE FROM pg_stat_replication`)
	disturb(t.Between("standby", "postgres"), cut)
	t.must(t.load.Turns(t.ctx, 6))
	rig.Kill(t.Postgres)
	end()
	t.must(t.Promote(t.ctx))
}

// outgrowBackup takes a backup, and goes on until codes have been issued from segments that it does not know.
func (t *trial) outgrowBackup() {
	defer t.rewinding()()
	t.must(t.BackUp(t.ctx))
	for _, control := range t.controls() {
		control.Stop()
		t.start(control)
	}
	t.must(t.load.Turns(t.ctx, 6))
	rig.Kill(t.Postgres)
}

func restore(t *trial) {
	t.outgrowBackup()
	t.must(t.Restore(t.ctx))
}

// restoreCold leaves only the edges to remember what the database has lost.
// Writes wait for them to connect, since until then nothing can know of the loss.
func restoreCold(t *trial) {
	t.outgrowBackup()
	t.load.HoldWrites.Store(true)
	each(t.behindEdges(), rig.Kill)
	t.must(t.Restore(t.ctx))
	t.start(t.behindEdges()[1:]...)
	for edge := range t.Edges {
		t.await("the edge has connected", func() error { return t.load.Confirmed(t.ctx, edge) })
	}
	t.load.HoldWrites.Store(false)
}

// bounce runs behind a transaction pooler, and kills that.
func bounce(t *trial) {
	t.must(t.load.Turns(t.ctx, 6))
	kill(t, target{parts: []*stack.Part{t.PgBouncer}})
}
