package uploads

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/layout"
)

// Local is the server of a transfer job, in this process and with one actor's rights. It is a transfer.Registry.
type Local struct {
	Service transfer.Service
	Actor   access.Actor
}

// CreateLinks is a transfer.CreateLinks.
func (l Local) CreateLinks(ctx context.Context, batch transfer.Batch, each func(transfer.Result) error) error {
	rest, line := batch.Rows, 0
	options := links.BulkOptions{IdempotencyKey: batch.Key, Renew: true, DryRun: batch.DryRun}
	return l.Service.Links.Bulk(ctx, l.Actor, options, links.BulkStream{
		Next: func() (row links.Row, err error) {
			if len(rest) == 0 {
				return row, io.EOF
			}
			var text []byte
			text, rest, _ = bytes.Cut(rest, []byte("\n"))
			line++
			row.Line, row.Bytes = line, len(text)
			row.Draft, row.Err = links.DecodeDraft(text)
			return row, nil
		},
		Emit: func(results []links.Result) error {
			for i := range results {
				if err := each(resultOf(&results[i])); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

func resultOf(r *links.Result) transfer.Result {
	if r.Err == nil {
		return transfer.Result{ShortURL: r.ShortURL, Reused: r.Reused, Differs: r.Differs}
	}
	status, field, message := httperr.Public(r.Err)
	if field != "" {
		message = field + ": " + message
	}
	return transfer.Result{Status: status, Error: message, Differs: r.Differs}
}

// overlay copies what is set in one value onto another. A file's types and the server's share their JSON.
func overlay[From, To any](from From, to *To) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// Domains lists the domains that the actor can use.
func (l Local) Domains(ctx context.Context) (all []layout.Domain, err error) {
	views, err := l.Service.Domains.List(ctx, l.Actor)
	if err == nil {
		err = overlay(views, &all)
	}
	return all, err
}

// CreateDomain registers a domain.
func (l Local) CreateDomain(ctx context.Context, domain layout.Domain) error {
	var draft domains.Draft
	err := overlay(domain, &draft)
	if err == nil {
		_, err = l.Service.Domains.Create(ctx, l.Actor, draft)
	}
	return err
}

// SetDomain changes the settings that are not empty.
func (l Local) SetDomain(ctx context.Context, name string, settings layout.DomainSettings) error {
	_, err := l.Service.Domains.Update(ctx, l.Actor, name, func(stored *domains.Settings) error { return overlay(settings, stored) })
	return err
}

// Campaigns lists all of the workspace's campaigns.
func (l Local) Campaigns(ctx context.Context) (all []layout.Campaign, err error) {
	for request := (page.Request{Limit: 1000}); ; {
		list, err := l.Service.Campaigns.List(ctx, l.Actor, request)
		for _, c := range list.Items {
			all = append(all, layout.Campaign{Name: c.Name, EndsAt: c.EndsAt})
		}
		if err != nil || list.NextCursor == nil {
			return all, err
		}
		request.Cursor = *list.NextCursor
	}
}

// CreateCampaign makes a campaign.
func (l Local) CreateCampaign(ctx context.Context, c layout.Campaign) error {
	_, err := l.Service.Campaigns.Create(ctx, l.Actor, campaigns.Draft{Name: c.Name, Schedule: campaigns.Schedule{EndsAt: c.EndsAt}})
	return err
}
