-- +goose Up
-- How often a campaign of this name was removed. Clicks are filed under the name and this number.
CREATE TABLE removed_campaigns (
    workspace_id integer NOT NULL,
    name         text COLLATE "C" NOT NULL,
    times        integer NOT NULL,
    PRIMARY KEY (workspace_id, name)
);
-- Where a namesake exists already, the clicks of the two are in the same rollups.
INSERT INTO removed_campaigns
SELECT DISTINCT workspace_id, subjects[1], 1 FROM audit a
WHERE action = 'campaign.deleted' AND NOT EXISTS (
    SELECT FROM campaigns c WHERE c.workspace_id = a.workspace_id AND c.name = a.subjects[1]);

-- The counts that a link brought with it, once for each scope of click_rollups that it was in. Distributed by code.
CREATE TABLE imported_links (
    clicks    bigint NOT NULL,
    bots      bigint NOT NULL,
    gone      bigint NOT NULL,
    domain_id integer NOT NULL,
    code      text COLLATE "C" NOT NULL,
    scope     text COLLATE "C" NOT NULL,
    campaign  text COLLATE "C",
    tags      text[],
    PRIMARY KEY (code, domain_id, scope)
);
INSERT INTO imported_links
SELECT imported, 0, 0, domain_id, code, scope, campaign, tags FROM (
    SELECT imported, domain_id, code, campaign, tags, workspace_id::text || part AS scope FROM (
        SELECT imported, domain_id, code, campaign, tags, workspace_id,
            unnest(ARRAY['', ' domain ' || domain_id::text, ' campaign ' || campaign]) AS part
        FROM links WHERE imported > 0
        UNION ALL
        SELECT imported, domain_id, code, campaign, tags, workspace_id, ' tag ' || unnest(tags)
        FROM links WHERE imported > 0
    ) parts
) scopes WHERE scope IS NOT NULL ON CONFLICT DO NOTHING;
CREATE INDEX imported_links_by_rank ON imported_links (scope, clicks DESC, bots DESC, code, domain_id);

-- The sums of imported_links.
CREATE TABLE imported_totals (
    clicks bigint NOT NULL,
    bots   bigint NOT NULL,
    gone   bigint NOT NULL,
    scope  text COLLATE "C" PRIMARY KEY
);
INSERT INTO imported_totals SELECT sum(clicks), 0, 0, scope FROM imported_links GROUP BY scope;

ALTER TABLE campaign_jobs ADD notes json NOT NULL DEFAULT '[]';

-- Last, since it locks readers out until the commit.
ALTER TABLE links
    ADD imported_bots bigint,
    ADD imported_gone bigint,
    ADD paused        boolean; -- it is disabled because its whole campaign was
