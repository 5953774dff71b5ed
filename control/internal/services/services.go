// Package services gathers control's use cases for the front ends that call them.
package services

import (
	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/members"
	"pipit/control/internal/postgres"
	"pipit/control/internal/reports"
	"pipit/control/internal/review"
	"pipit/control/internal/safety"
	"pipit/shared/bans"
	"pipit/shared/geo"
	"pipit/shared/ratelimit"
)

// Services are safe for concurrent use.
type Services struct {
	DB        *postgres.DB
	Access    *access.Service
	Members   *members.Service
	Domains   *domains.Registry
	Links     *links.Service
	Campaigns *campaigns.Service
	Reports   *reports.Service
	Safety    *safety.Service
	Review    *review.Service
	Webhooks  *webhooks.Service
	Bans      *bans.Store
	Limiter   *ratelimit.Limiter
	Places    *geo.DB
	Fleet     *feed.Fleet
	// Installation is set once the database is migrated.
	Installation int64
}
