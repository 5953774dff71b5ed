package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	pipit "pipit/control/client"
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
	*pipit.Client
	// maxBulkBytes is the size to which bulk requests are cut, once one has been refused as too large.
	maxBulkBytes atomic.Int64
}

// Client returns a client for the flags. The local installation's key goes to no other server.
func (f *Flags) Client() (*Client, error) {
	local, _ := home.Read(cmp.Or(f.DataDir, home.Default())) // there may be none
	base := strings.TrimSuffix(cmp.Or(f.Server, local.URL, "http://127.0.0.1:8081"), "/")
	key := f.APIKey
	if key == "" && strings.Replace(base, "//localhost:", "//127.0.0.1:", 1) == local.URL {
		key = local.AdminKey
	}
	c, err := pipit.New(base, key)
	if err != nil {
		return nil, fmt.Errorf("PIPIT_URL: %w", err)
	}
	// Someone is waiting at a terminal. Jobs on files try for longer by themselves.
	c.WorkspaceID, c.RetryFor = f.WorkspaceID, 500*time.Millisecond
	if key == "" {
		return nil, errors.New("no key: set PIPIT_API_KEY, or start `pipit up` on this machine " +
			"(with the same --data-dir, if it has one)")
	}
	return &Client{Client: c}, nil
}

// Status returns that of the API's refusal, or 0 if err is none.
func Status(err error) int {
	if refusal, ok := errors.AsType[*pipit.Error](err); ok {
		return refusal.Status
	}
	return 0
}

// IsFinal reports whether err is a refusal that a later try would get too.
func IsFinal(err error) bool {
	status := Status(err)
	return status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
}
