package google

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const maxResponseBytes = 16 << 20

var httpClient = &http.Client{
	Timeout: requestTimeout,
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxRequests, IdleConnTimeout: idleTimeout,
	},
	// A redirect would take the key along.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

var (
	errShape   = errors.New("the answer is not what the API describes")
	errQuota   = errors.New("the quota is used up")
	errInvalid = errors.New("the key or a URL is invalid")
)

type answer struct {
	body     []byte
	protobuf bool
}

func (c *Client) get(ctx context.Context, path string, query url.Values) (answer, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL+path+"?"+query.Encode(), nil)
	if err != nil {
		return answer{}, c.redact(err)
	}
	request.Header.Set("X-Goog-Api-Key", c.key) // not in the query, which proxies log
	response, err := httpClient.Do(request)
	if err != nil {
		return answer{}, c.redact(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return answer{}, c.redact(err)
	}
	got := answer{body, strings.Contains(response.Header.Get("Content-Type"), "protobuf")}
	if response.StatusCode != http.StatusOK {
		return answer{}, c.refusal(response.StatusCode, got)
	}
	return got, nil
}

func (c *Client) refusal(status int, got answer) error {
	message := c.redact(errors.New(cmp.Or(got.message(), http.StatusText(status))))
	err := fmt.Errorf("answered %d: %.300q", status, message.Error())
	switch status {
	case http.StatusTooManyRequests:
		return fmt.Errorf("%w: %w", errQuota, err)
	case http.StatusBadRequest:
		return fmt.Errorf("%w: %w", errInvalid, err)
	}
	return err
}

// message returns the text of a google.rpc.Status, if the answer is one.
func (a answer) message() string {
	if a.protobuf {
		const messageField = 2
		status, _ := fields(a.body)
		return string(slices.Concat(status[messageField]...))
	}
	var refusal struct{ Error struct{ Message string } }
	_ = json.Unmarshal(a.body, &refusal)
	return refusal.Error.Message
}

// redact removes the request's URL, which holds a destination, and the key, which a refusal may quote.
func (c *Client) redact(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if c.key != "" && strings.Contains(err.Error(), c.key) {
		return errors.New(strings.ReplaceAll(err.Error(), c.key, "[key]"))
	}
	return err
}
