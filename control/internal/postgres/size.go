package postgres

import "context"

// Size is the bytes that the database takes on its server's disk, without the WAL.
func (db *DB) Size(ctx context.Context) (int64, error) {
	return Value[int64](ctx, db, `SELECT pg_database_size(current_database())`)
}
