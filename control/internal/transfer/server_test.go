package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/table"
)

// server keeps links in memory by the rules of the bulk API.
type server struct {
	links      map[string]links.Draft // by short URL
	remembered map[string]string      // short URLs by idempotency key and row
	domains    []domains.View
	campaigns  []campaigns.Campaign
	forbidden  bool
	rows       int
	// lose is called when a row is stored. Its error takes the result's place.
	lose func(rows int) error
}

func newServer() *server {
	return &server{
		links: map[string]links.Draft{}, remembered: map[string]string{},
		domains: []domains.View{{Name: "localhost", Default: true}},
		lose:    func(int) error { return nil },
	}
}

func (s *server) create(_ context.Context, batch Batch, each func(Result) error) error {
	for number, row := range batch.Rows {
		s.rows++
		result := s.store(*row.Draft, batch, fmt.Sprint(batch.Key, number))
		if err := s.lose(s.rows); err != nil {
			return err
		}
		if err := each(result); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) store(link links.Draft, batch Batch, key string) Result {
	if short, found := s.remembered[key]; found && batch.Key != "" {
		return Result{ShortURL: short, Reused: true}
	}
	short := link.Domain + "/" + link.Code
	if link.Code == "" {
		short += fmt.Sprint(len(s.links) + 1)
	}
	switch old, taken := s.links[short]; {
	case !strings.HasPrefix(link.URL, "https://"):
		return Result{Error: "url: is not valid", Status: http.StatusUnprocessableEntity}
	case link.Domain != "" && !slices.ContainsFunc(s.domains, func(d domains.View) bool { return d.Name == link.Domain }):
		return Result{Error: "domain: is not registered", Status: http.StatusUnprocessableEntity}
	case taken && old.URL != link.URL:
		return Result{Error: "code: is taken", Status: http.StatusConflict}
	case taken:
		return Result{ShortURL: short, Reused: true}
	case batch.DryRunID == "":
		s.links[short], s.remembered[key] = link, short
	}
	return Result{ShortURL: short}
}

func (s *server) Domains(context.Context) ([]domains.View, error)         { return s.domains, nil }
func (s *server) Campaigns(context.Context) ([]campaigns.Campaign, error) { return s.campaigns, nil }

func (s *server) CreateDomain(_ context.Context, domain domains.Draft) error {
	if s.forbidden || domain.Shared {
		return problem.Forbidden("needs an admin's key")
	}
	s.domains = append(s.domains, domains.View{Name: domain.Name, CaseInsensitive: domain.CaseInsensitive, Settings: domain.Settings})
	return nil
}

func (s *server) SetDomain(_ context.Context, name string, settings domains.Settings) error {
	patch, _ := json.Marshal(settings)
	return json.Unmarshal(patch, &s.domains[slices.IndexFunc(s.domains, func(d domains.View) bool { return d.Name == name })])
}

func (s *server) CreateCampaign(_ context.Context, campaign campaigns.Draft) error {
	s.campaigns = append(s.campaigns, campaigns.Campaign{Name: campaign.Name, EndsAt: campaign.EndsAt})
	return nil
}

func (*server) Try(context.Context, string, DryRunStep) error { return nil }
func (*server) EndDryRun(context.Context, string) error       { return nil }

func fileOf(content string) table.File { return strings.NewReader(content) }

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
