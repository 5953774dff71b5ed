// Package clickhouse speaks ClickHouse's HTTP interface, with rows in its RowBinary format.
//
// It uses neither official client. ch-go speaks only the native protocol, and --clickhouse-url is HTTP.
// clickhouse-go takes no compressed rows, which is what the outbox holds, and opens each connection with
// a query that old servers refuse, which would hide that their version is the trouble.
package clickhouse
