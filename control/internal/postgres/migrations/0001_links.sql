-- Each large table has one column by which it can be distributed. That column
-- leads its primary key, and no foreign key points at it.

-- +goose Up
CREATE TABLE workspaces (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO workspaces (name) VALUES ('default');

-- A deleted domain keeps its row, and with it its codes.
CREATE TABLE domains (
    id               integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version          bigint NOT NULL DEFAULT 1,
    name             text NOT NULL UNIQUE,
    workspace_id     integer NOT NULL REFERENCES workspaces,
    shared           boolean NOT NULL DEFAULT false,
    is_default       boolean NOT NULL DEFAULT false,
    deleted          boolean NOT NULL DEFAULT false,
    case_insensitive boolean NOT NULL DEFAULT false,
    flushed          bigint NOT NULL DEFAULT 0,
    settings         json NOT NULL DEFAULT '{}',
    created_at       timestamptz NOT NULL DEFAULT now()
);

-- Unknown codes that edges sent on to a domain's old service.
CREATE TABLE cutover_codes (
    domain_id integer NOT NULL REFERENCES domains,
    code      text COLLATE "C" NOT NULL,
    visits    bigint NOT NULL,
    last_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (domain_id, code)
);

CREATE TABLE segments (
    tag  text PRIMARY KEY,
    high bigint NOT NULL,
    step bigint NOT NULL
);
INSERT INTO segments VALUES ('links', 0, 0);

-- A row never goes away. Deleting and archiving set its columns to NULL.
CREATE TABLE links (
    created_at   timestamptz NOT NULL,
    domain_id    integer NOT NULL,
    workspace_id integer NOT NULL,
    version      integer NOT NULL,
    disabled     boolean NOT NULL,
    deleted      boolean NOT NULL,
    code         text COLLATE "C" NOT NULL,
    spelling     text, -- the code as it was typed, where a case-insensitive domain folded it
    created_by   text NOT NULL,
    url          text,
    title        text,
    tags         text[],
    campaign     text COLLATE "C",
    external_id  text COLLATE "C",
    options      jsonb,
    password     text,
    blocked      text, -- why the link is held as harmful
    updated_by   text,
    updated_at   timestamptz,
    starts_at    timestamptz,
    expires_at   timestamptz,
    max_clicks   bigint,
    spent        bigint,
    imported     bigint, -- clicks that the link had elsewhere
    archive_id   bigint, -- the block that holds url, title and options
    PRIMARY KEY (code, domain_id)
);
CREATE INDEX links_by_age ON links (workspace_id, created_at, code, domain_id);
CREATE INDEX links_by_campaign ON links (workspace_id, campaign, created_at, code, domain_id) WHERE campaign IS NOT NULL;
CREATE INDEX links_by_external_id ON links (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX links_by_expiry ON links (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX links_by_start ON links (starts_at) WHERE starts_at IS NOT NULL;
CREATE INDEX links_disabled ON links (workspace_id, created_at) WHERE disabled;
CREATE INDEX links_blocked ON links (workspace_id, created_at) WHERE blocked IS NOT NULL;
CREATE INDEX links_used_up ON links (workspace_id, created_at) WHERE spent >= max_clicks;
CREATE INDEX links_archived ON links (workspace_id, created_at) WHERE archive_id IS NOT NULL;

-- The words of up to 128 links together, so that a word that they share is indexed once.
CREATE TABLE link_words (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    oldest       timestamptz NOT NULL,
    newest       timestamptz NOT NULL,
    workspace_id integer NOT NULL,
    size         integer NOT NULL,
    keys         bytea NOT NULL,
    words        tsvector NOT NULL
);
-- A short pending list keeps the write that has to merge it short too.
CREATE INDEX link_words_by_word ON link_words USING gin (words) WITH (gin_pending_list_limit = 512);
CREATE INDEX link_words_small ON link_words (workspace_id, newest) WHERE size < 64;

-- digest covers the workspace, the domain and the URL; for a bulk row, its campaign and external ID too.
CREATE TABLE link_reuse (
    digest uuid PRIMARY KEY,
    code   text COLLATE "C" NOT NULL
);

-- digest covers the workspace and the key; fingerprint the request.
CREATE TABLE idempotency_keys (
    digest      uuid PRIMARY KEY,
    fingerprint uuid NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    domain_id   integer NOT NULL,
    reused      boolean NOT NULL DEFAULT false,
    code        text COLLATE "C" NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

-- Versions that were replaced. The current one is in links.
CREATE TABLE link_history (
    at        timestamptz NOT NULL,
    domain_id integer NOT NULL,
    version   integer NOT NULL,
    code      text COLLATE "C" NOT NULL,
    author    text NOT NULL,
    settings  json NOT NULL,
    PRIMARY KEY (code, domain_id, version)
);

-- Compressed already, so Postgres need not try.
CREATE TABLE link_archive (
    id    bigint GENERATED ALWAYS AS IDENTITY,
    block bytea NOT NULL,
    CONSTRAINT link_archive_pkey PRIMARY KEY (id)
);
ALTER TABLE link_archive ALTER block SET STORAGE EXTERNAL;

CREATE TABLE campaigns (
    workspace_id integer NOT NULL REFERENCES workspaces,
    name         text COLLATE "C" NOT NULL,
    ends_at      timestamptz,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, name)
);

CREATE TABLE campaign_jobs (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id integer NOT NULL REFERENCES workspaces,
    campaign     text COLLATE "C" NOT NULL,
    request      json NOT NULL,
    author       text NOT NULL,
    state        text NOT NULL DEFAULT 'running',
    error        text NOT NULL DEFAULT '',
    place        text NOT NULL DEFAULT '',
    total        bigint NOT NULL,
    done         bigint NOT NULL DEFAULT 0,
    changed      bigint NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz
);
CREATE UNIQUE INDEX campaign_jobs_running ON campaign_jobs (workspace_id, campaign) WHERE state = 'running';
CREATE INDEX campaign_jobs_by_campaign ON campaign_jobs (workspace_id, campaign, id);

-- Background work that one instance does at a time.
CREATE TABLE chores (
    name   text PRIMARY KEY,
    holder bigint NOT NULL,
    due    timestamptz NOT NULL,
    place  text NOT NULL DEFAULT ''
);
