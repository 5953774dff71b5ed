package clickevent

import (
	"context"
	"fmt"

	"pipit/control/internal/analytics"
	"pipit/control/internal/domains"
	"pipit/shared/wire"
)

// Click has nothing that names a visitor: no address, no user agent and no hash of either.
type Click struct {
	// ID is the same whenever the click is sent, and by whichever way.
	ID        string   `json:"id"`
	Workspace int32    `json:"workspace_id"`
	Domain    string   `json:"domain"`
	Code      string   `json:"code"`
	Campaign  string   `json:"campaign"`
	Tags      []string `json:"tags"`
	analytics.Click
}

// Describe names a click of a batch, and its link.
func Describe(
	ctx context.Context, registry *domains.Registry, batch wire.BatchID, c *analytics.AppliedClick,
) (Click, error) {
	domain, err := registry.ByID(ctx, c.Key.Domain)
	if err != nil {
		return Click{}, err
	}
	return Click{
		ID:        fmt.Sprintf("%016x-%d-%d", uint64(batch.Stream), batch.Seq, c.Index),
		Workspace: c.Workspace, Domain: domain.Name, Code: c.Key.Code, Campaign: c.Campaign,
		Tags: append([]string{}, c.Tags...), Click: c.Click,
	}, nil
}
