package suite

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"pipit/bench/stack"
)

// erasure picks its people from all over the table, so that nearly every pack of clicks and block of words has one.
func (b *Suite) erasure(ctx context.Context) error {
	links, people := b.size(1_000_000), b.size(10_000)
	b.Section(fmt.Sprintf("Erasure: %d people at random from %d personal links, each clicked once", people, links))
	return b.with(ctx, stack.Options{ControlArgs: []string{"--profiles"}}, func(s *installation) error {
		if err := s.clickedCampaign(ctx, links); err != nil {
			return err
		}
		var ids []string
		for _, i := range rand.New(rand.NewPCG(3, 3)).Perm(links)[:people] {
			ids = append(ids, recipient(i))
		}
		type receipt struct {
			ID, Links, Clicks int
			State             string
		}
		began := time.Now()
		job, err := stack.Call[receipt](ctx, s.API, http.MethodPost, "/v1/erasures", map[string][]string{"external_ids": ids})
		if err != nil {
			return err
		}
		err = until(ctx, 100*time.Millisecond, func() (done bool, err error) {
			job, err = stack.Call[receipt](ctx, s.API, http.MethodGet, fmt.Sprint("/v1/erasures/", job.ID), nil)
			return job.State == "done", err
		})
		if err != nil || job.Links != people || job.Clicks != people {
			return cmp.Or(err, fmt.Errorf("the erasure ended as %+v", job))
		}
		took := time.Since(began)
		b.Target("erased, until the receipt says done", fmt.Sprintf("%.1f s", took.Seconds()), "under 60 s", took < time.Minute)
		return nil
	})
}
