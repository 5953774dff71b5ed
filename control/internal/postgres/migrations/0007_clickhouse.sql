-- +goose Up
-- Set when the history moves to ClickHouse, after which Postgres takes no more clicks.
ALTER TABLE click_horizon ADD moved boolean NOT NULL DEFAULT false;

-- Inserts that ClickHouse has not confirmed yet. The token is random, so that a
-- database restored from a backup does not use one again.
CREATE TABLE click_outbox (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    token  uuid NOT NULL DEFAULT gen_random_uuid(),
    target text NOT NULL,
    body   bytea NOT NULL
);
ALTER TABLE click_outbox ALTER body SET STORAGE EXTERNAL; -- compressed already
