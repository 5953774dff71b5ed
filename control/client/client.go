// Package client calls Pipit's API. It has methods for the usual work, and Call and List for every other route.
//
//	pipit, err := client.New("https://pipit.example.com", key)
//	link, err := pipit.CreateLink(ctx, client.Draft{URL: "https://example.com/sale"})
//
// A request is sent again only where that cannot do its work twice.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Client is safe for concurrent use. Set its fields before that.
type Client struct {
	// HTTP is http.DefaultClient unless set.
	HTTP *http.Client
	// RetryFor is how long after its first try a request may be sent again. New makes it a minute.
	RetryFor time.Duration
	// WorkspaceID is where the operator's key acts. Other keys need none.
	WorkspaceID int32

	base, key string
}

// New checks the API's address, and connects to nothing.
func New(address, key string) (*Client, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must be an address such as https://pipit.example.com")
	}
	return &Client{RetryFor: time.Minute, base: strings.TrimSuffix(address, "/"), key: key}, nil
}

// Error is a refusal by the API.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Faults names the fields that are wrong, if any is.
	Faults []Fault `json:"errors"`

	retryAfter time.Duration
}

// Fault is one wrong input.
type Fault struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Error is safe to print to a terminal, though the detail can quote a user's text.
func (e *Error) Error() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, e.Detail)
}

// Path joins the segments of a route from /v1 on. It escapes dots too, or a name such as ".." would leave its route.
func Path(segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		path += "/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E")
	}
	return path
}

// NewRequest prepares a call for Do. path is escaped already. Empty values of query are left out.
func (c *Client) NewRequest(
	ctx context.Context, method, path string, query url.Values, body io.Reader,
) (*http.Request, error) {
	set := url.Values{}
	for name, values := range query {
		if len(values) > 0 && values[0] != "" {
			set[name] = values
		}
	}
	if c.WorkspaceID != 0 {
		set.Set("workspace_id", strconv.Itoa(int(c.WorkspaceID)))
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.base+path+"?"+set.Encode(), "?"), body)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+c.key)
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

func (c *Client) send(request *http.Request) (io.ReadCloser, error) {
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Pipit at %s: %w", c.base, errors.Unwrap(err))
	}
	last := cmp.Or(response.Request, request)
	if response.StatusCode < http.StatusMultipleChoices && last.Method == request.Method {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	if last.Method != request.Method { // a 301, 302 or 303 turns a write into a GET, whose answer proves nothing
		detail := fmt.Sprintf("%s redirects to %s://%s, which loses a %s; use that address",
			c.base, last.URL.Scheme, last.URL.Host, request.Method)
		return nil, &Error{Status: http.StatusMovedPermanently, Detail: detail}
	}
	refusal := &Error{}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(refusal) // a proxy's answer has no detail
	refusal.Status = response.StatusCode
	refusal.Detail = cmp.Or(refusal.Detail, c.base+" answered "+response.Status+"; is it Pipit's API?")
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // or none
	refusal.retryAfter = time.Duration(seconds) * time.Second
	return nil, refusal
}

// Call sends body as JSON, unless it is nil, and decodes the answer, if there is one.
func Call[Out, In any](ctx context.Context, c *Client, method, path string, query url.Values, body *In) (Out, error) {
	return keyedCall[Out](ctx, c, method, path, query, body, "")
}

func keyedCall[Out, In any](
	ctx context.Context, c *Client, method, path string, query url.Values, body *In, idempotencyKey string,
) (out Out, err error) {
	var text bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&text).Encode(body); err != nil {
			return out, err
		}
	}
	request, err := c.NewRequest(ctx, method, path, query, &text)
	if err != nil {
		return out, err
	}
	if idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", idempotencyKey)
	}
	err = c.exchange(request, func(answer io.Reader) error {
		if err := json.NewDecoder(answer).Decode(&out); err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("the answer from %s is not Pipit's: %w", c.base, err)
		}
		return nil
	})
	return out, err
}

// Get is Call with no body.
func Get[Out any](ctx context.Context, c *Client, path string, query url.Values) (Out, error) {
	return Call[Out, struct{}](ctx, c, http.MethodGet, path, query, nil)
}

// List goes through every page of a list. An error is its last value.
func List[Item any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		asked := url.Values{"limit": {"1000"}}
		maps.Copy(asked, query)
		for {
			page, err := Get[struct {
				Items      []Item `json:"items"`
				NextCursor string `json:"next_cursor"`
			}](ctx, c, path, asked)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.NextCursor == "" {
				return
			}
			asked.Set("cursor", page.NextCursor)
		}
	}
}
