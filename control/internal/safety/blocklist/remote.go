package blocklist

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	downloadTimeout = time.Minute
	firstRetry      = 5 * time.Second
	maxRedirects    = 5
)

var client = &http.Client{
	Timeout: downloadTimeout,
	CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would hand the list's token to another server
		if len(via) > maxRedirects {
			return errors.New("redirects too often")
		}
		if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("redirects from https to http")
		}
		return nil
	},
}

type remote struct {
	url     string
	refresh time.Duration
	due     time.Time
	retry   time.Duration
	// The validators belong to the last content that was accepted.
	etag, modified string
}

func (r *remote) read(ctx context.Context, now time.Time, accept func([]byte) error) (tried bool, err error) {
	if now.Before(r.due) {
		return false, nil
	}
	err = r.download(ctx, accept)
	switch {
	case err == nil:
		r.retry, r.due = 0, now.Add(r.refresh)
	case !errors.Is(ctx.Err(), context.Canceled):
		r.retry = min(max(2*r.retry, firstRetry), r.refresh)
		r.due = now.Add(r.retry)
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err // without the URL, which may hold a token
	}
	return true, err
}

func (r *remote) download(ctx context.Context, accept func([]byte) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "Pipit")
	if r.etag != "" {
		request.Header.Set("If-None-Match", r.etag)
	}
	if r.modified != "" {
		request.Header.Set("If-Modified-Since", r.modified)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotModified && r.etag+r.modified != "" {
		return nil
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err := readAll(response.Body, MaxBytes)
	if err != nil {
		return err
	}
	if err := accept(data); err != nil {
		return err
	}
	r.etag, r.modified = response.Header.Get("ETag"), response.Header.Get("Last-Modified")
	return nil
}
