// Package analytics counts each click once, and answers questions about clicks.
//
//	batches ─► Service.Ingest ─► click_streams   which batches are applied
//	                  ├────────► gone_visits     visits that got 410
//	                  └────────► Store.Write     the clicks, in pgstore or chstore
//	Query ─► Question ─► Store ─► Summary ─► Stats
//
// One transaction of Postgres does all of an ingest. Callers use Service; Intake,
// Question, Summary and their parts are what it hands to a Store.
package analytics
