package doctor

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/rueidis"

	"pipit/control/internal/postgres"
)

const readOnlyAdvice = "Turn default_transaction_read_only off. A hosted database sets it when its disk is nearly full."

type postgresState struct {
	major, connections, limit, standbys             int
	fsync, fullPages, commit, synchronous, encoding string
	migrated, readOnly                              bool
}

func (e *checker) postgres(ctx context.Context, r *report) {
	if e.DatabaseURL == "" {
		r.add(Skipped, "", "its settings are checked with --database-url")
		return
	}
	db, err := postgres.Open(ctx, e.DatabaseURL, 1)
	if err != nil {
		r.add(Fail, "Mend --database-url.", "the address %v", err)
		return
	}
	defer db.Close()
	var s postgresState
	if err := db.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, (SELECT sum(numbackends)::int FROM pg_stat_database),
			current_setting('max_connections')::int, (SELECT count(*) FROM pg_stat_replication),
			current_setting('fsync'), current_setting('full_page_writes'), current_setting('synchronous_commit'),
			current_setting('synchronous_standby_names'), current_setting('server_encoding'),
			to_regclass('feed_head') IS NOT NULL, current_setting('transaction_read_only')::boolean`,
	).Scan(&s.major, &s.connections, &s.limit, &s.standbys, &s.fsync, &s.fullPages, &s.commit, &s.synchronous,
		&s.encoding, &s.migrated, &s.readOnly); err != nil {
		r.add(Fail, "Start Postgres, or point --database-url at the primary.", "%v", err)
		return
	}
	checkPostgres(r, s)
}

func checkPostgres(r *report, s postgresState) {
	if s.readOnly {
		r.add(Fail, readOnlyAdvice, "is read-only")
	}
	if s.major < 14 {
		r.add(Fail, "Upgrade to 14 or later.", "is version %d", s.major)
	}
	if s.encoding != "UTF8" {
		r.add(Fail, "Move to a database made with ENCODING 'UTF8'.", "stores text as %s", s.encoding)
	}
	settings := [][2]string{{"fsync", s.fsync}, {"full_page_writes", s.fullPages}, {"synchronous_commit", s.commit}}
	for _, setting := range settings {
		if setting[1] == "off" {
			r.add(Warn, "Set "+setting[0]+" = on.", "%s is off, so a crash can lose acknowledged links", setting[0])
		}
	}
	if s.standbys > 0 && (s.synchronous == "" || s.commit == "local") {
		r.add(Warn, "Set synchronous_standby_names, with synchronous_commit = on.",
			"replicates asynchronously, so a failover can lose acknowledged links")
	}
	if s.connections*10 > s.limit*8 {
		r.add(Warn, "Raise max_connections, or lower pool_max_conns in --database-url.",
			"%d of %d connections are in use", s.connections, s.limit)
	}
	if !s.migrated {
		r.add(Warn, "Start `pipit serve`, which makes them, or name the right database.", "has none of Pipit's tables")
	}
	r.otherwise("version %d, a primary with durable commits", s.major)
}

func (e *checker) redis(ctx context.Context, r *report) {
	if e.RedisURL == "" {
		r.add(Skipped, "", "its settings are checked with --redis-url")
		return
	}
	options, err := rueidis.ParseURL(e.RedisURL)
	if err != nil { // which may hold the password
		r.add(Fail, "Mend --redis-url.", "the address is not a URL such as redis://host:6379")
		return
	}
	options.DisableRetry, options.DisableCache = true, true
	redis, err := rueidis.NewClient(options)
	var info string
	if err == nil {
		defer redis.Close()
		info, err = redis.Do(ctx, redis.B().Info().Build()).ToString()
	}
	if err != nil {
		r.add(Fail, "Start Redis 6 or later, or mend --redis-url. Links work without it, but slower.", "%v", err)
		return
	}
	checkRedis(r, info)
}

func checkRedis(r *report, info string) {
	fields := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	if fields["role"] == "slave" && fields["cluster_enabled"] != "1" { // any node of a cluster may have answered
		r.add(Fail, "Point --redis-url at the primary, or at Sentinel.", "is a replica, which takes no writes")
	}
	if limit, _ := strconv.ParseInt(fields["maxmemory"], 10, 64); limit == 0 {
		r.add(Warn, "Set maxmemory.", "may grow until the machine runs out of memory")
	}
	if fields["maxmemory_policy"] == "noeviction" {
		r.add(Warn, "Set maxmemory-policy allkeys-lru; all of Pipit's keys are disposable.",
			"refuses writes when it is full")
	}
	r.otherwise("version %s, with %s of %s in use",
		fields["redis_version"], fields["used_memory_human"], fields["maxmemory_human"])
}
