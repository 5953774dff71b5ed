package domains

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/destination"
	"pipit/control/internal/safety"
	"pipit/shared/wire"
)

// redirect is a setting that sends visitors to a URL.
type redirect struct {
	name string
	url  *string
}

func redirectsOf(s *wire.DomainSettings) []redirect {
	return []redirect{{"root_url", &s.RootURL}, {"not_found_url", &s.NotFoundURL}, {"cutover_url", &s.CutoverURL}}
}

// forEdges leaves out the redirects that are blocked.
func (d *Domain) forEdges() wire.Domain {
	sent := d.Domain
	for _, r := range redirectsOf(&sent.DomainSettings) {
		if d.Blocked[r.name] != "" {
			*r.url = ""
		}
	}
	return sent
}

// Rescan stops the redirects of a workspace's domains that its policy or the lists now block, and lets the others work.
func (r *Registry) Rescan(ctx context.Context, workspace int32) error {
	if err := r.Reload(ctx); err != nil {
		return err
	}
	for _, d := range r.table.Load().all {
		if d.Workspace != workspace {
			continue
		}
		blocked, err := r.blockReasons(ctx, d)
		if err == nil && !maps.Equal(blocked, d.Blocked) {
			err = r.setBlocked(ctx, d, blocked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) blockReasons(ctx context.Context, d *Domain) (map[string]string, error) {
	var uses []safety.Use
	for _, setting := range redirectsOf(&d.DomainSettings) {
		if u, err := destination.Parse(*setting.url); err == nil {
			uses = append(uses, safety.Use{Field: setting.name, URL: u})
		}
	}
	blocked := map[string]string{}
	if !r.safety.HasAllLists() {
		maps.Copy(blocked, d.Blocked)
	}
	reasons, err := r.safety.BlockReasons(ctx, d.Workspace, uses)
	for i, reason := range reasons {
		if reason != "" {
			blocked[uses[i].Field] = reason
		}
	}
	return blocked, err
}

// setBlocked leaves a domain that was edited meanwhile, since the edit was checked itself.
func (r *Registry) setBlocked(ctx context.Context, d *Domain, blocked map[string]string) error {
	return r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		changed, err := r.returning(ctx, tx,
			`UPDATE domains SET blocked = $3, version = version + 1 WHERE id = $1 AND version = $2`,
			d.ID, d.Version, blocked)
		if err != nil || len(changed) == 0 {
			return nil, err
		}
		action := "domain.blocked"
		if len(blocked) < len(d.Blocked) {
			action = "domain.released"
		}
		return changed, access.System(d.Workspace).Record(ctx, tx, action, d.Name, "")
	})
}
