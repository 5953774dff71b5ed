package erasure

import (
	"context"
	"slices"
	"time"

	"pipit/control/internal/analytics/bursts"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/events/kafka"
	"pipit/control/internal/links"
	"pipit/control/internal/shares"
)

// erase is one round's work, in the order that it must have.
func (s *Service) erase(ctx context.Context, j *job) error {
	people := &j.People
	steps := []func() error{
		func() error { return s.eraseFreeText(ctx, j) },
		func() error { return s.Links.Erase(ctx, j.actor(), people) },
		func() error { return s.awaitOlderWrites(ctx) },
		func() error { return s.eraseEvents(ctx, j) },
		func() error { return s.Review.Erase(ctx, people) },
		func() error { return s.Health.Erase(ctx, people) },
		func() error { return shares.Erase(ctx, s.DB, people) },
		func() error { return bursts.Anonymise(ctx, s.DB, erased.SetOf(people.AllLinks())) },
		func() error { return s.Links.EraseTraces(ctx, people) },
	}
	for _, store := range s.Stores {
		steps = append(steps, func() error { return store.Anonymise(ctx, people) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// shortestSought keeps a campaign whose IDs count from 1 from clearing every job that has a number in its URL.
const shortestSought = 7

// eraseFreeText comes first, since an upload or a job that is running would write the people's links anew.
func (s *Service) eraseFreeText(ctx context.Context, j *job) error {
	if j.Rounds > 0 && j.Campaign == "" { // only a campaign has other people in each round
		return nil
	}
	finder := j.finder()
	named, err := s.Uploads.Naming(ctx, finder, j.Campaign)
	if err != nil {
		return err
	}
	if err := s.Uploads.Remove(ctx, named); err != nil {
		return err
	}
	j.Counts.Uploads += int64(len(named))
	if err := s.save(ctx, j); err != nil {
		return err
	}
	names := finder.Names
	if j.Campaign != "" {
		isID, err := s.Links.HeldBy(ctx, &j.People)
		if err != nil {
			return err
		}
		isLongID := func(id string) bool { return len(id) >= shortestSought && isID(id) }
		names = func(text string) bool { return erased.Names(text, isLongID) }
	}
	if err := s.Campaigns.RedactJobs(ctx, &j.People, names); err != nil {
		return err
	}
	return s.Access.RedactAudit(ctx, j.Workspace, names)
}

// awaitOlderWrites waits for whatever may have read a link before it became a tombstone, such as a batch of clicks.
func (s *Service) awaitOlderWrites(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := s.DB.WaitForWrites(ctx); err != nil {
		return erased.WaitingFor("a transaction in Postgres that began before it", err)
	}
	return nil
}

// eraseEvents clears the conversions last, since their IDs are what finds them in messages.
func (s *Service) eraseEvents(ctx context.Context, j *job) error {
	finder := j.finder()
	for keys := range slices.Chunk(j.Links, links.MaxRows) {
		found, err := s.Links.Load(ctx, keys)
		if err != nil {
			return err
		}
		for _, l := range found {
			domain, err := s.Domains.ByID(ctx, l.Domain)
			if err != nil {
				return err
			}
			finder.Links[domain.Name+"/"+l.Code], finder.Links[domain.Name+"/"+l.Spelled()] = true, true
		}
	}
	identities, err := s.Conversions.Identities(ctx, &j.People)
	if err != nil {
		return err
	}
	for _, identity := range identities {
		finder.Conversions[identity.ID] = true
	}
	deliveries, err := s.Webhooks.Redact(ctx, finder)
	if err != nil {
		return err
	}
	records, err := kafka.Redact(ctx, s.DB, finder)
	if err != nil {
		return err
	}
	j.Counts.Messages += deliveries + records
	return s.Conversions.Anonymise(ctx, j.Workspace, identities)
}
