package layout

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/sethvargo/go-retry"
)

const (
	kuttPageSize = 50 // the most that Kutt gives
	kuttTries    = 4
)

// Kutt is an account on a Kutt server, which has no export of its own.
type Kutt struct {
	URL string
	Key string
	// Pause is the wait before a failed page is asked for again; a second if zero.
	Pause time.Duration
}

type kuttPage struct {
	Total *int64            `json:"total"`
	Data  []json.RawMessage `json:"data"`
}

var kuttAPIPath = regexp.MustCompile(`(/api(/v2)?(/links)?)?/*$`)

// Download writes the account's links as NDJSON, which Open reads.
func (k Kutt) Download(ctx context.Context, out io.Writer, progress func(done, total int64)) error {
	base, err := url.Parse(kuttAPIPath.ReplaceAllString(k.URL, ""))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return fmt.Errorf("--kutt-url: %q is not an address such as https://kutt.example", k.URL)
	}
	base = base.JoinPath("api/v2/links")
	var line bytes.Buffer
	for done, total := int64(0), int64(-1); done != total; {
		base.RawQuery = fmt.Sprintf("limit=%d&skip=%d", kuttPageSize, done)
		pauses := retry.WithMaxRetries(kuttTries-1, retry.NewExponential(cmp.Or(k.Pause, time.Second)))
		page, err := retry.DoValue(ctx, pauses, func(ctx context.Context) (kuttPage, error) {
			return k.get(ctx, base.String())
		})
		if err != nil {
			return fmt.Errorf("reading Kutt: %w", err)
		}
		// Pages go by position, so a link that is deleted meanwhile would hide another.
		if total >= 0 && *page.Total != total {
			return fmt.Errorf("links were added to Kutt or deleted while it was read (%d, then %d); run again",
				total, *page.Total)
		}
		total, done = *page.Total, done+int64(len(page.Data))
		if done > total || done < total && len(page.Data) == 0 || total < 0 {
			return fmt.Errorf("reading Kutt: it counts %d links but gave %d", total, done)
		}
		for _, link := range page.Data {
			line.Reset()
			_ = json.Compact(&line, link) // it has been parsed once
			line.WriteByte('\n')
			if _, err := line.WriteTo(out); err != nil {
				return err
			}
		}
		progress(done, total)
	}
	return nil
}

// kuttClient follows no redirect, which would hand the key to another host.
var kuttClient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (k Kutt) get(ctx context.Context, address string) (page kuttPage, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return page, err
	}
	request.Header.Set("X-API-Key", k.Key)
	request.Header.Set("Accept", "application/json")
	response, err := kuttClient.Do(request)
	if err != nil {
		return page, retry.RetryableError(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return page, errors.New("it refused the key; --kutt-key takes the API key from Kutt's settings page")
	case status/100 == 3:
		return page, fmt.Errorf("it redirects to %s; give that server as --kutt-url", response.Header.Get("Location"))
	case status == http.StatusTooManyRequests, status >= 500:
		return page, retry.RetryableError(fmt.Errorf("%s answered %s", address, response.Status))
	case status != http.StatusOK:
		return page, fmt.Errorf("%s answered %s", address, response.Status)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, kuttPageSize*maxEntryBytes)).Decode(&page)
	if err != nil || page.Total == nil {
		return page, fmt.Errorf("%s did not answer with a page of links; check --kutt-url", address)
	}
	return page, nil
}
