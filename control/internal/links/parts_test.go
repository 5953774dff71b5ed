package links_test

import (
	"testing"

	"pipit/control/internal/links"
	"pipit/control/internal/links/archive"
	"pipit/control/internal/links/search"
	"pipit/control/internal/postgres"
	"pipit/control/internal/serving"
)

var must, operator, draft, setting = links.Must, links.Operator, links.NewDraft, links.Setting

// wired is the links' service with those that are built on it.
type wired struct {
	*links.Service
	links.Parts
	search  *search.Service
	archive *archive.Service
	serving *serving.Service
}

func start(t *testing.T, db *postgres.DB) wired {
	s, p := links.NewOn(t, db)
	return wired{s, p, search.New(db, p.Domains, s), archive.New(db, s, p.Clicks), serving.New(db, s, p.Cache, p.Clicks, nil)}
}

func (s wired) create(t *testing.T, drafts ...links.Draft) []*links.Link {
	made, _ := links.Made(t, s.Service, drafts...)
	return made
}

func codesOf(views []links.View) (codes []string) {
	for _, v := range views {
		codes = append(codes, v.Code)
	}
	return codes
}
