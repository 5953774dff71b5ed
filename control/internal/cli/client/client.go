package client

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
	"strconv"
	"strings"
	"sync/atomic"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/home"
)

// Flags are those of every client command.
type Flags struct {
	Server      string `name:"server" env:"PIPIT_URL" help:"The API's address. That of the local 'pipit up' unless set." group:"Connection"`
	APIKey      string `name:"api-key" env:"PIPIT_API_KEY" help:"Your key. That of the local 'pipit up' unless set." group:"Connection"`
	DataDir     string `env:"PIPIT_DATA_DIR" help:"Where the local 'pipit up' keeps its address and key." group:"Connection"`
	WorkspaceID int32  `name:"workspace-id" env:"PIPIT_WORKSPACE_ID" placeholder:"ID" help:"With the operator's key: the workspace to act in." group:"Connection"`
	JSON        bool   `name:"json" env:"-" help:"Print JSON."`
}

// Client is safe for concurrent use.
type Client struct {
	base, key string
	workspace int32
	// maxBulkBytes is the size to which bulk requests are cut, once one has been refused as too large.
	maxBulkBytes atomic.Int64
}

// Client returns a client for the flags. The local installation's key goes to no other server.
func (f *Flags) Client() (*Client, error) {
	local, _ := home.Read(cmp.Or(f.DataDir, home.Default())) // there may be none
	base := strings.TrimSuffix(cmp.Or(f.Server, local.URL, "http://127.0.0.1:8081"), "/")
	c := &Client{base: base, key: f.APIKey, workspace: f.WorkspaceID}
	if u, err := url.Parse(c.base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("PIPIT_URL: must be an address such as https://pipit.example.com")
	}
	if c.key == "" && strings.Replace(c.base, "//localhost:", "//127.0.0.1:", 1) == local.URL {
		c.key = local.AdminKey
	}
	if c.key == "" {
		return nil, errors.New("no key: set PIPIT_API_KEY, or start `pipit up` on this machine " +
			"(with the same --data-dir, if it has one)")
	}
	return c, nil
}

// Error is a refusal by the API.
type Error struct {
	Status int
	Detail string
}

func (e *Error) Error() string { return display.Text(e.Detail) }

// NewRequest prepares a call. path is escaped already.
func (c *Client) NewRequest(
	ctx context.Context, method, path string, query url.Values, body io.Reader,
) (*http.Request, error) {
	set := url.Values{}
	for name, values := range query {
		if len(values) > 0 && values[0] != "" {
			set[name] = values
		}
	}
	if c.workspace != 0 {
		set.Set("workspace_id", strconv.Itoa(int(c.workspace)))
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.base+path+"?"+set.Encode(), "?"), body)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+c.key)
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// Do returns the body of a successful answer, which the caller closes. A refusal is an *Error.
func (c *Client) Do(request *http.Request) (io.ReadCloser, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Pipit at %s: %w", c.base, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	var problem struct{ Detail string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem) // a proxy's answer has no detail
	detail := cmp.Or(problem.Detail, c.base+" answered "+response.Status+"; is it Pipit's API?")
	return nil, &Error{response.StatusCode, detail}
}

// Call sends body as JSON, unless it is nil, and decodes the answer, if there is one.
// Empty values of query are left out.
func Call[Out, In any](
	ctx context.Context, c *Client, method, path string, query url.Values, body *In,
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
	answer, err := c.Do(request)
	if err != nil {
		return out, err
	}
	defer func() { _ = answer.Close() }()
	if err := json.NewDecoder(answer).Decode(&out); err != nil && !errors.Is(err, io.EOF) {
		return out, fmt.Errorf("the answer from %s is not Pipit's: %w", c.base, err)
	}
	return out, nil
}

// Get is Call with no body.
func Get[Out any](ctx context.Context, c *Client, path string, query url.Values) (Out, error) {
	return Call[Out, struct{}](ctx, c, http.MethodGet, path, query, nil)
}
