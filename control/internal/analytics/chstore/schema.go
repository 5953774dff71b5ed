package chstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"pipit/control/internal/analytics/clickhouse"
)

// oldestClickHouse is the first year of releases that knows every setting used here.
const oldestClickHouse = 24

// A table remembers the tokens of its last inserts, and ignores an insert that
// repeats one. It syncs before it answers, since the edge then deletes its copy.
const durable = ` SETTINGS non_replicated_deduplication_window = 10000,
	fsync_after_insert = 1, fsync_part_directory = 1`

// schemaSteps[n] leads from version n to n+1. Instances may run a step at once, or
// stop halfway, so each statement must be harmless when repeated.
//
// Moments, quarters, spans and scopes are as in Postgres.
var schemaSteps = [][]string{{
	// Single clicks. The ID only orders those of one millisecond.
	`CREATE TABLE IF NOT EXISTS clicks (
		workspace_id Int32 CODEC(ZSTD), domain_id Int32 CODEC(ZSTD), code String CODEC(ZSTD),
		campaign LowCardinality(String) CODEC(ZSTD), tags Array(LowCardinality(String)) CODEC(ZSTD),
		external_id String CODEC(ZSTD), at Int64 CODEC(Delta, ZSTD), id Int64 CODEC(Delta, ZSTD),
		bot UInt8 CODEC(ZSTD), visitor UInt64 CODEC(ZSTD), country LowCardinality(String) CODEC(ZSTD),
		region LowCardinality(String) CODEC(ZSTD), city LowCardinality(String) CODEC(ZSTD),
		device LowCardinality(String) CODEC(ZSTD), os LowCardinality(String) CODEC(ZSTD),
		browser LowCardinality(String) CODEC(ZSTD),
		language LowCardinality(String) CODEC(ZSTD), referrer LowCardinality(String) CODEC(ZSTD),
		channel LowCardinality(String) CODEC(ZSTD), rule LowCardinality(String) CODEC(ZSTD),
		INDEX by_code code TYPE bloom_filter(0.01) GRANULARITY 1
	) ENGINE = MergeTree PARTITION BY intDiv(at, 86400000) ORDER BY (workspace_id, at, id)` + durable,

	// Dimension 0 holds the totals, and the others count from 1. They share a table
	// without partitions so that an insert shows in all of them at once.
	`CREATE TABLE IF NOT EXISTS rollups (
		scope String CODEC(ZSTD), span UInt8 CODEC(ZSTD), start Int32 CODEC(ZSTD), dimension UInt8 CODEC(ZSTD),
		value String CODEC(ZSTD), clicks Int64 CODEC(T64, ZSTD), bots Int64 CODEC(T64, ZSTD)
	) ENGINE = SummingMergeTree PRIMARY KEY (scope, span, dimension, start)
	ORDER BY (scope, span, dimension, start, value)` + durable + `, index_granularity = 2048`,

	`CREATE TABLE IF NOT EXISTS visitors (
		scope String CODEC(ZSTD), span UInt8 CODEC(ZSTD), start Int32 CODEC(ZSTD),
		first_at SimpleAggregateFunction(min, Int64) CODEC(T64, ZSTD),
		last_at SimpleAggregateFunction(max, Int64) CODEC(T64, ZSTD),
		sample SimpleAggregateFunction(groupUniqArrayArray(20000), Array(UInt32)) CODEC(ZSTD),
		registers SimpleAggregateFunction(maxMap, Tuple(Array(UInt16), Array(UInt8))) CODEC(ZSTD)
	) ENGINE = AggregatingMergeTree ORDER BY (scope, span, start)` + durable + `,
		index_granularity = 1024, index_granularity_bytes = 1048576`,

	`CREATE TABLE IF NOT EXISTS link_counts (
		workspace_id Int32 CODEC(ZSTD), domain_id Int32 CODEC(ZSTD), code String CODEC(ZSTD),
		campaign LowCardinality(String) CODEC(ZSTD), tags Array(LowCardinality(String)) CODEC(ZSTD),
		span UInt8 CODEC(ZSTD), start Int32 CODEC(ZSTD), clicks Int64 CODEC(T64, ZSTD), bots Int64 CODEC(T64, ZSTD)
	) ENGINE = SummingMergeTree PRIMARY KEY (span, workspace_id, start, code)
	ORDER BY (span, workspace_id, start, code, domain_id, campaign, tags)` + durable,

	`CREATE TABLE IF NOT EXISTS misses (domain_id Int32, quarter Int32, misses Int64)
	ENGINE = SummingMergeTree ORDER BY (domain_id, quarter)` + durable,
}}

