package links_test

import (
	"fmt"
	"testing"

	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestRepairBringsRedisTheWritesThatItMissed(t *testing.T) {
	s := start(t, pgtest.New(t))
	head, err := feed.Head(t.Context(), s.DB)
	must(t, err)
	must(t, s.Cache.Repaired(t.Context(), head, 2e6))
	keys := []linkkey.Key{s.create(t, draft("edited", "https://example.com/old"))[0].Key, {Domain: 1, Code: "created"}}

	// As if control had died between each commit and its write to Redis.
	_, _, err = s.ApplyDeferred(t.Context(), links.Change{Actor: operator, Keys: keys[:1], Edit: func(l *links.Link) error { l.URL = "https://example.com/edited"; return nil }})
	must(t, err)
	links.CommitUnpublished(t, s.Service, draft("created", "https://example.com/created"))

	changes := []wire.Change{{Key: keys[0], Version: 2}, {Key: keys[1], Version: 1}}
	for tries := 0; ; tries++ {
		outdated, err := s.Cache.Outdated(t.Context(), head.Epoch, changes)
		if must(t, err); tries == 0 && len(outdated) != 2 || tries == 10_000 {
			t.Fatalf("after %d repairs, Redis lacks %v", tries, outdated)
		} else if len(outdated) == 0 {
			break
		}
		must(t, s.serving.Repair(t.Context()))
	}
	found, err := s.Cache.Get(t.Context(), keys)
	must(t, err)
	for i, key := range keys {
		if want := fmt.Sprint("https://example.com/", key.Code); found[i].Link.URL != want {
			t.Errorf("Redis has %q, want %q", found[i].Link.URL, want)
		}
	}
}
