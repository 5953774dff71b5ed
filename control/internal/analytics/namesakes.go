package analytics

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// A campaign's name can be used again once it is removed. The stores know campaigns by a label: the name for the
// first that has it, and the name with the number of its predecessors for each later one.

// labelSeparator can be in no name.
const labelSeparator = "\n"

func campaignLabel(name string, predecessors int) string {
	if predecessors == 0 {
		return name
	}
	return name + labelSeparator + strconv.Itoa(predecessors)
}

// CampaignName undoes CampaignLabel.
func CampaignName(label string) string {
	name, _, _ := strings.Cut(label, labelSeparator)
	return name
}

// CampaignLabel returns Scope.Campaign for the latest campaign of a name, even if that has been removed.
func (s *Service) CampaignLabel(ctx context.Context, workspace int32, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	predecessors, err := postgres.Value[int](ctx, s.db, `
		SELECT coalesce(max(times - 1 + (SELECT count(*) FROM campaigns WHERE workspace_id = $1 AND name = $2)), 0)
		FROM removed_campaigns WHERE workspace_id = $1 AND name = $2`, workspace, name)
	return campaignLabel(name, predecessors), err
}

// labelCampaigns replaces the names of the links' campaigns with their labels.
func labelCampaigns(ctx context.Context, db postgres.Querier, links []*ClickedLink) error {
	members := map[Scope][]*ClickedLink{}
	var workspaces []int32
	var names []string
	for _, link := range links {
		campaign := Scope{Workspace: link.Workspace, Campaign: OrEmpty(link.Campaign)}
		if campaign.Campaign == "" {
			continue
		}
		if members[campaign] == nil {
			workspaces, names = append(workspaces, campaign.Workspace), append(names, campaign.Campaign)
		}
		members[campaign] = append(members[campaign], link)
	}
	if len(members) == 0 {
		return nil
	}
	rows, _ := db.Query(ctx, `SELECT workspace_id, name, times FROM removed_campaigns
		JOIN unnest($1::integer[], $2::text[]) AS c(workspace_id, name) USING (workspace_id, name)`, workspaces, names)
	var campaign Scope
	var predecessors int
	_, err := pgx.ForEachRow(rows, []any{&campaign.Workspace, &campaign.Campaign, &predecessors}, func() error {
		label := campaignLabel(campaign.Campaign, predecessors)
		for _, link := range members[campaign] {
			link.Campaign = &label
		}
		return nil
	})
	return err
}
