-- +goose Up
-- What tells this installation's keys from another's in a shared Redis. It starts as the feed's epoch, which is
-- random and which edges have on disk already, and it stays when the epoch changes.
CREATE TABLE installation (
    one boolean PRIMARY KEY DEFAULT true CHECK (one),
    id  bigint NOT NULL
);
INSERT INTO installation (id) SELECT epoch FROM feed_head;
