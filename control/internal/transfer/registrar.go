package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

// registrar registers the domains and campaigns of an import before its links.
type registrar struct {
	registry Registry
	summary  *ImportSummary
	refused  *refusals

	defaultDomain string
}

func (r *registrar) register(ctx context.Context, found contents) error {
	if err := r.domains(ctx, found.domains); err != nil {
		return err
	}
	if err := r.finishDomains(ctx, found); err != nil || len(found.campaigns) == 0 {
		return err
	}
	return r.campaigns(ctx, found.campaigns)
}

// list returns the server's domains by name, and notes which is the default.
func (r *registrar) list(ctx context.Context) (map[string]domains.View, error) {
	list, err := r.registry.Domains(ctx)
	known := map[string]domains.View{}
	for _, d := range list {
		known[d.Name] = d
		if d.Default {
			r.defaultDomain = d.Name
		}
	}
	return known, err
}

func (r *registrar) domains(ctx context.Context, records []layout.Record) error {
	known, err := r.list(ctx)
	if err != nil {
		return err
	}
	for _, record := range records {
		wanted := record.Domain.Draft
		wanted.Shared = wanted.Shared && !record.Domain.Default // a default domain is shared without anyone choosing so
		wanted.Name = cmp.Or(wanted.Name, r.defaultDomain)
		wanted.AppleApps, wanted.AndroidApps = compact(wanted.AppleApps), compact(wanted.AndroidApps)
		have, exists := known[wanted.Name]
		var err error
		switch {
		case exists && record.Link == nil:
			err = r.complete(ctx, record.Line, have, wanted)
		case exists:
			continue
		default:
			err = r.create(ctx, record.Line, wanted)
		}
		if err == nil && !exists {
			r.summary.Domains = append(r.summary.Domains, wanted.Name)
		}
		if err := r.refusal(record, "domain "+wanted.Name, err); err != nil {
			return err
		}
	}
	return nil
}

// create keeps a shared domain to the workspace if the key may not share it.
func (r *registrar) create(ctx context.Context, line int, domain domains.Draft) error {
	err := r.registry.CreateDomain(ctx, domain)
	if domain.Shared && problem.Is(err, problem.KindForbidden) {
		domain.Shared = false
		err = r.registry.CreateDomain(ctx, domain)
		if err == nil {
			r.note(line, "the domain %s is not shared here, since only the operator may share one", domain.Name)
		}
	}
	return err
}

// complete gives an existing domain the file's settings where it has none of its own.
func (r *registrar) complete(ctx context.Context, line int, have domains.View, wanted domains.Draft) error {
	differs := have.CaseInsensitive != wanted.CaseInsensitive
	missing := domains.Settings{
		RootURL:     ifMissing(have.RootURL, wanted.RootURL, &differs),
		NotFoundURL: ifMissing(have.NotFoundURL, wanted.NotFoundURL, &differs),
		CutoverURL:  ifMissing(have.CutoverURL, wanted.CutoverURL, &differs),
		AppleApps:   ifMissing(compact(have.AppleApps), wanted.AppleApps, &differs),
		AndroidApps: ifMissing(compact(have.AndroidApps), wanted.AndroidApps, &differs),
	}
	if have.CodeLength == 0 {
		missing.CodeLength = wanted.CodeLength
	} else if wanted.CodeLength != 0 && wanted.CodeLength != have.CodeLength {
		differs = true
	}
	if differs {
		r.note(line, "the domain %s has other settings here than in the file, and keeps them", have.Name)
	}
	if reflect.ValueOf(missing).IsZero() {
		return nil
	}
	return r.registry.SetDomain(ctx, have.Name, missing)
}

// ifMissing returns wanted if have is empty. It sets differs if both have a value, and not the same one.
func ifMissing[T string | json.RawMessage](have, wanted T, differs *bool) (none T) {
	if len(have) == 0 {
		return wanted
	}
	*differs = *differs || len(wanted) > 0 && string(have) != string(wanted)
	return none
}

func compact(file json.RawMessage) json.RawMessage {
	if text, err := json.Marshal(file); err == nil && string(text) != "null" {
		return text
	}
	return nil
}

func (r *registrar) note(line int, format, name string) {
	r.summary.Notes.Add(line, fmt.Sprintf(format, name))
}

func (r *registrar) campaigns(ctx context.Context, records []layout.Record) error {
	list, err := r.registry.Campaigns(ctx)
	if err != nil {
		return err
	}
	known := map[string]campaigns.Campaign{}
	for _, c := range list {
		known[c.Name] = c
	}
	for _, record := range records {
		wanted := *record.Campaign
		if have, exists := known[wanted.Name]; exists {
			r.noteKept(record.Line, have, wanted.Schedule)
			continue
		}
		err := r.registry.CreateCampaign(ctx, wanted)
		if err == nil {
			r.summary.Campaigns = append(r.summary.Campaigns, wanted.Name)
		}
		if err := r.refusal(record, "campaign "+wanted.Name, err); err != nil {
			return err
		}
	}
	return nil
}

// noteKept says which of the file's settings an existing campaign does not take.
func (r *registrar) noteKept(line int, have campaigns.Campaign, wanted campaigns.Schedule) {
	for _, setting := range []struct {
		name    string
		differs bool
	}{
		{"end", wanted.EndsAt != nil && (have.EndsAt == nil || !have.EndsAt.Equal(*wanted.EndsAt))},
		{"cost", wanted.Cost != nil && !reflect.DeepEqual(have.Cost, wanted.Cost)},
		{"track_conversions", wanted.TrackConversions && !have.TrackConversions},
		{"erase_after_days", !reflect.DeepEqual(have.EraseAfterDays, wanted.EraseAfterDays)},
	} {
		if setting.differs {
			r.note(line, "the campaign %s has another "+setting.name+" here than in the file, and keeps it", have.Name)
		}
	}
}

// refusal records the server's "no", which stops only the links that depend on
// it; each is then refused in its turn. Any other error is returned.
func (r *registrar) refusal(record layout.Record, subject string, err error) error {
	p, ok := errors.AsType[*problem.Error](err)
	if !ok || p.Kind == problem.KindUnavailable || p.Kind == problem.KindUnauthenticated {
		return err
	}
	reason := fmt.Sprintf("the %s could not be set up: %v", subject, err)
	if record.Link != nil {
		r.summary.Notes.Add(record.Line, reason)
		return nil
	}
	return r.refused.refuse(table.Row{Line: record.Line, Cells: record.Cells}, reason)
}
