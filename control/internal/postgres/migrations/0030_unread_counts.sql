-- +goose Up
-- No report reads these.
ALTER TABLE conversions DROP first_of_link;
ALTER TABLE conversion_sums DROP links;
