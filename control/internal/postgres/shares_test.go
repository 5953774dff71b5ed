package postgres

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

// takeAll returns how many permits a share can get.
func takeAll(t *testing.T, db *DB, share Share) (taken int) {
	ctx, cancel := context.WithTimeout(As(t.Context(), share), time.Second)
	defer cancel()
	for db.shares.take(ctx) != nil {
		taken++
	}
	return taken
}

func TestSharesFitThePool(t *testing.T) {
	for _, size := range []int{1, 2, 7, 19, 20, 40} {
		url := fmt.Sprint("postgres://127.0.0.1:1/unused?pool_max_conns=", size)
		db, err := Open(t.Context(), url, 30)
		if err != nil {
			t.Fatal(err)
		}
		for first := range Share(len(twentieths)) {
			synctest.Test(t, func(t *testing.T) {
				db.Divide()
				total := takeAll(t, db, first)
				if total == 0 {
					t.Errorf("of %d connections, share %d gets none", size, first)
				}
				for other := range Share(len(twentieths)) {
					taken := takeAll(t, db, other)
					if taken == 0 && other != first && size >= 20 {
						t.Errorf("of %d connections, share %d leaves none to share %d", size, first, other)
					}
					total += taken
				}
				if total != size {
					t.Errorf("the shares of %d connections come to %d", size, total)
				}
			})
		}
		db.Close()
	}
}
