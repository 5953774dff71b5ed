-- +goose Up

-- A person belongs to one workspace. Only the role operator reaches the others.
CREATE TABLE members (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email        text NOT NULL UNIQUE,
    workspace_id integer NOT NULL REFERENCES workspaces,
    role         text NOT NULL,
    password     text NOT NULL DEFAULT '', -- empty for those who sign in through a provider alone
    subject      text UNIQUE,              -- the issuer and subject of OpenID Connect
    created_at   timestamptz NOT NULL DEFAULT now(),
    signed_in_at timestamptz
);
CREATE INDEX members_by_workspace ON members (workspace_id, id);

CREATE TABLE invitations (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash         bytea NOT NULL UNIQUE,
    workspace_id integer NOT NULL REFERENCES workspaces,
    email        text NOT NULL, -- empty lets the holder choose
    role         text NOT NULL,
    created_by   text NOT NULL,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX invitations_by_workspace ON invitations (workspace_id, id);

CREATE TABLE sessions (
    hash         bytea PRIMARY KEY,
    member_id    bigint NOT NULL REFERENCES members ON DELETE CASCADE,
    workspace_id integer REFERENCES workspaces, -- where an operator has switched to
    expires_at   timestamptz NOT NULL
);
CREATE INDEX sessions_by_member ON sessions (member_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
