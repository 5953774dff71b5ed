-- +goose Up
CREATE TABLE webhooks (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id integer NOT NULL REFERENCES workspaces,
    url          text NOT NULL,
    events       text[] NOT NULL,
    paused       boolean NOT NULL,
    secret       bytea NOT NULL,
    since        bigint NOT NULL, -- the feed's position when it was made
    dropped      bigint NOT NULL DEFAULT 0,
    holder       bigint, -- the instance that is sending for it
    busy_until   timestamptz NOT NULL DEFAULT now(),
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id, id);

-- No foreign key, so that removing a webhook can neither block nor fail a batch of clicks.
CREATE TABLE webhook_deliveries (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    webhook_id bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now(), -- the next try; once there is none, the last
    tried_at   timestamptz,
    attempts   integer NOT NULL DEFAULT 0,
    status     integer NOT NULL DEFAULT 0,
    message_id uuid NOT NULL DEFAULT gen_random_uuid(),
    state      text NOT NULL DEFAULT 'pending',
    event      text NOT NULL,
    subject    text NOT NULL,
    error      text NOT NULL DEFAULT '',
    response   text NOT NULL DEFAULT '',
    payload    bytea NOT NULL,
    PRIMARY KEY (webhook_id, id)
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, due_at, id) WHERE state = 'pending';
CREATE INDEX webhook_deliveries_failed ON webhook_deliveries (webhook_id, id) WHERE state = 'failed';

-- How far link events have been queued: in the feed, and among links by their end.
CREATE TABLE webhook_progress (
    one            boolean PRIMARY KEY DEFAULT true CHECK (one),
    position       bigint NOT NULL DEFAULT 0,
    expired_at     timestamptz NOT NULL DEFAULT now(),
    expired_code   text NOT NULL DEFAULT '',
    expired_domain integer NOT NULL DEFAULT 0
);
INSERT INTO webhook_progress DEFAULT VALUES;

-- Clicks that Kafka has not acknowledged yet. The records are compressed already.
CREATE TABLE kafka_outbox (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    clicks  integer NOT NULL,
    records bytea NOT NULL
);
ALTER TABLE kafka_outbox ALTER records SET STORAGE EXTERNAL;
