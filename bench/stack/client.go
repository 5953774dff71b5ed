package stack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Browser is a person's user agent.
const Browser = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"

// transport is used bare, since an http.Client would parse and follow Location.
var transport = &http.Transport{MaxIdleConnsPerHost: 128, IdleConnTimeout: 30 * time.Second, DisableCompression: true}

// Client calls the API, or visits an edge, knowing no more of Pipit than a user does.
type Client struct{ URL, Key string }

// Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Location returns where a redirect leads.
func (a Answer) Location() string { return a.Header.Get("Location") }

func (a Answer) String() string { return fmt.Sprintf("%d %s %.500s", a.Status, a.Location(), a.Body) }

// Open sends a request with the path exactly as given. headers are names and values in turn.
func (c Client) Open(ctx context.Context, method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL, body)
	if err != nil {
		return nil, err
	}
	request.URL.Opaque, request.URL.RawQuery, _ = strings.Cut(path, "?")
	request.Header.Set("User-Agent", Browser)
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i+1 < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	return transport.RoundTrip(request)
}

// Do is Open that reads the answer. A body is sent as it is if it is a string, and else as JSON.
func (c Client) Do(ctx context.Context, method, path string, body any, headers ...string) (Answer, error) {
	text, raw := body.(string)
	if !raw && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return Answer{}, err
		}
		text = string(encoded)
	}
	response, err := c.Open(ctx, method, path, strings.NewReader(text), headers...)
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return Answer{response.StatusCode, response.Header, string(content)}, err
}

// Call is Do for a request that must succeed, with a JSON answer.
func Call[Out any](ctx context.Context, c Client, method, path string, body any, headers ...string) (out Out, err error) {
	answer, err := c.Do(ctx, method, path, body, headers...)
	switch {
	case err != nil:
	case answer.Status >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s %s: %s", method, path, answer)
	case answer.Body != "":
		err = json.Unmarshal([]byte(answer.Body), &out)
	}
	return out, err
}

// Visit asks the edge for a path, as a browser would.
func (e *Edge) Visit(ctx context.Context, path string, headers ...string) (Answer, error) {
	return Client{URL: e.URL}.Do(ctx, http.MethodGet, path, nil, headers...)
}

// Link is the part of a link that most callers need.
type Link struct {
	Code, Domain, URL, Title, Status string
	ShortURL                         string `json:"short_url"`
	Clicks, Bots, Spent, Version     int64
	Archived                         bool
}
