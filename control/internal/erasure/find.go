package erasure

import (
	"context"
	"maps"
	"slices"
	"strings"

	"pipit/control/internal/conversions"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/links"
	"pipit/shared/linkkey"
)

// A round takes so many links of a campaign, and so many from each place in which it looks for IDs.
const (
	campaignLinks = 10_000
	peopleLinks   = 100_000
)

// addRecipients adds the external IDs that the customers are known by.
func (s *Service) addRecipients(ctx context.Context, people *erased.People) error {
	recipients, err := s.Conversions.Recipients(ctx, people)
	given := erased.SetOf(people.ExternalIDs)
	for _, id := range recipients {
		if !given[id] {
			people.ExternalIDs = append(people.ExternalIDs, id)
		}
	}
	return err
}

// find gives the job its next links, and counts what they have. It returns the IDs that have nothing.
func (s *Service) find(ctx context.Context, j *job) (unknown []string, err error) {
	j.Links, j.Reassigned = nil, nil
	known := map[string]bool{}
	if j.Campaign != "" {
		err = s.findInCampaign(ctx, j)
	} else if len(j.ExternalIDs) > 0 {
		err = s.findByID(ctx, j, known)
	}
	if err != nil {
		return nil, err
	}
	identities, err := s.Conversions.Identities(ctx, &j.People)
	if err != nil {
		return nil, err
	}
	j.Found = len(j.Links)+len(j.Reassigned)+len(identities) > 0
	j.Counts.Links += int64(len(j.Links))
	j.Counts.Reassigned += int64(len(j.Reassigned))
	j.Counts.Conversions += int64(len(identities))
	if j.Rounds == 0 {
		unknown = unknownIDs(&j.People, known, identities)
		j.Counts.NotFound = int64(len(unknown))
	}
	for keys := range slices.Chunk(j.Links, links.MaxRows) {
		totals, err := s.Clicks.Totals(ctx, keys)
		if err != nil {
			return nil, err
		}
		for _, total := range totals {
			j.Counts.Clicks += total.Clicks
		}
	}
	return unknown, nil
}

func unknownIDs(people *erased.People, recipients map[string]bool, identities []conversions.Identity) []string {
	customers := map[string]bool{}
	for _, identity := range identities {
		customers[identity.CustomerID] = true
		recipients[strings.TrimSpace(identity.ExternalID)] = true
	}
	// An ID with spaces around it is answered for by the one without.
	accountedFor := func(id string) bool { return recipients[id] || id != strings.TrimSpace(id) }
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(people.ExternalIDs), accountedFor),
		slices.DeleteFunc(slices.Clone(people.CustomerIDs), func(id string) bool { return customers[id] }))
}

func (s *Service) findByID(ctx context.Context, j *job, known map[string]bool) error {
	holders, err := s.holders(ctx, j.Workspace, j.ExternalIDs)
	if err != nil {
		return err
	}
	candidates := map[linkkey.Key]bool{}
	passedOn, deletedAsTheirs := map[linkkey.Key]bool{}, map[linkkey.Key]bool{}
	for _, h := range holders {
		candidates[h.Key], known[strings.TrimSpace(h.ExternalID)] = true, true
		passedOn[h.Key] = passedOn[h.Key] || h.PassedOn
		deletedAsTheirs[h.Key] = deletedAsTheirs[h.Key] || h.Last
	}
	ids := erased.SetOf(j.ExternalIDs)
	for keys := range slices.Chunk(slices.SortedFunc(maps.Keys(candidates), linkkey.Compare), links.MaxRows) {
		found, err := s.Links.Load(ctx, keys)
		if err != nil {
			return err
		}
		for _, key := range keys {
			l := found[key]
			if l == nil || ids[l.ExternalID] || l.Deleted && (deletedAsTheirs[key] || !passedOn[key]) {
				j.Links = append(j.Links, key)
			} else {
				j.Reassigned = append(j.Reassigned, key)
			}
		}
	}
	return nil
}

// holders asks the clicks too, which alone remember whose link the first release has deleted.
func (s *Service) holders(ctx context.Context, workspace int32, ids []string) ([]links.Holder, error) {
	holders, err := s.Links.Holders(ctx, workspace, ids, peopleLinks)
	for i := 0; i < len(s.Stores) && err == nil; i++ {
		var clicked map[linkkey.Key]string
		clicked, err = s.Stores[i].ClickedBy(ctx, workspace, ids, peopleLinks)
		for key, id := range clicked {
			holders = append(holders, links.Holder{Key: key, ExternalID: id})
		}
	}
	return holders, err
}

// findInCampaign takes the links that have an external ID, and then those that had one when they were deleted.
func (s *Service) findInCampaign(ctx context.Context, j *job) (err error) {
	for len(j.Links) == 0 {
		members, err := s.Search.Members(ctx, j.actor(), j.Campaign, j.After, campaignLinks)
		if err != nil {
			return err
		}
		if len(members) == 0 {
			break
		}
		j.After = members[len(members)-1].Position()
		for _, member := range members {
			if member.ExternalID != "" {
				j.Links = append(j.Links, member.Key)
			}
		}
	}
	if len(j.Links) == 0 {
		j.Links, err = s.Links.DeletedOf(ctx, j.Workspace, j.Campaign, campaignLinks)
	}
	return err
}
