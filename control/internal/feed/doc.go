// Package feed is the ordered log of every change that an edge must know of.
//
//	write transaction ─ Append ─► feed_head (one row) + feed_events
//	                                   │ polled, and poked after a local commit
//	                                  Hub ─ Stream ─► edges
//	                                   └─ Snapshots: the log summed up, so that it can be cut
//
// Append is a transaction's last statement, and holds the head's row lock until
// the commit. So positions have no gaps and are in commit order, with no leader.
// (Tailing a sequence would skip commits that land out of order.)
//
// Each event's hash covers the one before. Anyone who shows a cursor that is not
// on the database's chain proves that commits were lost, and that starts a new epoch.
package feed
