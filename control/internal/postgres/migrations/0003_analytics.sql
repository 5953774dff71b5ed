-- Moments are Unix milliseconds. Quarters and days count quarter-hours and UTC
-- days from the same epoch. A row with a lane is written only under that lane's lock.

-- +goose Up
-- The batches of one run of an edge that have been applied.
CREATE TABLE click_streams (
    stream  bigint PRIMARY KEY,
    seen_at timestamptz NOT NULL DEFAULT now(),
    applied int8multirange NOT NULL DEFAULT '{}'
);

-- The first day whose single clicks are kept. It never moves back.
CREATE TABLE click_horizon (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    day      integer NOT NULL
);
INSERT INTO click_horizon (day) VALUES (0);

-- Uncached, so that the IDs of one lane rise in commit order.
CREATE SEQUENCE click_pack_ids CACHE 1;

-- Single clicks of one link within one quarter-hour, with the link's labels at
-- that time. Distributed by code, with a partition for each day.
CREATE TABLE click_packs (
    id           bigint NOT NULL DEFAULT nextval('click_pack_ids'),
    first_at     bigint NOT NULL,
    domain_id    integer NOT NULL,
    workspace_id integer NOT NULL,
    slot         integer NOT NULL,
    code         text COLLATE "C" NOT NULL,
    campaign     text COLLATE "C",
    external_id  text,
    tags         text[],
    pack         bytea NOT NULL,
    PRIMARY KEY (code, domain_id, first_at, id)
) PARTITION BY RANGE (first_at);
ALTER TABLE click_packs ALTER pack SET STORAGE EXTERNAL;
-- The predicate hides the index from look-ups by link, which might pick it while a partition is small.
CREATE INDEX click_packs_by_time ON click_packs (workspace_id, first_at, id) WHERE workspace_id IS NOT NULL;

-- The number of digits of a count in base 4.
CREATE FUNCTION click_tier(clicks bigint) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (length(ltrim(clicks::bit(64)::text, '0')) + 1) / 2;

-- A link's counts, distributed by code. The slot is the lane, plus 8 for each
-- time that the link's campaign or tags changed during the day.
CREATE TABLE link_days (
    clicks            bigint NOT NULL,
    bots              bigint NOT NULL,
    folded            bigint NOT NULL DEFAULT 0, -- packs with a higher ID are loose: not in the link's rollups yet
    loose_from        bigint, -- the earliest loose click
    loose_packs       integer NOT NULL,
    loose_clicks      integer NOT NULL,
    domain_id         integer NOT NULL,
    workspace_id      integer NOT NULL,
    day               integer NOT NULL,
    slot              integer NOT NULL,
    -- Indexed in place of clicks, so that most updates touch no index.
    tier              integer GENERATED ALWAYS AS (CASE WHEN slot < 8 THEN click_tier(clicks) ELSE 64 END) STORED,
    code              text COLLATE "C" NOT NULL,
    campaign          text COLLATE "C",
    tags              text[],
    clicks_by_quarter integer[] NOT NULL, -- subscripts are quarters; a gap costs one bit
    bots_by_quarter   integer[] NOT NULL,
    PRIMARY KEY (code, domain_id, day, slot)
) WITH (fillfactor = 70);
CREATE INDEX link_days_by_tier ON link_days (workspace_id, day, tier) WHERE workspace_id IS NOT NULL;
CREATE INDEX link_days_by_campaign ON link_days (workspace_id, campaign, day, tier) WHERE workspace_id IS NOT NULL AND campaign IS NOT NULL;

-- Counts, breakdowns and visitors of a workspace, domain, campaign, tag or link,
-- over span quarters (1 or 96) from start. Distributed by scope.
CREATE TABLE click_rollups (
    first_at bigint NOT NULL,
    last_at  bigint NOT NULL,
    start    integer NOT NULL,
    span     integer NOT NULL,
    lane     integer NOT NULL,
    scope    text COLLATE "C" NOT NULL,
    summary  bytea NOT NULL,
    PRIMARY KEY (scope, span, start, lane)
) WITH (fillfactor = 80);
-- Rewritten too often to be worth compressing.
ALTER TABLE click_rollups ALTER summary SET STORAGE EXTERNAL;

CREATE TABLE domain_misses (
    misses    bigint NOT NULL,
    domain_id integer NOT NULL,
    quarter   integer NOT NULL,
    lane      integer NOT NULL,
    PRIMARY KEY (domain_id, quarter, lane)
);
