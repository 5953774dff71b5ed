package google

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
)

const (
	maxRequests    = 8 // at once, over all of a client's callers
	requestTimeout = 5 * time.Second
	idleTimeout    = 90 * time.Second
	// maxURLBytes keeps a request line under 16 KiB even if every byte is escaped.
	maxURLBytes   = 4096
	maxQueryBytes = 3 * maxURLBytes
)

// Client is safe for concurrent use.
type Client struct {
	// Observe is told the result of each call: ok, over_quota or failed.
	Observe func(result string)

	api          api
	baseURL, key string
	slots        chan struct{}
	cache        cache
	now          func() time.Time
}

// api is what differs between the two services. lookUp gives a threat if any of the URLs has one.
type api struct {
	name, baseURL string
	batch         int
	lookUp        func(c *Client, ctx context.Context, urls []string) (verdict, error)
}

type verdict struct {
	threat  string
	expires time.Time
}

func newClient(service api, baseURL, key string) *Client {
	return &Client{
		Observe: func(string) {},
		api:     service,
		baseURL: strings.TrimRight(cmp.Or(baseURL, service.baseURL), "/"),
		key:     strings.TrimSpace(key),
		slots:   make(chan struct{}, maxRequests),
		now:     time.Now,
	}
}

func resultOf(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, errQuota):
		return "over_quota"
	}
	return "failed"
}

// Subject returns the part of a URL that is sent. Google ignores the fragment, which may
// be private. It matches hosts and path prefixes too, so the start of a long URL still tells.
func Subject(url string) (string, bool) {
	scheme, _, _ := strings.Cut(url, "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "", false
	}
	url, _, _ = strings.Cut(url, "#")
	if len(url) > maxURLBytes {
		url = url[:maxURLBytes]
		if cut := strings.IndexByte(url[maxURLBytes-2:], '%'); cut >= 0 {
			url = url[:maxURLBytes-2+cut]
		}
	}
	return strings.ToValidUTF8(url, ""), true
}
