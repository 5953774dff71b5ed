-- +goose Up
-- The visitors' tokens with which clicks of limited links were lately spent.
-- Rows last for minutes, so on Citus the table stays on the coordinator.
CREATE TABLE link_attempts (
    code      text COLLATE "C" NOT NULL,
    domain_id integer NOT NULL,
    token     text COLLATE "C" NOT NULL,
    click     bigint NOT NULL, -- which of the link's clicks it was, from 1
    spent_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (code, domain_id, token)
);
