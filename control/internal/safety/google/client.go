// Package google asks Google's Safe Browsing (v4) or Web Risk (v1) Lookup API
// whether URLs are harmful. Both send the URLs themselves to Google.
package google

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxRequests    = 8 // at once, over all of a client's callers
	requestTimeout = 5 * time.Second
	idleTimeout    = 90 * time.Second
	// maxURLBytes keeps a request line under 16 KiB even if every byte is escaped.
	maxURLBytes = 4096
)

// Client is safe for concurrent use.
type Client struct {
	api          api
	baseURL, key string
	http         *http.Client
	slots        chan struct{}
	cache        cache
	now          func() time.Time
}

// api is what differs between the two services. lookUp returns only the URLs that are listed.
type api struct {
	name, baseURL string
	batch         int
	lookUp        func(c *Client, ctx context.Context, urls []string) (map[string]verdict, error)
}

type verdict struct {
	threat  string
	expires time.Time
}

func newClient(service api, baseURL, key string) *Client {
	return &Client{
		api:     service,
		baseURL: strings.TrimRight(cmp.Or(baseURL, service.baseURL), "/"),
		key:     strings.TrimSpace(key),
		http:    newHTTPClient(),
		slots:   make(chan struct{}, maxRequests),
		now:     time.Now,
	}
}

// Check returns for each URL its threat type, such as MALWARE, or "" if it is clean or
// is not an http or https URL. With an error, the threats found so far still hold, but "" means unknown.
func (c *Client) Check(ctx context.Context, urls []string) (threats []string, err error) {
	threats = make([]string, len(urls))
	var unknown []string
	positions := map[string][]int{}
	for i, raw := range urls {
		url, ok := subject(raw)
		if !ok {
			continue
		}
		if threats[i] = c.cache.get(url, c.now()); threats[i] == "" {
			if positions[url] == nil {
				unknown = append(unknown, url)
			}
			positions[url] = append(positions[url], i)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for batch := range slices.Chunk(unknown, c.api.batch) {
		group.Go(func() error {
			found, err := c.api.lookUp(c, ctx, batch)
			for url, v := range found {
				c.cache.put(url, v)
				for _, i := range positions[url] {
					threats[i] = v.threat
				}
			}
			return err
		})
		if ctx.Err() != nil { // after Go, so that the group has an error to report
			group.Go(ctx.Err)
			break
		}
	}
	if err := group.Wait(); err != nil {
		return threats, fmt.Errorf("%s: %w", c.api.name, err)
	}
	return threats, nil
}

// subject returns the part of a URL that is sent. Google ignores the fragment, which may
// be private. It matches hosts and path prefixes too, so the start of a long URL still tells.
func subject(url string) (string, bool) {
	scheme, _, _ := strings.Cut(url, "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "", false
	}
	if url, _, _ = strings.Cut(url, "#"); len(url) > maxURLBytes {
		url = url[:maxURLBytes]
		if cut := strings.IndexByte(url[maxURLBytes-2:], '%'); cut >= 0 {
			url = url[:maxURLBytes-2+cut]
		}
	}
	return strings.ToValidUTF8(url, ""), true
}
