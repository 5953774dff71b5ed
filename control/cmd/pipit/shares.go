package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/shares"
)

type sharesCommand struct {
	remote
	List   listShares  `cmd:"" default:"withargs" help:"List shared reports (the default)." example:"shares --campaign spring"`
	Create createShare `cmd:"" aliases:"add" help:"Make the URL of a read-only report, which is shown this once." example:"shares create --campaign spring --expires-at 30d\nshares create --link sale --name 'Spring sale' --hide-money"`
	Revoke revokeShare `cmd:"" help:"Stop sharing a report." example:"shares revoke 12"`
}

type shareSubject struct {
	Campaign string `xor:"subject" help:"A campaign's name."`
	Link     string `xor:"subject" help:"A code, or a whole short URL."`
	Domain   string `help:"That code's domain."`
}

func (f shareSubject) subject() shares.Subject {
	domain, code := splitLink(f.Link, f.Domain)
	return shares.Subject{Campaign: f.Campaign, Code: code, Domain: domain}
}

type listShares struct {
	shareSubject
	paging
}

func (c *listShares) Run(ctx context.Context, s *session) error {
	of := c.subject()
	r := at("shares").with("campaign", of.Campaign, "code", of.Code, "domain", of.Domain)
	return list(ctx, s, r, c.paging, "ID,NAME,OF,MADE BY,EXPIRES", func(r shares.SharedReport) []string {
		return []string{fmt.Sprint(r.ID), r.Name, cmp.Or(r.Campaign, r.Domain+"/"+r.Code), r.CreatedBy,
			display.Time(r.ExpiresAt)}
	})
}

type createShare struct {
	shareSubject
	Name      string `help:"The report's heading."`
	HideMoney bool   `help:"Leave out revenue, cost and the return on it."`
	ExpiresAt moment `placeholder:"TIME" help:"When it ends: a date, a time, or a span such as 30d."`
}

// Run prints the URL alone on standard output, for a script to keep.
func (c *createShare) Run(ctx context.Context, s *session) error {
	if c.Campaign == "" && c.Link == "" {
		return errors.New("--campaign or --link is required")
	}
	draft := shares.ShareDraft{Subject: c.subject(), Name: c.Name, HideMoney: c.HideMoney,
		ExpiresAt: c.ExpiresAt.orNil()}
	return show(ctx, s, at("shares").post(), &draft, func(r shares.SharedReport) [][]string {
		fmt.Fprintf(os.Stderr,
			"Made share %d. Anyone with this URL can read the report. It is not shown again.\n", r.ID)
		return line(r.URL)
	})
}

type revokeShare struct {
	ID string `arg:"" help:"The share's ID, as listed."`
}

func (c *revokeShare) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, at("shares", c.ID), "revoked", c.ID)
}
