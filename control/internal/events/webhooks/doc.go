// Package webhooks tells a workspace's own systems what happened, as Standard Webhooks specifies.
//
//	change feed ─── queueChanges ─┐
//	links by end ── queueExpiries ┼► webhook_deliveries ─► dispatcher ─► guard ─► receiver
//	click batches ─ QueueClicks ──┘
//
// Each source queues its deliveries in the transaction that records how far it has
// come, so an event is queued once. A delivery stays pending until its outcome is
// stored, so it is sent at least once. Writes to links know nothing of all this.
package webhooks
