package linkcache

import (
	"context"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/redisconn/redistest"
	"pipit/shared/wire"
)

// gets returns how many GET commands Redis has run, by its own count.
func gets(t *testing.T, c *Cache) int {
	t.Helper()
	var info string
	err := c.redis.Do(t.Context(), func(ctx context.Context, client rueidis.Client) (err error) {
		info, err = client.Do(ctx, client.B().Info().Section("commandstats").Build()).ToString()
		return err
	})
	match := regexp.MustCompile(`cmdstat_get:calls=(\d+)`).FindStringSubmatch(info)
	if err != nil || match == nil {
		t.Fatalf("no count of GET in %q: %v", info, err)
	}
	calls, _ := strconv.Atoi(match[1])
	return calls
}

func TestAClientSideHitSendsNoCommandUntilAWriteInvalidatesIt(t *testing.T) {
	server := redistest.Start(t)
	control, edge := New(server.Connect(t)), New(server.Connect(t))
	put(t, control, link(1, 1, 1))
	if first := get(t, edge); first.ClientSide || first.Link != link(1, 1, 1) {
		t.Fatalf("the first read gave %+v", first)
	}

	before := gets(t, control)
	for range 100 {
		if hit := get(t, edge); !hit.ClientSide || hit.Link != link(1, 1, 1) {
			t.Fatalf("a later read gave %+v", hit)
		}
	}
	if sent := gets(t, control) - before; sent != 0 {
		t.Fatalf("100 hits sent %d commands", sent)
	}

	put(t, control, link(1, 2, 2))
	// Redis pushes the invalidation ahead of its reply to the edge's next command.
	gets(t, edge)
	if fresh := get(t, edge); fresh.ClientSide || fresh.Link != link(1, 2, 2) {
		t.Fatalf("after the write: %+v", fresh)
	}
	if sent := gets(t, control) - before; sent != 1 {
		t.Fatalf("the read after the write sent %d commands", sent)
	}
}

func TestACachedMissEndsWhenTheLinkIsWritten(t *testing.T) {
	server := redistest.Start(t)
	control, edge := New(server.Connect(t)), New(server.Connect(t))
	if miss := get(t, edge); miss.Link.State != wire.Missing {
		t.Fatalf("got %+v", miss)
	}
	put(t, control, link(1, 1, 1))
	ctx, cancel := context.WithTimeout(t.Context(), clientSideTTL-time.Second)
	defer cancel()
	if err := server.Await(ctx, func() bool { return get(t, edge).Link.State == wire.Live }); err != nil {
		t.Fatal(err)
	}
}
