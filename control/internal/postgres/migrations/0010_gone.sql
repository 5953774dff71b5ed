-- +goose Up
-- A link's visits that got 410, whichever store has the clicks. Distributed by code.
CREATE TABLE gone_visits (
    visits       bigint NOT NULL,
    labels       bigint NOT NULL, -- a hash of the campaign and tags, which can change within a quarter-hour
    domain_id    integer NOT NULL,
    workspace_id integer NOT NULL,
    quarter      integer NOT NULL,
    lane         integer NOT NULL,
    code         text COLLATE "C" NOT NULL,
    campaign     text COLLATE "C",
    tags         text[],
    PRIMARY KEY (code, domain_id, quarter, lane, labels)
) WITH (fillfactor = 80);
CREATE INDEX gone_visits_by_time ON gone_visits (workspace_id, quarter) WHERE workspace_id IS NOT NULL;
