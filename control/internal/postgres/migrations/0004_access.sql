-- +goose Up
ALTER TABLE workspaces
    ADD policy         json NOT NULL DEFAULT '{}',
    ADD policy_version bigint NOT NULL DEFAULT 0,
    ADD scanned        text NOT NULL DEFAULT '', -- the lists and policy that its links were last checked against
    ADD scanned_at     timestamptz NOT NULL DEFAULT now();

CREATE TABLE api_keys (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id integer NOT NULL REFERENCES workspaces,
    name         text NOT NULL,
    role         text NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    prefix       text NOT NULL,
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz,
    last_used_at timestamptz,
    revoked_at   timestamptz
);
CREATE INDEX api_keys_by_workspace ON api_keys (workspace_id, id);

CREATE TABLE audit (
    id           bigint GENERATED ALWAYS AS IDENTITY,
    at           timestamptz NOT NULL DEFAULT now(),
    workspace_id integer NOT NULL,
    count        integer NOT NULL,
    actor        text NOT NULL,
    action       text NOT NULL,
    subjects     text[] NOT NULL,
    detail       text NOT NULL,
    PRIMARY KEY (workspace_id, id)
);

-- One row for each link that was ever reported or blocked.
CREATE TABLE reviews (
    id           bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    workspace_id integer NOT NULL,
    domain_id    integer NOT NULL,
    code         text COLLATE "C" NOT NULL,
    state        text NOT NULL,
    reason       text NOT NULL,
    reports      bigint NOT NULL DEFAULT 0,
    released     text[] NOT NULL DEFAULT '{}', -- destinations that a rescan leaves alone
    updated_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (code, domain_id)
);
CREATE INDEX reviews_by_workspace ON reviews (workspace_id, id);
