-- +goose Up
CREATE TABLE feed_head (
    one      boolean PRIMARY KEY DEFAULT true CHECK (one),
    epoch    bigint NOT NULL,
    position bigint NOT NULL,
    hash     bigint NOT NULL,
    previous bigint NOT NULL,
    issued   bigint NOT NULL,
    codes    bigint NOT NULL -- how many were ever created
) WITH (fillfactor = 10);
INSERT INTO feed_head VALUES (true, hashtextextended(gen_random_uuid()::text, 0) | 1, 0, 0, 0, 0, 0);

CREATE TABLE feed_events (
    position bigint PRIMARY KEY,
    epoch    bigint NOT NULL,
    hash     bigint NOT NULL,
    previous bigint NOT NULL,
    issued   bigint NOT NULL,
    at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    payload  bytea NOT NULL
);
ALTER TABLE feed_events ALTER payload SET STORAGE EXTERNAL;

-- Epochs that this database has left behind. A cursor from any other shows lost commits.
CREATE TABLE feed_past_epochs (
    epoch    bigint PRIMARY KEY,
    ended_at timestamptz NOT NULL DEFAULT now()
);

-- A snapshot's row is written after all of its parts.
CREATE TABLE snapshots (
    id         bigint PRIMARY KEY,
    epoch      bigint NOT NULL,
    position   bigint NOT NULL,
    codes      bigint NOT NULL,
    capacity   bigint NOT NULL,
    parts      integer NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE snapshot_parts (
    snapshot_id bigint NOT NULL,
    part        integer NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    data        bytea NOT NULL,
    PRIMARY KEY (snapshot_id, part)
);

CREATE TABLE edges (
    id      text PRIMARY KEY,
    status  json NOT NULL,
    behind  bigint NOT NULL,
    lag_ms  double precision NOT NULL,
    seen_at timestamptz NOT NULL
);
