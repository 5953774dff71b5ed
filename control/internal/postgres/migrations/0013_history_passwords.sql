-- +goose Up
-- Tells one password of a link from the next, and reveals neither: a few digits of a digest of the salted hash.
-- It is empty for a version with no password, and NULL where the first release wrote the row.
ALTER TABLE link_history ADD COLUMN password_mark text;
