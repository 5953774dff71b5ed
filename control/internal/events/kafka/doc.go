// Package kafka publishes each click at least once. The transaction that counts a batch
// also puts its records in an outbox, from which they go when the brokers have them.
// So ingest never waits for a broker.
package kafka
