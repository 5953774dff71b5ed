package shlink

import (
	"context"
	"net/http"
	"time"
)

// followedVersion is the release of Shlink whose API this follows. Clients choose their features by it.
const followedVersion = "5.0.0"

type health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

func (c *call) health(ctx context.Context) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	status, verdict := http.StatusOK, "pass"
	if c.Operations.Ping(ctx) != nil {
		status, verdict = http.StatusServiceUnavailable, "fail"
	}
	return asJSON(status, "application/health+json", health{verdict, followedVersion}), nil
}
