package main

import (
	"context"
	"errors"

	"pipit/control/internal/operations"
)

type invalidateCommand struct {
	remote
	Links    []string `arg:"" optional:"" help:"Codes or short URLs, all on one domain."`
	Domain   string   `help:"The codes' domain; with no codes, all of its links."`
	All      bool     `help:"Every link. It needs the operator's key."`
	NewEpoch bool     `help:"After a restore from a backup: every link, and jump past the codes that the lost links may have had."`
}

func (*invalidateCommand) Help() string {
	return `Edits reach the edges by themselves. This is for changes made in the database by hand.

Examples:

  pipit invalidate sale launch
  pipit invalidate --domain go.example.com
  pipit invalidate --all`
}

func (c *invalidateCommand) Run(ctx context.Context, s *session) error {
	if (len(c.Links) > 0 || c.Domain != "") == (c.All || c.NewEpoch) {
		return errors.New("give either links or --domain, or else --all or --new-epoch")
	}
	what := operations.Invalidation{Domain: c.Domain, All: c.All, NewEpoch: c.NewEpoch}
	for i, link := range c.Links {
		domain, code := splitLink(link, c.Domain)
		if i > 0 && domain != what.Domain {
			return errors.New("the links must be on one domain, and be all codes or all short URLs")
		}
		what.Domain, what.Codes = domain, append(what.Codes, code)
	}
	return show(ctx, s, at("invalidations").post(), &what, saying[operations.Invalidation]("invalidated"))
}