// additions are what an older Pipit can do without. They raise no version, since that would stop it during an upgrade.
var additions = []string{
	`CREATE TABLE IF NOT EXISTS suspects (
		workspace_id Int32 CODEC(ZSTD), domain_id Int32 CODEC(ZSTD), code String CODEC(ZSTD),
		campaign LowCardinality(String) CODEC(ZSTD), tags Array(LowCardinality(String)) CODEC(ZSTD),
		at Int64 CODEC(Delta, ZSTD), id Int64 CODEC(Delta, ZSTD), why UInt8 CODEC(ZSTD)
	) ENGINE = MergeTree PARTITION BY intDiv(at, 86400000) ORDER BY (workspace_id, at, id)` + durable,
	`ALTER TABLE link_counts ADD COLUMN IF NOT EXISTS suspected Int64 CODEC(T64, ZSTD)`,
}

// prepare makes the database and brings its schema up to date, unless that is known to be done.
func (s *Store) prepare(ctx context.Context) error {
	if s.ready.Load() {
		return nil
	}
	if err := s.prepareDatabase(ctx); err != nil {
		return err
	}
	const versions = `CREATE TABLE IF NOT EXISTS schema_version (version Int32) ENGINE = MergeTree ORDER BY version`
	if err := s.client.Exec(ctx, versions); err != nil {
		return err
	}
	var version int
	read := func(row *clickhouse.Row) { version = int(row.Int32()) }
	if err := s.client.Query(ctx, `SELECT max(version) FROM schema_version`, nil, read); err != nil {
		return err
	}
	if version > len(schemaSteps) {
		return fmt.Errorf("its schema has version %d, and this Pipit knows only %d; upgrade Pipit",
			version, len(schemaSteps))
	}
	for ; version < len(schemaSteps); version++ {
		for _, statement := range schemaSteps[version] {
			if err := s.client.Exec(ctx, statement); err != nil {
				return fmt.Errorf("make version %d of the schema: %w", version+1, err)
			}
		}
		if err := s.client.Exec(ctx, fmt.Sprintf(`INSERT INTO schema_version SELECT %d`, version+1)); err != nil {
			return err
		}
	}
	for _, statement := range additions {
		if err := s.client.Exec(ctx, statement); err != nil {
			return fmt.Errorf("add to the schema: %w", err)
		}
	}
	s.ready.Store(true)
	return nil
}

func (s *Store) prepareDatabase(ctx context.Context) error {
	var release string
	var exists bool
	server, name := s.client.Server(), s.client.Database()
	err := server.Query(ctx, `SELECT version(), countIf(name = `+clickhouse.Quote(name)+`) > 0 FROM system.databases`,
		nil, func(row *clickhouse.Row) { release, exists = row.Text(), row.Bool() })
	if err != nil {
		return err
	}
	major, _, _ := strings.Cut(release, ".")
	if year, _ := strconv.Atoi(major); year < oldestClickHouse {
		return fmt.Errorf("it has version %.20q, and Pipit needs %d or later", release, oldestClickHouse)
	}
	if exists { // the user may have no right to make one
		return nil
	}
	return server.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+name+"`")
}
