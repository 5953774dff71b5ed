-- +goose Up
-- The SHA-256 of each URL that Google has called clean during the latest rescan, so that none is paid for twice.
-- Each rescan empties it first, so on Citus the table stays on the coordinator.
CREATE TABLE clean_urls (
    digest bytea PRIMARY KEY
);
