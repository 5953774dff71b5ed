package peers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sethvargo/go-retry"

	"pipit/shared/pace"
)

// Account is one on another shortener.
type Account struct {
	URL, Key string
	// Journal, if set, keeps every answer, and gives a later download those that it has.
	Journal *Journal
	// Progress and Note are optional. A note tells of something that does not carry over.
	Progress func(stage string, done, total int64)
	Note     func(string)
	// Pause is the first wait before a failed request is sent again; a second if zero.
	Pause time.Duration
}

// service is what differs between the APIs' requests.
type service struct {
	name, flag, example string
	header, scheme      string         // of the key
	apiPath             *regexp.Regexp // what a user may have put after the server's address
}

// reader is one download.
type reader struct {
	Account
	service
	base *url.URL
}

func (a Account) open(s service) (*reader, error) {
	base, err := url.Parse(s.apiPath.ReplaceAllString(a.URL, ""))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("--%s-url: %q is not an address such as %s", s.flag, a.URL, s.example)
	}
	if a.Progress == nil {
		a.Progress = func(string, int64, int64) {}
	}
	if a.Note == nil {
		a.Note = func(string) {}
	}
	a.Pause = cmp.Or(a.Pause, time.Second)
	return &reader{a, s, base}, nil
}

const (
	tries        = 4
	maxPageBytes = 64 << 20
	// Bitly's limits are by the minute and by the hour. One by the month outlasts this, and ends the download.
	maxLimitWaits = 65
)

// client follows no redirect, which would hand the key to another host.
var client = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type refusal int

func (r refusal) Error() string { return http.StatusText(int(r)) }

type overLimit struct{ wait time.Duration }

func (overLimit) Error() string { return "its rate limit has not lifted" }

// get reads a route's JSON. path is escaped already. A tolerated status is kept like an answer, and gives a refusal.
func get[Answer any](
	ctx context.Context, r *reader, path string, query url.Values, tolerated ...int,
) (answer Answer, err error) {
	address := r.base.JoinPath(path)
	address.RawQuery = query.Encode()
	e, known := r.Journal.replay(address.RequestURI())
	if !known {
		e = entry{Request: address.RequestURI()}
		e.Status, e.Answer, err = r.fetch(ctx, address.String())
	}
	switch {
	case err != nil:
	case slices.Contains(tolerated, e.Status):
		e.Answer = nil
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		err = fmt.Errorf("it refused the key; --%s-key takes one of its API keys", r.flag)
	case e.Status != http.StatusOK:
		err = fmt.Errorf("%s answered %d %s", address, e.Status, http.StatusText(e.Status))
	case json.Unmarshal(e.Answer, &answer) != nil:
		err = r.foreign()
	}
	if err == nil && !known {
		err = r.Journal.keep(e)
	}
	switch {
	case err != nil:
		return answer, fmt.Errorf("reading %s: %w", r.name, err)
	case e.Status != http.StatusOK:
		return answer, refusal(e.Status)
	}
	return answer, nil
}

func (r *reader) foreign() error {
	return fmt.Errorf("%s does not answer as %s's API does; check --%s-url", r.base, r.name, r.flag)
}

func (r *reader) fetch(ctx context.Context, address string) (status int, body []byte, err error) {
	for waits := 0; ; waits++ {
		pauses := retry.WithMaxRetries(tries-1, retry.NewExponential(r.Pause))
		err := retry.Do(ctx, pauses, func(ctx context.Context) (err error) {
			status, body, err = r.try(ctx, address)
			return err
		})
		limit, limited := errors.AsType[overLimit](err)
		if !limited || waits == maxLimitWaits {
			return status, body, err
		}
		r.Progress("waiting for the rate limit", 0, 0)
		if !pace.Wait(ctx, cmp.Or(limit.wait, r.Pause*time.Duration(min(60, 1<<min(waits, 6))))) {
			return 0, nil, ctx.Err()
		}
	}
}

func (r *reader) try(ctx context.Context, address string) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set(r.header, r.scheme+r.Key)
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, retry.RetryableError(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 3:
		to := response.Header.Get("Location")
		return 0, nil, fmt.Errorf("it redirects to %s; give that server as --%s-url", to, r.flag)
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 12) // at most an hour or so, or none
		return 0, nil, overLimit{time.Duration(seconds) * time.Second}
	case status >= http.StatusInternalServerError:
		return 0, nil, retry.RetryableError(fmt.Errorf("%s answered %s", address, response.Status))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	return response.StatusCode, body, retry.RetryableError(err)
}

// changed is for a list that has lost an item while it was read by position, which can hide another.
func (r *reader) changed(before, after int64) error {
	r.Journal.Discard()
	return fmt.Errorf("links were added to %s or deleted while it was read (%d, then %d); run again",
		r.name, before, after)
}
