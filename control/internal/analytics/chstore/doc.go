// Package chstore keeps clicks in ClickHouse.
//
//	intake ─► click_outbox ─► clicks, link_counts, visitors, rollups, misses
//	          in Postgres     in ClickHouse, each insert under a token
package chstore
