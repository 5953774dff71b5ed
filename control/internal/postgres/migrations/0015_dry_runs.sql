-- +goose Up
-- What a dry run would have stored so far, so that its later rows meet its earlier ones. A run's notes go when it
-- ends, or after a day. On Citus the table stays on the coordinator.
CREATE TABLE dry_run_notes (
    run        uuid NOT NULL, -- a digest of the notes' version, the workspace and the run's ID
    name       text COLLATE "C" NOT NULL,
    body       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run, name)
);
