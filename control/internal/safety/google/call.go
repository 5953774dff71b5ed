package google

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxResponseBytes = 16 << 20

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:   requestTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxRequests, IdleConnTimeout: idleTimeout},
		// A redirect would take the key along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func call[Answer findResponse | searchResponse](ctx context.Context, c *Client, method, path string, body []byte) (answer Answer, err error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return answer, c.redact(err)
	}
	request.Header.Set("X-Goog-Api-Key", c.key) // not in the query, which proxies log
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return answer, c.redact(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return answer, c.redact(err)
	}
	if response.StatusCode != http.StatusOK {
		return answer, c.refusal(response.StatusCode, data)
	}
	if json.Unmarshal(data, &answer) != nil {
		return answer, errors.New("the answer is not the JSON that the API describes")
	}
	return answer, nil
}

func (c *Client) refusal(status int, body []byte) error {
	var answer struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &answer) != nil || answer.Error.Message == "" {
		answer.Error.Message = http.StatusText(status)
	}
	return fmt.Errorf("answered %d: %.300q", status, c.redact(errors.New(answer.Error.Message)).Error())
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
