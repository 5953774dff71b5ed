package google

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// State says what became of a URL.
type State int

// The states.
const (
	Unknown State = iota
	Checked
	// Rejected is a URL that Google does not take, though it takes others.
	Rejected
)

// Result is what is known of a URL.
type Result struct {
	State  State
	Threat string // such as MALWARE, or "" for a clean URL
}

// Check returns for each URL its threat type, such as MALWARE, or "" if it is clean or
// is not an http or https URL. With an error, the threats found so far still hold, but "" means unknown.
func (c *Client) Check(ctx context.Context, urls []string) (threats []string, err error) {
	results, err := (&check{Client: c}).run(ctx, urls)
	threats = make([]string, len(urls))
	for i, r := range results {
		threats[i] = r.Threat
		if r.State == Rejected && err == nil {
			err = fmt.Errorf("%s: a URL was rejected as invalid", c.api.name)
		}
	}
	return threats, err
}

// Recheck is Check for stored links: it makes one call for each tick, and asks again about URLs that were clean.
// Without an error no result is Unknown.
func (c *Client) Recheck(ctx context.Context, urls []string, ticks <-chan time.Time) ([]Result, error) {
	return (&check{Client: c, ticks: ticks}).run(ctx, urls)
}

type check struct {
	*Client
	ticks     <-chan time.Time // nil unless it is a recheck
	results   []Result
	positions map[string][]int
}

func (c *check) run(ctx context.Context, urls []string) ([]Result, error) {
	c.results, c.positions = make([]Result, len(urls)), map[string][]int{}
	var unknown []string
	for i, raw := range urls {
		sent, web := Subject(raw)
		threat, cached := c.cache.get(sent, c.now())
		if !web || threat != "" || cached && c.ticks == nil {
			c.results[i] = Result{Checked, threat}
			continue
		}
		if c.positions[sent] == nil {
			unknown = append(unknown, sent)
		}
		c.positions[sent] = append(c.positions[sent], i)
	}
	// A failure stops further calls. Those under way are paid for, so they go on.
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for len(unknown) > 0 {
		batch := unknown[:c.fitting(unknown)]
		unknown = unknown[len(batch):]
		group.Go(func() error { return c.bisect(ctx, groupCtx, batch) })
	}
	if err := group.Wait(); err != nil {
		return c.results, fmt.Errorf("%s: %w", c.api.name, err)
	}
	return c.results, nil
}

// fitting returns how many of the URLs go in one request.
func (c *check) fitting(urls []string) int {
	size := 0
	for i, u := range urls {
		size += len("&urls=") + len(url.QueryEscape(u))
		if i == c.api.batch || i > 0 && size > maxQueryBytes {
			return i
		}
	}
	return len(urls)
}

// bisect halves a batch until it is clean or one URL. Google names the host or path that it
// lists in a form of its own, and not which of the URLs led there, nor which one it rejects.
func (c *check) bisect(ctx, groupCtx context.Context, batch []string) error {
	v, err := c.ask(ctx, groupCtx, batch)
	result := Result{Checked, v.threat}
	if errors.Is(err, errInvalid) { // which is also the answer to a wrong key
		result.State = Rejected
		_, err = c.ask(ctx, groupCtx, []string{"https://example.com/"})
	}
	if err != nil {
		return err
	}
	if len(batch) > 1 && result != (Result{State: Checked}) {
		for half := range slices.Chunk(batch, (len(batch)+1)/2) {
			if err := c.bisect(ctx, groupCtx, half); err != nil {
				return err
			}
		}
		return nil
	}
	for _, sent := range batch {
		if v.expires.After(c.now()) {
			c.cache.put(sent, v)
		}
		for _, i := range c.positions[sent] {
			c.results[i] = result
		}
	}
	return nil
}

func (c *check) ask(ctx, groupCtx context.Context, batch []string) (verdict, error) {
	if c.ticks != nil {
		select {
		case <-c.ticks:
		case <-groupCtx.Done():
		}
	}
	if err := groupCtx.Err(); err != nil {
		return verdict{}, err
	}
	v, err := c.api.lookUp(c.Client, ctx, batch)
	c.Observe(resultOf(err))
	return v, err
}
