package stack

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/shared/redisconn"
)

// RedisPrefix returns the start of the installation's keys in Redis.
func (s *Stack) RedisPrefix(ctx context.Context) (string, error) {
	db, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close(ctx) }()
	var id int64
	err = db.QueryRow(ctx, `SELECT id FROM installation`).Scan(&id)
	return redisconn.PrefixOf(id), err
}
